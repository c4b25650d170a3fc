"""A shape is computed from values that TensorRT cannot use for one.

## Why it matters
TensorRT works out shapes on the host, before it runs any layer. An input whose values decide a shape must
therefore be an integer, so the scales of a Resize or the limit of a Range cannot be a float input. Before 8.5 a
shape also cannot come from a result that only the GPU computes, such as an ArgMax. Inside a loop, a shape or
the bounds of a Slice cannot follow from the iteration: the builder stops, often with an internal error.
TensorRT 8.6 also fails on a shape from OneHot or from random numbers, on a -1 beside a size that
NonZero or NMS decides, and on convolutions over an unbounded length from the GPU. TensorRT-RTX fails on a Resize
of what an LSTM, GRU or RNN makes of such a length.

## Fix
Make the value a constant, as `fix --pin` does, or pass the size itself as an integer input.
In a loop, take rows with Gather.

## Limits
Measured on 8.5, 8.6 and TensorRT-RTX 1.7; the limit before 8.5 is from the developer guide. Follows only common
arithmetic, so it can miss a longer path. The limit in loops is measured on TensorRT-RTX, and elsewhere a warning.
"""

from collections.abc import Iterator, Sequence

from trtdoctor.common.text import listed
from trtdoctor.facts.data_sizes import (
    convolutions_of_computed_length,
    data_sized,
    sized_after,
    sized_by_chance,
    solved_wildcard,
)
from trtdoctor.facts.model import MOST_QUOTED_NODES, Model, Node, Origin, Tensor, labels, quote_nodes
from trtdoctor.facts.target import Target
from trtdoctor.findings import Finding
from trtdoctor.tables.graph_limits import graph_limits

from ._parser import Refusal, holds, may_hold, reached

_MAY_DROP_AN_AXIS = ("Arg", "Gather", "Global", "Reduce", "Slice")


def check(model: Model, target: Target) -> Iterator[Finding]:
    yield from _float_inputs(model, target)
    yield from _gpu_results(model, target)
    yield from _iterations(model, target)
    yield from _one_hots(model, target)
    yield from _random_numbers(model, target)
    yield from _wildcards(model, target)
    yield from _convolutions(model, target)
    yield from _resizes(model, target)


def _float_inputs(model: Model, target: Target) -> Iterator[Finding]:
    through: list[str] = []
    for limit in (graph_limits().shape_tensors, graph_limits().more_shape_tensors):
        through += limit.names
        sources = _sources(model, target, through) if may_hold(limit, target) else {}
        inputs = {t: node for t, node in sources.items() if "float" in (t.dtype or "") and t in model.graph.inputs}
        if not inputs:
            continue
        yield Refusal(
            what=f"a shape depends on the values of the float input {listed(tensor.name for tensor in inputs)}",
            evidence=tuple(node.evidence(f"sized by {t.name}") for t, node in inputs.items())[:MOST_QUOTED_NODES],
            why="TensorRT works out shapes on the host, and takes only integer inputs for that",
            fix="make the value a constant, or pass the resulting size as an integer input",
            nodes=labels(dict.fromkeys(inputs.values())),
        ).on(target, limit)
        return


def _gpu_results(model: Model, target: Target) -> Iterator[Finding]:
    limit = graph_limits().data_dependent_shapes
    sources = _sources(model, target, graph_limits().shape_tensors.names) if holds(limit, target) else {}
    made = {node: model.producers[tensor] for tensor, node in sources.items() if tensor in model.producers}
    if results := {node: maker for node, maker in made.items() if maker.op in limit.names}:
        yield Refusal(
            what=f"{target.label} cannot size a tensor by the result of {listed(n.op for n in results.values())}",
            evidence=tuple(node.evidence(f"sized by {n.label}") for node, n in results.items())[:MOST_QUOTED_NODES],
            why="it works out every shape before it runs any layer",
            fix="keep the largest size and mask what is not needed, or cut the model in two at this node",
            nodes=labels(results),
        ).on(target, limit)


def _one_hots(model: Model, target: Target) -> Iterator[Finding]:
    limit, slots = graph_limits().one_hot_sizes, graph_limits().shape_tensors.inputs
    if not model.find("OneHot") or not may_hold(limit, target):
        return
    waiting = [
        tensor for node in reached(model.find(*slots), model, target) for tensor in _deciding(node, slots[node.op])
    ]
    makers: dict[Node, None] = {}
    for tensor in waiting:
        if (maker := model.producers.get(tensor)) and maker not in makers and maker.op not in ("Shape", "Size"):
            makers[maker] = None
            waiting += filter(None, maker.inputs) if maker.op in graph_limits().shape_tensors.names else ()
    if nodes := [
        node for node in makers if node.op == "OneHot" and (made := node.output(0)) and made.origin is Origin.SHAPE
    ]:
        yield Refusal(
            what=f"{target.label} cannot size a tensor by the result of OneHot",
            evidence=quote_nodes(nodes),
            why="it works out shapes on the host, where it has no OneHot",
            fix="replace `repeat_interleave` with `expand` and `reshape`, or export with static shapes",
            nodes=labels(nodes),
        ).on(target, limit)


def _random_numbers(model: Model, target: Target) -> Iterator[Finding]:
    limit = graph_limits().random_sizes
    if may_hold(limit, target) and (nodes := reached(sized_by_chance(model), model, target)):
        yield Refusal(
            what=f"{target.label} cannot compute a shape from random numbers",
            evidence=quote_nodes(nodes, "its size follows from a random draw"),
            why="it tries to work out the whole path to a shape on the host, where it cannot draw",
            fix="pass the noise in as an input, or take the positions from NonZero of a mask that has a fixed length",
            nodes=labels(nodes),
        ).on(target, limit)


def _wildcards(model: Model, target: Target) -> Iterator[Finding]:
    limit = graph_limits().wildcard_of_selection
    sized = data_sized(model) if may_hold(limit, target) else ()
    if nodes := [
        node
        for node in reached(model.find("Reshape"), model, target)
        if node.input(0) in sized and solved_wildcard(node)
    ]:
        yield Refusal(
            what=f"{target.label} cannot solve the -1 of a Reshape whose input may be empty",
            evidence=quote_nodes(nodes),
            why="NonZero or NMS sizes the input, and with no rows any size would fit",
            fix="give the fixed size in place of -1, and put the -1 on the axis of the rows",
            nodes=labels(nodes),
        ).on(target, limit)


def _convolutions(model: Model, target: Target) -> Iterator[Finding]:
    limit = graph_limits().convolutions_of_computed_length
    if may_hold(limit, target) and (nodes := reached(convolutions_of_computed_length(model), model, target)):
        yield Refusal(
            what=f"{target.label} cannot build convolutions over a length that the GPU computes",
            evidence=quote_nodes(nodes),
            why="it knows no limit to that length, and stops with an internal error or finds no tactic",
            fix="give the length an upper limit, or cut the model in two where the length is computed",
            nodes=labels(nodes),
        ).on(target, limit)


def _resizes(model: Model, target: Target) -> Iterator[Finding]:
    limit = graph_limits().resizes_after_recurrence
    if not (may_hold(limit, target) and model.find("Resize") and model.find(*limit.names)):
        return
    on_host = (*graph_limits().shape_tensors.names, *graph_limits().more_shape_tensors.names)
    starts = [node for tensor, node in _all_sources(model, target, on_host).items() if tensor in model.producers]
    computed = sized_after(starts, model, _MAY_DROP_AN_AXIS)
    layers = [node for node in model.find(*limit.names) if node.input(0) in computed]
    sequences = sized_after(layers, model, _MAY_DROP_AN_AXIS)
    if nodes := [node for node in reached(model.find("Resize"), model, target) if node.input(0) in sequences]:
        yield Refusal(
            what=f"{target.label} cannot resize a recurrent layer's sequence whose length the GPU computes",
            evidence=quote_nodes(nodes),
            why="its compiler cannot carry that length past the layer's loop, and stops with an internal error",
            fix="pick the new elements with Gather, or cut the model in two where the length is computed",
            nodes=labels(nodes),
            explains=("graph-compiler-failed",),
        ).on(target, limit)


def _iterations(model: Model, target: Target) -> Iterator[Finding]:
    limit, slots = graph_limits().sizes_in_loops, graph_limits().shape_tensors.inputs
    bodies = [body for loop in model.find("Loop", "Scan") for body in loop.bodies.values()]
    if not bodies or not may_hold(limit, target):
        return
    varying = {tensor for body in bodies for tensor in body.inputs}
    waiting = list(varying)
    while waiting:
        users = (node for node in model.consumers.get(waiting.pop(), ()) if node.op not in ("Shape", "Size"))
        results = {tensor for node in users for tensor in node.outputs if tensor} - varying
        varying |= results
        waiting += results
    inner = dict.fromkeys(node for body in bodies for graph in body.walk() for node in graph.nodes)
    sized = (node for node in inner if not varying.isdisjoint(_deciding(node, slots.get(node.op, ()))))
    if nodes := [node for node in reached(sized, model, target) if node in model.live]:
        yield Refusal(
            what=f"{target.label} cannot size {listed(node.op for node in nodes)} by a value that changes in a loop",
            evidence=quote_nodes(nodes),
            why="it works out every shape once, before the first iteration",
            fix="take rows with Gather, or keep the largest size and mask; or run the loop outside the engine",
            nodes=labels(nodes),
            explains=("builder-internal-error",),
        ).on(target, limit)


def _sources(model: Model, target: Target, through: Sequence[str]) -> dict[Tensor, Node]:
    """Those of a fixed size, since no other can be a shape tensor."""
    return {tensor: node for tensor, node in _all_sources(model, target, through).items() if tensor.volume}


def _all_sources(model: Model, target: Target, through: Sequence[str]) -> dict[Tensor, Node]:
    """The run-time values that shapes are computed from, each with a node that it sizes."""
    slots = graph_limits().shape_tensors.inputs
    sized = reached(model.find(*(op for op in slots if target.imports(op))), model, target)
    waiting = [(tensor, node) for node in sized for tensor in _deciding(node, slots[node.op])]
    seen: set[Tensor] = set()
    sources = {}
    while waiting:
        tensor, node = waiting.pop()
        if tensor in seen or tensor.origin is not Origin.RUNTIME:
            continue
        seen.add(tensor)
        maker = model.producers.get(tensor)
        if maker and maker.op in through:
            waiting += [(each, node) for each in maker.inputs[: 1 if maker.op == "CastLike" else None] if each]
        else:
            sources[tensor] = node
    return sources


def _deciding(node: Node, slots: Sequence[int]) -> list[Tensor]:
    if node.op == "Loop" and len(node.outputs) <= len(node.inputs) - 2:
        return []  # the trip count sizes only the outputs that stack every iteration
    return [tensor for slot in slots if (tensor := node.input(slot))]
