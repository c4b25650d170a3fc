"""Makes known beforehand what TensorRT cannot work out while the engine runs."""

import math

from trtdoctor.common.spelling import spell_shapes
from trtdoctor.facts.data_sizes import (
    SELECTING,
    convolutions_of_computed_length,
    data_sized,
    needed_branch,
    sized_by_chance,
    solved_wildcard,
    unbounded_ranges,
)
from trtdoctor.facts.model import Node, Origin
from trtdoctor.facts.placement import detector_head, raw_outputs
from trtdoctor.facts.repair import REFUSALS, Offer, Problem, Reach, repairs
from trtdoctor.facts.sorts import elements_read
from trtdoctor.tables.graph_limits import graph_limits

from ._values import is_computed, is_constant

_MOST_PINNED = 16
_USUAL_LENGTH = 2048
"""In the frames of a Piper voice, that is over 20 seconds of speech."""


@repairs("input-not-constant", "unsupported-operator", reach=Reach.MODEL, last_resort=True)
def fold_constants(problem: Problem) -> Offer | None:
    """The importers of onnx-tensorrt assert `is_weights()`, and hardly fold anything themselves."""
    return Offer() if problem.guessing or any(map(_folds, problem.nodes)) else None


def _folds(node: Node) -> bool:
    settings = [tensor for tensor in node.inputs[1:] if tensor and tensor.origin > Origin.CONSTANT]
    return is_computed(node.output(0)) or (bool(settings) and all(map(is_computed, settings)))


@repairs("if-branch-mismatch", "dynamic-shape-unsupported", reach=Reach.MODEL)
def pin_shapes(problem: Problem) -> Offer | None:
    """PyTorch's squeeze of a dynamic axis is an If, which folds away once the size is fixed."""
    model = problem.model
    from_sizes = all((test := node.input(0)) and test.origin is Origin.SHAPE for node in problem.find("If"))
    if not problem.profile.shapes or not (problem.guessing or (from_sizes and not model.find("NonZero"))):
        return None
    shapes = spell_shapes({name: each.opt for name, each in problem.profile.shapes.items()})
    return Offer(options=("--shapes", shapes))


@repairs("shape-from-data", reach=Reach.MODEL)
def pin_inputs(problem: Problem) -> Offer | None:
    """Measured on Piper, whose `scales` stretch the length of its sound."""
    if problem.guessing:
        return Offer(options=("--pin",))
    model, waiting, seen = (
        problem.model,
        [each for node in problem.nodes for each in node.inputs[1:] or node.inputs],
        set(),
    )
    for tensor in waiting:
        if tensor and tensor.origin is Origin.RUNTIME and tensor not in seen:
            seen.add(tensor)
            waiting += maker.inputs if (maker := model.producers.get(tensor)) else ()
    settings = [
        each
        for each in model.graph.inputs
        if each in seen and "float" in (each.dtype or "") and (each.volume or math.inf) <= _MOST_PINNED
    ]
    words = [word for each in settings for word in ("--pin", f"{each.name}={','.join(['VALUE'] * (each.volume or 1))}")]
    return Offer(options=tuple(words)) if words else None


@repairs("if-branch-mismatch", "parser-rejected-node", last_resort=True)
def inline_branches(problem: Problem) -> list[Node]:
    """Measured on 8.6, with rotary embeddings and with torchvision's NMS."""
    return [node for node in problem.find("If") if needed_branch(node, problem.model)]


@repairs("shape-from-data")
def bound_lengths(problem: Problem) -> Offer | None:
    """Measured on 8.6, with a Piper voice. It needs a release that has NonZero."""
    model, named = problem.model, set(problem.nodes)
    nodes = [node for node in sized_by_chance(model) if node in named]
    nodes += unbounded_ranges(model) if named.intersection(convolutions_of_computed_length(model)) else []
    nodes = [node for node in dict.fromkeys(nodes) if is_constant(node.input(0)) and is_constant(node.input(2))]
    possible = nodes and problem.target.imports("NonZero")
    return Offer(nodes, ("--max-length", str(_USUAL_LENGTH))) if possible else None


@repairs("shape-from-data")
def solve_wildcards(problem: Problem) -> list[Node]:
    return [node for node in problem.find("Reshape") if solved_wildcard(node)]


@repairs("topk-k-too-large")
def shorten_sorts(problem: Problem) -> list[Node]:
    """Exporters write a sort as a TopK of the whole axis. Built on TensorRT-RTX 1.7."""
    most = graph_limits().topk.most
    return [node for node in problem.find("TopK") if (elements_read(node, problem.model) or math.inf) <= most]


@repairs(*REFUSALS)
def write_out_one_hot(problem: Problem) -> list[Node]:
    """PyTorch's TorchScript exporter writes `repeat_interleave` as a OneHot that sizes a Tile."""
    nodes = problem.find("OneHot") if (problem.model.opset or 0) >= 11 else []
    return [node for node in nodes if all(each and each.rank is not None and each.dtype for each in node.inputs)]


@repairs(*REFUSALS, reach=Reach.MODEL)
def fix_sizes(problem: Problem) -> Offer | None:
    """Measured on TensorRT-RTX 1.7, which has neither NonZero nor NonMaxSuppression."""
    model = problem.model
    if not problem.find(*SELECTING) or (model.opset or 0) < 11:
        return None
    looped = (graph for loop in model.find("Loop", "Scan") for body in loop.bodies.values() for graph in body.walk())
    if {node for graph in looped for node in graph.nodes}.issuperset(problem.find(*SELECTING)):
        return None
    changes = not data_sized(model).isdisjoint(model.graph.outputs)
    return Offer(model.find(*SELECTING), ("--change-outputs",) * changes)


@repairs(*REFUSALS, "dla-layer-fallback", reach=Reach.OUTPUTS)
def cut_off_head(problem: Problem) -> Offer | None:
    """A DLA runs the convolutions of a detector, and little of its decoding."""
    head = set(detector_head(problem.model))
    helps = (
        problem.guessing or (problem.nodes and head.issuperset(problem.nodes)) or problem.rule == "dla-layer-fallback"
    )
    raw = raw_outputs(problem.model) if helps else []
    sound = raw and set(raw).isdisjoint(data_sized(problem.model)) and not set(raw) <= set(problem.model.graph.outputs)
    return Offer(options=("--change-outputs",)) if sound else None
