"""One page that needs no network."""

import base64
import hashlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from trtdoctor import __version__
from trtdoctor.common.text import counted, listed, printable
from trtdoctor.findings import Severity
from trtdoctor.report import Report
from trtdoctor.report.formats.chart import chart
from trtdoctor.report.formats.layout import command_must_wait, log_lines, matrix, outcome, tally, title, worst_first
from trtdoctor.report.formats.workflow import inert_markup


def render(reports: Sequence[Report]) -> str:
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_visible,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    script = templates.get_template("filter.js.jinja").render()
    severities = Counter(finding.severity for report in reports for finding in report.findings)
    # A model and its cache, and each target of either, share one chart.
    ranges = {tuple(map(repr, each._details.ranges.items())): each for each in reports if each._details.ranges}
    page = templates.get_template("report.html.jinja").render(
        version=__version__,
        reports=reports,
        heading=listed((report.subject for report in reports), most=2),
        matrix=matrix(reports),
        order=worst_first(reports),
        severities=[(severity, severities[severity]) for severity in Severity if severities[severity]],
        targets=list(dict.fromkeys(report.target for report in reports if report.target)),
        charts=[(report.subject, chart(report._details.ranges)) for report in ranges.values()],
        errors=[(title(each), chart(each._details.errors)) for each in reports if each._details.errors],
        timings=[(title(each), timing) for each in reports if (timing := each._details.timing) and timing.layers_total],
        environments={each._details.environment: each for each in reports if each._details.environment},
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        command_must_wait=command_must_wait,
        counted=counted,
        listed=listed,
        log_lines=log_lines,
        outcome=outcome,
        tally=tally,
        title=title,
    )
    return inert_markup(page) + "\n"


def _visible(value: object) -> object:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value
