"""The arrangement and wording that several formats share."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from trtdoctor.common.text import counted, printable
from trtdoctor.findings import Claim, Finding, Severity
from trtdoctor.report import Report, Verdict


class Matrix(Struct, frozen=True):
    """A row for each subject and a column for each target. A cell is the position of a report."""

    columns: tuple[str, ...]
    rows: tuple[tuple[str, tuple[int | None, ...]], ...]


def matrix(reports: Sequence[Report]) -> Matrix:
    rows: list[tuple[str, dict[str | None, int]]] = []
    for position, report in enumerate(reports):
        column = None if report.kind == "log" else report.target  # each log has its own release
        if not rows or rows[-1][0] != report.subject or column in rows[-1][1]:
            rows.append((report.subject, {}))
        rows[-1][1][column] = position
    columns = tuple(dict.fromkeys(column for _, row in rows for column in row if column)) or ("verdict",)
    cells = ((subject, tuple(row.get(column, row.get(None)) for column in columns)) for subject, row in rows)
    return Matrix(columns, tuple(cells))


def outcome(report: Report) -> str:
    """The text of a cell."""
    if report.kind == "unexamined":
        return "not examined"
    warnings = sum(finding.severity is Severity.WARNING for finding in report.findings)
    worth_saying = warnings and report.verdict is not Verdict.FAILS
    return f"{report.verdict}, {counted(warnings, 'warning')}" if worth_saying else report.verdict


def worst_first(reports: Sequence[Report]) -> list[int]:
    """The reports' positions. Unfinished work counts as an error."""
    ranks = [min((finding.severity.rank for finding in each.findings), default=len(Severity)) for each in reports]
    return sorted(range(len(reports)), key=lambda position: ranks[position] if reports[position].complete else 0)


def title(report: Report) -> str:
    label = report._details.target_label
    return f"{report.subject} on {label}" if label and report.kind != "host" else report.subject


def tally(reports: Sequence[Report]) -> str:
    """`12 reports: 9 likely-builds, 3 fails`."""
    verdicts = Counter(report.verdict for report in reports)
    return f"{counted(len(reports), 'report')}: " + ", ".join(f"{n:,} {name}" for name, n in verdicts.most_common())


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}..."


def log_lines(report: Report) -> tuple[str, ...]:
    """The log that is worth posting: the user's, or that of a trial that went wrong."""
    excerpt, trial = report._details.log_excerpt, report._details.trial
    if trial and trial.built and not report.reaches(Severity.WARNING):
        return ()
    return excerpt or (trial.log if trial and not trial.built else ())


def plain_finding(finding: Finding) -> Iterator[str]:
    """The lines under a headline, for formats that hold plain text."""
    lines = [f"evidence: {evidence.place}  {evidence.text}" for evidence in finding.evidence]
    lines += f"why: {finding.why}\nfix: {finding.fix}".split("\n")
    lines += [f"{label}: {text}" for label, text in (("repair", finding.repair), ("upgrade", finding.upgrade)) if text]
    return map(printable, lines)


def location(report: Report, finding: Finding | None = None) -> tuple[str | None, int | None]:
    """The file and line to point at."""
    for evidence in finding.evidence if finding else ():
        if evidence.file and evidence.line and os.path.isfile(evidence.file):
            return evidence.file, evidence.line
    return None if report.kind in ("command", "host") or report.subject == "-" else report.subject, None


def repository_path(file: str) -> Path:
    """Relative to the workflow's checkout, or else to the current folder; absolute for a file outside it."""
    root, path = Path(os.path.abspath(os.environ.get("GITHUB_WORKSPACE", ""))), Path(os.path.abspath(file))
    return path.relative_to(root) if path.is_relative_to(root) else path


def command_must_wait(report: Report) -> bool:
    """The closing command would fail, or give a wrong engine that only a repair of the model can mend."""
    return report.verdict is Verdict.FAILS or any(
        each.claim is Claim.WRONG_RESULTS and each.repair and not each.changes for each in report.findings
    )
