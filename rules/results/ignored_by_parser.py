"""The parser skips something that a node asks for, so the engine computes something else.

## Why it matters
A parser reads the attributes and inputs that it knows, and passes over the rest without a word. Opset 18
moved the axes of ReduceMean into an input, so parsers before 10.0 average over every axis; opset 20 renamed
GridSample's modes, so many take the nearest pixel. PyTorch's dynamo exporter writes both by default.
The build passes and the results are wrong, or it fails further on with a shape error that blames another node.

## Fix
Export with the older opset that the finding names, or rewrite the node as it says. `trtdoctor check --verify`
runs the engine against ONNX Runtime on a machine that has the GPU.

## Limits
Read from the source of onnx/onnx-tensorrt, 7.0 to 11.0, for every operator; each row of `tables/ignored.toml` says
what is known about later releases. Values that are computed at run time, such as negative indices, are not seen.
Where the wrong shape stops the build, the finding is `parser-misreads-node`.
"""

from collections.abc import Iterator

from msgspec.structs import replace

from trtdoctor.common.text import counted, listed
from trtdoctor.facts.model import MOST_QUOTED_NODES, Model, Node, labels
from trtdoctor.facts.target import Target
from trtdoctor.findings import Claim, Confidence, Finding, Severity
from trtdoctor.tables.exporters import exporter_of
from trtdoctor.tables.releases import releases
from trtdoctor.tables.results import Ignored, ignored, trait

from . import _ignored


def check(model: Model, target: Target) -> Iterator[Finding]:
    for row in ignored():
        nodes = [node for node in model.find(*row.operators) if not node.domain and not _is_spared(node, row, model)]
        if nodes and target.matches(*row.span):
            test = getattr(_ignored, row.test)
            if asked := {node: detail for node in nodes if (detail := test(node))}:
                yield _finding(row, asked, model, target)


def _is_spared(node: Node, row: Ignored, model: Model) -> bool:
    data = node.input(0)
    return bool(data and (maker := model.producers.get(data)) and maker.op in row.unless_after)


def _finding(row: Ignored, asked: dict[Node, str], model: Model, target: Target) -> Finding:
    reader = _first_to_read(row, target)
    return Finding(
        severity=Severity.WARNING,
        claim=Claim.WRONG_RESULTS,
        what=f"the results will be wrong: the parser ignores {row.ignores} of {listed(node.op for node in asked)}",
        evidence=tuple(node.evidence(detail) for node, detail in list(asked.items())[:MOST_QUOTED_NODES]),
        why=f"{target.label} accepts {counted(len(asked), 'such node')}, but {row.does}",
        fix=row.rewrite or _export_again(row, model, target),
        confidence=Confidence.MEDIUM if target.release.parser_known_from == "documentation" else Confidence.HIGH,
        basis=str(row.source),
        nodes=labels(asked),
        explains=("outputs-differ",),
        solved_in=reader.name if reader else None,
        upgrade=f"{reader.label} reads it" if reader else None,
    )


def _export_again(row: Ignored, model: Model, target: Target) -> str:
    """Names an opset that brings no new trouble on this target."""
    exporter, native = exporter_of(model), trait("native-layer-norm")
    opset = min((exporter.pytorch and row.torchscript_opset) or row.opset or 0, target.release.max_opset)
    if native.opset and not target.matches(*native.span):
        opset = min(opset, native.opset - 1)
    return exporter.advice(opset=opset)


def _first_to_read(row: Ignored, target: Target) -> Target | None:
    """Where the fix is a rewrite, later parsers may refuse the node, which is no solution."""
    if row.opset is None:
        return None
    newer = (
        replace(target, name=release.name, version=release.version, release=release)
        for release in releases(rtx=target.rtx)
        if release.version > target.version
    )
    return next((each for each in newer if not each.matches(*row.span)), None)
