"""The tensors whose shapes depend on the values that a model computes."""

import math
from collections.abc import Collection

from trtdoctor.facts.model import Graph, Model, Node, Origin, Tensor
from trtdoctor.facts.same_sizes import outcome_of
from trtdoctor.tables.graph_limits import graph_limits

SELECTING = ("NonMaxSuppression", "NonZero")


def data_sized(model: Model) -> set[Tensor]:
    """Those that NonZero or NonMaxSuppression size."""
    sized: set[Tensor] = set()
    if model.find(*SELECTING):
        _follow(model.graph, sized, set())
    return sized


def _follow(graph: Graph, sized: set[Tensor], counts: set[Tensor]) -> None:
    """`counts` are the values that are computed from such sizes."""
    for node in graph.nodes:
        for body in node.bodies.values():
            _follow(body, sized, counts)
        read = node.inputs[:1] if node.op.startswith("Scatter") else (*node.inputs, *_results_of_bodies(node))
        from_sized, from_count = not sized.isdisjoint(read), not counts.isdisjoint(read)
        for tensor in filter(None, node.outputs):
            if tensor.volume is None and (node.op in SELECTING or from_sized or from_count):
                sized.add(tensor)
            elif tensor.origin is Origin.SHAPE and (from_sized or from_count) and not _is_fixed(tensor):
                counts.add(tensor)


def _results_of_bodies(node: Node) -> list[Tensor]:
    return [tensor for body in node.bodies.values() for tensor in body.outputs]


def _is_fixed(tensor: Tensor) -> bool:
    return tensor.values is not None and all(isinstance(each, int | float) for each in tensor.values)


def empty_branch(node: Node) -> str | None:
    """For an If that answers an empty input with an empty result, as torchvision's NMS does: that branch."""
    branches = node.bodies.items() if node.op == "If" else ()
    return next((name for name, body in branches if all(each.volume == 0 for each in body.outputs)), None)


def needed_branch(node: Node, model: Model) -> str | None:
    """The branch of an If that the known shapes choose; or the one that also copes with an empty input."""
    condition = node.input(0)
    if node.op == "If" and condition and (outcome := outcome_of(condition, model)) is not None:
        return "then_branch" if outcome else "else_branch"
    empty = empty_branch(node) if condition and condition.origin is Origin.SHAPE else None
    return next((name for name in node.bodies if name != empty), None) if empty else None


def solved_wildcard(node: Node) -> tuple[int, ...] | None:
    """For a Reshape to one computed size and a -1: the shape with those two swapped, so that -1 stands for the size."""
    data, shape = node.input(0), node.input(1)
    asked = (shape and shape.values) or ()
    unknown = [at for at, size in enumerate(asked) if not isinstance(size, int)]
    if node.op != "Reshape" or not (data and data.shape) or len(unknown) != 1 or -1 not in asked:
        return None
    fixed = [size for size in data.shape if isinstance(size, int)]
    have, used = math.prod(fixed), math.prod(size for size in asked if isinstance(size, int) and size > 0)
    if len(fixed) != len(data.shape) - 1 or 0 in asked or have % used:
        return None
    return tuple(-1 if at in unknown else have // used if size == -1 else size for at, size in enumerate(asked))


def sized_after(starts: Collection[Node], model: Model, stops: tuple[str, ...] = ()) -> set[Tensor | None]:
    """The nodes' first results, and what follows them with an open size. `stops` are prefixes of operators."""
    later: set[Tensor | None] = {first for node in starts if (first := node.output(0))}
    for node in model.nodes if starts else ():
        if not later.isdisjoint(node.inputs) and not node.op.startswith(stops):
            later.update(each for each in node.outputs if each and each.volume is None)
    return later


def decides_a_shape(tensor: Tensor, model: Model) -> bool:
    """Whether its values reach a size through the arithmetic that TensorRT does on the host."""
    limit, carried = graph_limits().shape_tensors, {tensor}
    for node in model.nodes:
        if any(node.input(slot) in carried for slot in limit.inputs.get(node.op, ())):
            return True
        if node.op in limit.names and not carried.isdisjoint(node.inputs):
            carried.update(filter(None, node.outputs))
    return False


def unbounded_ranges(model: Model) -> list[Node]:
    """Those that take their end from the GPU, so that the builder knows no limit to their length."""
    return [node for node in model.find("Range") if (end := node.input(1)) and _is_from_top_k(end, model)]


def convolutions_of_computed_length(model: Model) -> list[Node]:
    """Those over the length of an unbounded Range, as in the decoder of a speech model."""
    later = sized_after(unbounded_ranges(model), model)
    return [node for node in model.find("Conv", "ConvTranspose") if node.input(0) in later]


def _is_from_top_k(tensor: Tensor, model: Model) -> bool:
    """A TopK is a step that only the GPU runs."""
    while (
        (maker := model.producers.get(tensor))
        and maker.op in ("Cast", "Reshape", "Squeeze")
        and (each := maker.input(0))
    ):
        tensor = each
    return maker is not None and maker.op == "TopK" and tensor.origin is Origin.RUNTIME


def sized_by_chance(model: Model) -> list[Node]:
    """The Range nodes whose end follows from random numbers, without a step between that only the GPU runs."""
    drawn: set[Tensor | None] = set()
    stops = ("Shape", "Size", "NonZero", *graph_limits().data_dependent_shapes.names)
    if model.find("RandomNormal", "RandomNormalLike", "RandomUniform", "RandomUniformLike"):
        for node in model.nodes:
            if node.op.startswith("Random") or (node.op not in stops and not drawn.isdisjoint(node.inputs)):
                drawn.update(filter(None, node.outputs))
    return [node for node in model.find("Range") if node.input(1) in drawn]
