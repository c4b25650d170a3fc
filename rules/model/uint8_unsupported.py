"""The model uses UINT8 where TensorRT cannot.

## Why it matters
Before 8.5 TensorRT has no UINT8 at all. From 8.5 it has it only for the model's own inputs and outputs, next to
a Cast. A model that transposes or resizes an image before casting it, as tf2onnx exports often do, is refused.

## Fix
Cast to float first and to UINT8 last. Before 8.5, make the input float32.

## Limits
The limits are read from the importers of onnx/onnx-tensorrt up to 11.0 and from NVIDIA's change logs after that,
and are measured on 8.6 and TensorRT-RTX. UINT8 constants are fine, since the parser widens them to INT32. The
builder of 8.5 was not measured, so what only it would refuse is a warning there.
"""

from collections.abc import Iterator

from trtdoctor.common.text import listed
from trtdoctor.facts.model import MOST_QUOTED_NODES, Model, Node, Tensor, labels, quote_nodes
from trtdoctor.facts.target import Target
from trtdoctor.findings import Finding
from trtdoctor.tables.graph_limits import graph_limits

from ._limits import refusals
from ._parser import Refusal, holds, may_hold, reached

_FLOATS = ("float16", "float32", "float64", None)


def check(model: Model, target: Target) -> Iterator[Finding]:
    inputs = [tensor for tensor in model.graph.inputs if tensor.dtype == "uint8"]
    casts = reached((node for node in model.find("Cast", "CastLike") if _is_uint8(node.output(0))), model, target)
    if not inputs and not casts:
        return
    readers = reached((node for tensor in inputs for node in model.consumers.get(tensor, ())), model, target)
    if holds(anywhere := graph_limits().uint8_anywhere, target):
        yield Refusal(
            what=f"{target.label} has no UINT8 type",
            evidence=(*(tensor.evidence for tensor in inputs), *quote_nodes(casts, "to uint8"))[:MOST_QUOTED_NODES],
            why="the parser stops at the first UINT8 input or cast",
            fix=f"use float32 for {listed(tensor.name for tensor in inputs) or 'the result of the cast'} instead",
            nodes=labels([*readers, *casts]),
        ).on(target, anywhere)
        return
    yield from _between_layers([node for node in readers if target.imports(node.op)], casts, model, target)
    yield from refusals("uint8-unsupported", model, target, "the parser widens UINT8 constants to INT32")
    ends = [(node, node.output(0)) for node in readers if node.op == "Cast"] + [(node, node.input(0)) for node in casts]
    integer = [node for node, other in ends if other and other.dtype not in _FLOATS]
    if integer and holds(limit := graph_limits().uint8_integer_casts, target):
        yield Refusal(
            what=f"{target.label} casts UINT8 only to and from floating point",
            evidence=quote_nodes(integer),
            why="its one UINT8 layer converts between that type and FP32 or FP16",
            fix="cast in two steps, through float32",
            nodes=labels(integer),
        ).on(target, limit)


def _is_uint8(tensor: Tensor | None) -> bool:
    return tensor is not None and tensor.dtype == "uint8"


def _between_layers(readers: list[Node], casts: list[Node], model: Model, target: Target) -> Iterator[Finding]:
    between, importers = graph_limits().uint8_between_layers, graph_limits().uint8_in_importers
    made = [*casts, *(node for node in readers if node.op == "Identity")]
    inner = [node for node in made if node.output(0) not in model.graph.outputs]
    nodes = list(dict.fromkeys([*(node for node in readers if node.op not in between.names), *inner]))
    next_nodes = [node for maker in inner if (out := maker.output(0)) for node in model.consumers.get(out, ())]
    limit = importers if any(node.op in importers.names for node in (*nodes, *next_nodes)) else between
    if nodes and may_hold(limit, target):
        yield Refusal(
            what=f"{target.label} cannot pass UINT8 between layers",
            evidence=quote_nodes(nodes, "on uint8"),
            why="it allows UINT8 only for an input that is cast at once, or an output that is cast last",
            fix="cast to float32 before any other node, and to uint8 only at an output",
            nodes=labels(nodes),
        ).on(target, limit)
