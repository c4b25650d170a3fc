"""Models that ONNX Runtime quantized. The operators are those of its ContribOperators.md."""

from trtdoctor.facts.model import Node, Tensor
from trtdoctor.facts.repair import Problem, Reach, repairs
from trtdoctor.tables.calibrating import feature
from trtdoctor.tables.results import trait

from ._values import extremes, is_constant

_PLAIN = (
    "Add",
    "AveragePool",
    "Concat",
    "GlobalAveragePool",
    "LeakyRelu",
    "Mul",
    "ReduceMean",
    "Sigmoid",
    "Softmax",
    "Where",
)
_STATIC = ("QGemm", "QLinearConv", "QLinearMatMul", *(f"QLinear{op}" for op in _PLAIN))
_DYNAMIC = (
    "ConvInteger", "DynamicQuantizeLSTM", "DynamicQuantizeLinear", "DynamicQuantizeMatMul", "MatMulInteger",
    "MatMulIntegerToFloat",
)  # fmt: skip
_PAIRS = ("DequantizeLinear", "QuantizeLinear")


@repairs("quantized-operator", reach=Reach.OPERATOR)
def quantized_to_qdq(problem: Problem) -> list[Node]:
    """Only symmetric INT8, which is what TensorRT's Q/DQ nodes take."""
    model = problem.model
    nodes = list(filter(_is_known_form, model.find(*_STATIC)))
    zeros = [each for node in (*nodes, *model.find(*_PAIRS)) for each in _zero_points(node)]
    symmetric = all(each and each.dtype in ("int8", "int32") and extremes(each) == (0, 0) for each in zeros)
    readable = problem.target.matches(*feature("per_channel_qdq")) and (model.opset or 0) >= 13
    builds = not problem.target.matches(*trait("int8-activations-lack-kernels").span)
    return nodes if symmetric and readable and builds and not model.find(*_DYNAMIC) else []


@repairs("quantized-operator", "qdq-asymmetric", "qdq-uint8", reach=Reach.MODEL)
def quantized_to_float(problem: Problem) -> list[Node]:
    """All of them, since they hand their integers to each other."""
    model = problem.model
    nodes = [node for node in model.find(*_STATIC, *_DYNAMIC, "MatMulNBits", *_PAIRS) if _is_known_form(node)]
    return nodes if (model.opset or 0) >= 11 and not set(nodes).isdisjoint(problem.nodes) else []


def _is_known_form(node: Node) -> bool:
    if node.op == "MatMulNBits":
        return node.attributes.get("bits", 4) in (2, 4, 8) and all(map(is_constant, filter(None, node.inputs[1:5])))
    if node.op in _PAIRS:
        stored = node.input(0) if node.op == "DequantizeLinear" else node.output(0)
        return stored is not None and "float" not in (stored.dtype or "")
    return not node.attributes.get("channels_last")


def _zero_points(node: Node) -> list[Tensor | None]:
    if node.op in _PAIRS:
        return [node.input(2)] if node.input(2) or node.op == "QuantizeLinear" else []
    return [
        each
        for each in node.inputs
        if each and each.dtype in ("int8", "uint8") and is_constant(each) and (each.rank or 0) < 2
    ]
