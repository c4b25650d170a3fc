"""An old parser skips part of a node, and the wrong shape then stops the build.

## Why it matters
Opset 15 gave Shape a `start` and an `end`, and opset 18 moved the axes of ReduceMean and its kin into an input.
Before 10.0 the parser reads neither: it takes the whole shape, and reduces over every axis. The error comes
later and elsewhere, usually as `reshape changes volume`. PyTorch's dynamo exporter writes both forms by
default. The axes of ReduceLogSumExp are skipped up to 10.13, and probably in 10.14.

## Fix
Export with the older opset that the finding names.

## Limits
Read from the importers of onnx/onnx-tensorrt 7.0 to 11.0, and measured on 8.5 and 8.6. The shapes are worked out
again as that parser would; dynamic inputs get their `--shapes`, or a typical size. Where the wrong shapes still
fit, the model builds and `ignored-by-parser` warns of its results.
"""

from collections.abc import Iterator

from trtdoctor.common.text import listed
from trtdoctor.facts.model import Graph, Model, Node, Tensor, labels, quote_nodes
from trtdoctor.facts.reinferred import Reinferred, misread_parts, misreadings
from trtdoctor.facts.target import Target
from trtdoctor.findings import Finding
from trtdoctor.tables.graph_limits import graph_limits

from ._checks.nodes import slice_lengths
from ._conflicts import conflicts, describe
from ._export import exporter_for, opset_to_export
from ._parser import Refusal, unconditional

_SKIPPED = {"Constant": "list of integers", "Shape": "start and end"}
_LAST_WITH_AXES_ATTRIBUTE = 17
_LAST_WITH_WHOLE_SHAPE = 14


def check(model: Model, target: Target, again: Reinferred) -> Iterator[Finding]:
    parts = misread_parts(model, target)
    misread = list(dict.fromkeys(node for nodes in parts.values() for node in nodes))
    broken = _broken(again.usual[frozenset(parts)], target) if parts else []
    if not broken or _broken(again.usual[frozenset()], target):
        return
    before = _upstream(model.by_label[broken[0].label], model)
    causes = [node for node in misread if node in before] or misread
    skipped = listed(f"the {_SKIPPED.get(node.op, 'axes')} of {node.op}" for node in causes)
    yield Refusal(
        what=f"{target.label} skips {skipped}, which breaks a later node",
        evidence=(*quote_nodes(causes[:2]), broken[0].evidence(f"as parsed, {describe(broken[0])}")),
        why="the parser does not read this newer form of the operator, and so works out another shape",
        fix=_fix(model, misread, target),
        nodes=labels([*misread, broken[0]]),
        explains=("ignored-by-parser", "reshape-volume-mismatch"),
    ).on(target, misreadings(target)[0])


def _fix(model: Model, misread: list[Node], target: Target) -> str:
    exporter, ops = exporter_for(model), {node.op for node in misread}
    # Up to opset 17 PyTorch uses its older exporter, which never slices a Shape.
    newest = _LAST_WITH_WHOLE_SHAPE if "Shape" in ops and not exporter.pytorch else _LAST_WITH_AXES_ATTRIBUTE
    opset = None if ops == {"Constant"} else opset_to_export(newest, model, target)
    return exporter.advice(opset=opset, fold="Constant" in ops)


def _broken(graph: Graph, target: Target) -> list[Node]:
    most, unfit = graph_limits().rank.most, set(conflicts(graph, target))
    return [
        node
        for node in unconditional(graph, target)
        if node in unfit
        or any(tensor and (tensor.rank or 0) > most for tensor in node.outputs)
        or (node.op in ("Range", "Transpose") and node.conflict)
        or _scatters_unlike_ranks(node)
        or (node.op == "Slice" and slice_lengths(node))
        or (node.op == "ReduceSum" and (axes := node.input(1)) and axes.volume == 0)
    ]


def _scatters_unlike_ranks(node: Node) -> bool:
    data, indices, updates = map(node.input, range(3))
    if not (data and indices and updates) or data.rank is None or not indices.shape or updates.rank is None:
        return False
    if node.op == "ScatterND" and isinstance(depth := indices.shape[-1], int):
        return updates.rank != len(indices.shape) - 1 + data.rank - depth
    return node.op == "ScatterElements" and not data.rank == indices.rank == updates.rank


def _upstream(start: Node, model: Model) -> set[Node]:
    found: set[Node] = set()
    waiting: list[Tensor | None] = list(start.inputs)
    while waiting:
        tensor = waiting.pop()
        if tensor and (node := model.producers.get(tensor)) and node not in found:
            found.add(node)
            waiting += node.inputs
    return found
