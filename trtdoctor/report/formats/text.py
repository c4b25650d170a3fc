"""The report for a terminal. Its meaning does not depend on the colours."""

import shutil
import textwrap
from collections.abc import Iterator, Sequence

from typer import style

from trtdoctor.common.text import printable
from trtdoctor.findings import Evidence, Finding, Severity
from trtdoctor.report import Report, Verdict
from trtdoctor.report.formats.layout import clipped, command_must_wait, matrix, outcome, tally, title
from trtdoctor.report.formats.workflow import inert_text

_SEVERITY_COLOURS = {Severity.ERROR: "red", Severity.WARNING: "yellow", Severity.INFO: "cyan"}
_VERDICT_COLOURS = {
    Verdict.BUILDS: "green", Verdict.LIKELY_BUILDS: "green", Verdict.FAILS: "red", Verdict.UNKNOWN: "yellow",
}  # fmt: skip
_LABEL_WIDTH = 12
_LONGEST_QUOTE = 400
_WIDEST_COLUMN = 40
_MOST_UNFOLDED = 3
_MOST_FOLDED_NOTES = 8


def render(reports: Sequence[Report]) -> str:
    models = [report for report in reports if report.kind == "model"]
    fold = len(models) > _MOST_UNFOLDED and len({report.subject for report in models}) > 1
    blocks, folded = [], []
    said: dict[tuple[object, ...], Report] = {}
    for report in reports:
        if fold and report.kind == "model" and report.complete and not report.reaches(Severity.WARNING):
            folded.append(report)
        else:
            blocks.append(_report(report, said))
    if len(reports) > 1:
        blocks.append(_matrix(reports))
    if folded:
        blocks.append(_folded(folded, tally(reports)))
    return inert_text("\n\n".join("\n".join(block) for block in blocks)) + "\n"


def _report(report: Report, said: dict[tuple[object, ...], Report]) -> Iterator[str]:
    """`said` has the report in which each finding was first spelt out."""
    details = report._details
    yield style(printable(title(report)), bold=True)
    for label, text in (*(details.environment if report.kind == "host" else ()), *details.status):
        yield from _field(label, text)
    for note in report.notes:
        yield from _field("note", note)
    brief = False
    for finding in report.findings:
        follows_brief, brief = brief, finding.severity is Severity.INFO
        if not (brief and follows_brief):
            yield ""
        head = style(f"{finding.severity}[{finding.rule}]", _SEVERITY_COLOURS[finding.severity], bold=True)
        yield f"{head}: {printable(finding.what)}"
        first = said.setdefault((finding.what, finding.evidence, finding.why, finding.fix), report)
        above = None if first is report else first.target if first.subject == report.subject else first.subject
        if not brief:
            yield from _in_full(finding, above)
        elif not above:
            yield from _brief(finding, quoted=report.kind == "log")
    yield ""
    verdict = style(f"verdict: {report.verdict}", _VERDICT_COLOURS[report.verdict], bold=True)
    yield f"{verdict} ({printable(report.summary)})"
    if report.command:
        yield "once that is fixed, build it with:" if command_must_wait(report) else "build it with:"
        yield f"  {printable(report.command)}"


def _brief(finding: Finding, *, quoted: bool) -> Iterator[str]:
    """Someone who was alarmed by a line of a log wants to see that it is the one that is meant."""
    if quoted:
        yield from _evidence(finding.evidence[:1])
    yield from _field("fix", finding.fix)


def _in_full(finding: Finding, above: str | None) -> Iterator[str]:
    if above:
        yield from _field("fix", f"as for {above}, above")
    else:
        yield from _evidence(finding.evidence)
        yield from _field("why", finding.why)
        yield from _field("fix", finding.fix)
    if finding.repair:
        yield _row("repair", printable(finding.repair))
    if finding.upgrade:
        yield from _field("upgrade", finding.upgrade)
    yield from _field("confidence", f"{finding.confidence}: {finding.basis}")
    yield _row("more", f"trtdoctor explain {finding.rule}")


def _evidence(evidence: Sequence[Evidence]) -> Iterator[str]:
    places = [printable(clipped(each.place, _LONGEST_QUOTE)) for each in evidence]
    width = max((len(place) for place in places if len(place) <= _WIDEST_COLUMN), default=0)
    for position, (place, each) in enumerate(zip(places, evidence, strict=True)):
        quote = printable(clipped(each.text, _LONGEST_QUOTE))
        yield _row("" if position else "evidence", f"{place:<{width}}  {quote}")


def _folded(reports: Sequence[Report], total: str) -> Iterator[str]:
    yield style(total, bold=True)
    yield from _field("note", "reports without an error or a warning are only in the table; check one file for more")
    for note in list(dict.fromkeys(note for report in reports for note in report.notes))[:_MOST_FOLDED_NOTES]:
        yield from _field("note", note)


def _field(label: str, text: str) -> Iterator[str]:
    width = max(min(shutil.get_terminal_size((110, 24)).columns, 110) - _LABEL_WIDTH - 3, 30)
    for line in map(printable, text.split("\n")):
        pasteable = line.startswith("  ")
        for part in [line] if pasteable else textwrap.wrap(line, width, break_long_words=False, break_on_hyphens=False):
            yield _row(label, part)
            label = ""


def _row(label: str, text: str) -> str:
    return f"  {style(f'{printable(label):<{_LABEL_WIDTH - 1}}', dim=True)} {text}"


def _matrix(reports: Sequence[Report]) -> Iterator[str]:
    table = matrix(reports)
    verdicts = [outcome(report) for report in reports]
    subjects = [printable(subject) for subject, _ in table.rows]
    first = min(max(map(len, subjects)), 2 * _WIDEST_COLUMN)
    widths = [
        max([len(printable(column)), *(len(verdicts[at]) for _, row in table.rows if (at := row[nth]) is not None)])
        for nth, column in enumerate(table.columns)
    ]
    heads = map(str.ljust, map(printable, table.columns), widths)
    yield style("  ".join([" " * first, *heads]).rstrip(), bold=True)
    for subject, (_, row) in zip(subjects, table.rows, strict=True):
        line = subject.ljust(first)
        for at, width in zip(row, widths, strict=True):
            text = "-" if at is None else verdicts[at]
            colour = None if at is None else _VERDICT_COLOURS[reports[at].verdict]
            line += f"  {style(text, colour)}{' ' * (width - len(text))}"
        yield line.rstrip()
