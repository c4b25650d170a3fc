"""Other ways to write the same node, for parsers that read only one of them."""

from trtdoctor.facts.attributes import RECURRENT, condition_readers, has_computed_weights, implied_padding, per_axis
from trtdoctor.facts.model import Node
from trtdoctor.facts.repair import Offer, Problem, Reach, repairs

from ._values import extremes, is_constant


@repairs("unsupported-attribute", "parser-rejected-node")
def add_kernel_shape(problem: Problem) -> list[Node]:
    """convMultiInput in onnx-tensorrt reads the kernel's size from the attribute alone."""
    return [
        node
        for node in problem.find("Conv", "ConvTranspose")
        if "kernel_shape" not in node.attributes
        and has_computed_weights(node)
        and (weights := node.input(1))
        and weights.volume
    ]


@repairs("invalid-model")
def name_blank_outputs(problem: Problem) -> list[Node]:
    """Before 10.6, onnx-tensorrt's toposort takes two blanks for one name. PyTorch names every output of these."""
    blank = [node for node in problem.nodes if None in node.outputs]
    return [node for node in blank if node.op in RECURRENT] if len(blank) == len(problem.nodes) else []


@repairs("unsupported-output", last_resort=True)
def remove_unused(problem: Problem) -> Offer | None:
    """onnx-tensorrt imports every node, and counts a node's outputs, read or not."""
    model = problem.model
    results = {tensor for graph in model.graph.walk() for tensor in graph.outputs}

    def has_unread_outputs(node: Node) -> bool:
        # Without its statistics, a BatchNormalization would compute something else.
        later = set(filter(None, node.outputs[1:] if node.op != "BatchNormalization" else ()))
        return bool(later) and later.isdisjoint(results) and later.isdisjoint(model.consumers)

    unused = any(node not in model.live or has_unread_outputs(node) for node in problem.nodes)
    return Offer() if unused or (problem.guessing and not (problem.rule and problem.nodes)) else None


@repairs(
    "ignored-by-parser",
    "parser-misreads-node",
    "opset-too-new",
    "unsupported-attribute",
    "qdq-unsupported",
    last_resort=True,
)
def restate_nodes(problem: Problem) -> list[Node]:
    """From onnx-tensorrt's importers, as `ignored.toml` lists them."""
    refused = problem.rule == "unsupported-attribute" and not problem.guessing
    nodes = problem.find("ScatterElements", "ScatterND") if refused else problem.nodes
    return [node for node in nodes if not node.domain and _has_plainer_form(node)]


def _has_plainer_form(node: Node) -> bool:
    given, data, second = node.attributes, node.input(0), node.input(1)
    ranked = data is not None and data.rank is not None
    if node.op.startswith("Reduce"):
        empty = second is not None and second.volume == 0 and is_constant(second)
        return empty or (second is None and bool(given.get("noop_with_empty_axes")))
    match node.op:
        case "DequantizeLinear" | "QuantizeLinear":
            per_channel = second is not None and second.rank == 1 and (second.volume or 0) > 1
            return "axis" not in given and per_channel and not (data and data.rank == 1)
        case "Gather" | "GatherElements":
            return ranked and (extremes(second) or (0,))[0] < 0
        case "Pad":
            return ranked and is_constant(node.input(3))
        case "RandomNormalLike" | "RandomUniformLike":
            return bool(data and is_constant(data) and data.dtype and data.rank and data.volume)
        case "Resize":
            stretches = given.get("keep_aspect_ratio_policy", "stretch") == "stretch"
            return ranked and "axes" in given and stretches and not given.get("antialias")
        case "RoiAlign":
            return "sampling_ratio" not in given
        case "ScatterElements" | "ScatterND":  # onnx-tensorrt 10.0 refuses any reduction, even this one
            return bool(given.get("reduction") == "none")
        case "Shape":
            return bool(given.get("start")) or "end" in given
        case "Split":
            return "num_outputs" in given
        case "TopK":
            return not given.get("largest", 1)
        case "Trilu":
            return "upper" not in given
    return False


@repairs("local-function-unsupported", reach=Reach.MODEL)
def inline_functions(problem: Problem) -> Offer | None:
    """By onnx-tensorrt's changelog, functions are imported from 9.0."""
    if not problem.guessing and problem.nodes and all(_hides_missing_operator(node, problem) for node in problem.nodes):
        return None
    return Offer() if any("function" in node.bodies for node in problem.model.with_bodies) else None


def _hides_missing_operator(node: Node, problem: Problem) -> bool:
    """The model builds only because the parser skips this function, so `fix` would not keep its body."""
    if not (node.call and node.call.fits_operator and problem.target.imports(node.op)):
        return False
    return not all(inner.call or problem.target.imports(inner.op) for inner in node.bodies["function"].nodes)


@repairs("loop-unsupported")
def fill_loop_conditions(problem: Problem) -> list[Node]:
    """Measured on TensorRT-RTX 1.7."""
    return [node for node in problem.find("Loop") if node.input(0) and not node.input(1) and condition_readers(node)]


@repairs("ignored-by-parser", "unsupported-attribute")
def write_out_pads(problem: Problem) -> list[Node]:
    """Only where the parser works out other pads than ONNX does."""
    return [node for node in problem.find("ConvTranspose") if _has_other_pads(node)]


def _has_other_pads(node: Node) -> bool:
    totals = implied_padding(node)
    strides, extras = per_axis(node, "strides", 1, len(totals)), per_axis(node, "output_padding", 0, len(totals))
    # ONNX keeps output_padding below the stride.
    if not totals or any(more - total >= stride for total, stride, more in zip(totals, strides, extras, strict=True)):
        return False
    mode = node.attributes.get("auto_pad", "NOTSET")
    uneven = any(total < -1 or (total > 0 and total % 2) for total in totals)
    return mode != "VALID" and (mode != "NOTSET" or uneven or len(totals) == 1)


@repairs("unsupported-rank")
def widen_vectors(problem: Problem) -> list[Node]:
    """The layers behind these need two axes. Measured on TensorRT-RTX 1.7."""
    nodes = problem.find("ArgMax", "ArgMin", "Hardmax", "LogSoftmax", "Softmax")
    return [node for node in nodes if (data := node.input(0)) and data.rank == 1]


@repairs("scalar-gather-int8")
def widen_scalar_gather(problem: Problem) -> list[Node]:
    """From a report on a BERT that fails in INT8 calibration on TensorRT 7."""
    return [node for node in problem.find("Gather") if (index := node.input(1)) and index.rank == 0]
