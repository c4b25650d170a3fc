"""The model calls functions of its own, which this TensorRT cannot read, or takes for something else.

## Why it matters
An ONNX file may define functions and call them like operators. PyTorch writes them with
`export_modules_as_functions`, and early versions of its dynamo exporter always did. Before 9.0 the parser takes
each call for a missing plugin. Later parsers need every input of a function, and from 10.6 every output.

Every parser goes by the name alone. A function called `Attention` gives way to the parser's own operator, and of two
functions with one name the first serves both.

## Fix
Inline the functions, which changes no result.

## Limits
Read from onnx/onnx-tensorrt, and measured on 8.6 and TensorRT-RTX. A function that only wraps the operator of its
own name is not reported, even if their attributes differ.
"""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from trtdoctor.common.text import counted, listed
from trtdoctor.facts.build import Build
from trtdoctor.facts.model import Model, Node, labels, quote_nodes
from trtdoctor.facts.target import Target
from trtdoctor.findings import Claim, Confidence, Finding, Severity
from trtdoctor.tables.graph_limits import graph_limits
from trtdoctor.tables.releases import Span

from ._limits import is_refused
from ._missing import unless_plugins
from ._parser import Refusal, holds, reached, skips_function


def check(model: Model, target: Target, build: Build) -> Iterator[Finding]:
    limits = graph_limits()

    def report(span: Span, calls: Sequence[Node], what: str, why: str) -> Iterator[Finding]:
        if calls and holds(span, target):
            names = listed(node.op for node in calls)
            what = f"{target.label} {what.format(names)} ({counted(len(calls), 'call')})"
            yield Refusal(what=what, evidence=quote_nodes(calls), why=why, fix=_inline(model), nodes=labels(calls)).on(
                target, span
            )

    calls = {node: node.call for node in reached(model.with_bodies, model, target) if node.call}
    called = [node for node in calls if not skips_function(node, target)]
    what, why = "cannot read the model's own functions", "its parser takes each call for a plugin, and finds none"
    for finding in report(limits.local_functions, called, what, why):
        yield unless_plugins(finding, build, Severity.WARNING)

    hidden = [node for node in calls if target.imports(node.op)]
    unfit = [node for node in hidden if not calls[node].fits_operator or is_refused(node, model, target)]
    other = [node for node in hidden if node not in unfit and not _only_wraps(node)]
    what, why = "takes the model's function {} for its own operator", "the parser looks among its operators first"
    yield from report(limits.operator_before_function, unfit, what, f"{why}, and the call does not fit that one")
    why += ", so the results are wrong unless both compute the same"
    for finding in report(limits.operator_before_function, other, what, why):
        yield replace(_silent(finding), confidence=Confidence.MEDIUM)

    short = [node for node in called if calls[node].drops_inputs]
    what, why = "cannot call the function {} without all of its inputs", "the parser knows no optional ones"
    refused = list(report(limits.function_inputs, short, what, why))
    short = [node for node in called if calls[node].drops_outputs]
    refused += report(limits.function_outputs, short, what.replace("inputs", "outputs"), why)
    yield from (unless_plugins(finding, build, Severity.WARNING) for finding in refused)

    twins = [node for node in called if calls[node].has_namesake]
    what, why = "runs another function named {} in this one's place", "the parser keeps only the first of each name"
    yield from map(_silent, report(limits.function_namesakes, twins, what, why))


def _only_wraps(call: Node) -> bool:
    if not call.domain:  # in ONNX's own domain, the function defines that operator
        return True
    steps = [node.op for node in call.bodies["function"].nodes if node.op not in ("Constant", "Identity")]
    return steps == [call.op] or (not steps and call.op in ("Dropout", "Identity"))


def _silent(finding: Finding) -> Finding:
    return replace(finding, severity=Severity.WARNING, claim=Claim.WRONG_RESULTS, explains=("outputs-differ",))


def _inline(model: Model) -> str:
    source, inlined = str(model.path), str(model.path.with_suffix(".inlined.onnx"))
    return (
        "inline them:\n  import onnx, onnx.inliner\n"
        f"  onnx.save(onnx.inliner.inline_local_functions(onnx.load({source!r})), {inlined!r})"
    )
