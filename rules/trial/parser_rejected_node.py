"""TensorRT's parser refused a node, for a reason that no other rule explains.

## Why it matters
The parser stops the build with the text of a failed assertion. The quoted part, where there is one, says
what it wanted.

## Fix
Change what the model asks of that node, or use a newer TensorRT. `trtdoctor reduce` cuts the node out as a
model of its own.

## Limits
Parsers before 10.0 stop at their first error, so more may hide behind it.
"""

import re
from collections.abc import Iterator

from trtdoctor.common.text import counted, listed
from trtdoctor.facts.model import MOST_QUOTED_NODES, Model
from trtdoctor.facts.target import Target
from trtdoctor.facts.trial import TRIAL_LOG, ParserError, Trial
from trtdoctor.findings import Confidence, Evidence, Finding, Severity, Source

from ._advice import reduce_command

_LONGEST_HEADLINE = 160


def check(trial: Trial, model: Model, target: Target) -> Iterator[Finding]:
    by_cause: dict[tuple[str, str], list[ParserError]] = {}
    for error in trial.parser_errors:
        op = model.by_label[error.node].op if error.node else ""
        by_cause.setdefault((op, re.sub(r"\d+", "", _reason(error).replace(error.node or "", ""))), []).append(error)
    for (op, _), errors in by_cause.items():
        nodes = tuple(dict.fromkeys(error.node for error in errors if error.node))
        refused = counted(len(nodes), f"{op} node") if nodes else "the model"
        yield Finding(
            severity=Severity.ERROR,
            what=f"the parser refused {refused}: {_reason(errors[0])[:_LONGEST_HEADLINE]}",
            evidence=(
                *(model.by_label[node].evidence() for node in nodes[:MOST_QUOTED_NODES]),
                *(Evidence(TRIAL_LOG, line) for line in _lines_about(errors[0], trial)),
            ),
            why=f"the parser of {target.label} has no way to turn this into layers",
            fix=f"change {listed(nodes) or 'the model'} as the message asks, or use a newer TensorRT. "
            f"To isolate it:\n{reduce_command(model, target)}",
            confidence=Confidence.HIGH,
            basis="said by the parser in the trial",
            nodes=nodes,
            source=Source.TRIAL,
        )


def _lines_about(error: ParserError, trial: Trial) -> list[str]:
    """When a layer is refused, the library logs the reason and the parser only says that it was."""
    own = {each.line for each in trial.parser_errors}
    reasons = [line for line in trial.error_lines if line not in own and (not error.node or error.node in line)]
    return [*reasons[:1], error.line]


def _reason(error: ParserError) -> str:
    """The sentence in `condition && "sentence"`, where the assertion has one."""
    quoted = re.search(r'&& "(.+)"', error.message)
    return quoted[1] if quoted else error.message
