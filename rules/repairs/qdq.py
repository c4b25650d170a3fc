"""Puts Q/DQ nodes into the form that TensorRT reads. Measured on TensorRT-RTX 1.7."""

from trtdoctor.facts.model import Node
from trtdoctor.facts.repair import Problem, repairs

from ._values import extremes, is_constant


@repairs("qdq-int32-bias", last_resort=True)
def dequantize_biases(problem: Problem) -> list[Node]:
    return [
        node
        for node in problem.find("DequantizeLinear")
        if (bias := node.input(0)) and bias.dtype == "int32" and all(map(is_constant, filter(None, node.inputs)))
    ]


@repairs("qdq-unsupported")
def widen_scalar_qdq(problem: Problem) -> list[Node]:
    nodes = problem.find("QuantizeLinear", "DequantizeLinear")
    nodes += [user for node in nodes for user in problem.model.users(node) if user.op == "DequantizeLinear"]
    return [node for node in dict.fromkeys(nodes) if _is_bare_scalar(node)]


def _is_bare_scalar(node: Node) -> bool:
    data = node.input(0)
    stored = node.op == "DequantizeLinear" and is_constant(data)
    other_axis = (node.opset or 0) >= 13 and node.attributes.get("axis") != 0
    return data is not None and data.rank == 0 and (stored or other_axis)


@repairs("qdq-asymmetric", "qdq-uint8", "uint8-unsupported")
def centre_zero_points(problem: Problem) -> list[Node]:
    """A QuantizeLinear and its readers change together, so this takes every such group in the model."""
    model = problem.model
    nodes = [node for node in model.find("DequantizeLinear") if _is_centred(node) and is_constant(node.input(0))]
    for node in filter(_is_centred, model.find("QuantizeLinear")):
        if node.output(0) not in model.graph.outputs and all(map(_is_centred, model.users(node))):
            nodes += [node, *model.users(node)]
    return [] if set(nodes).isdisjoint(problem.nodes) else nodes


def _is_centred(node: Node) -> bool:
    zero = node.input(2) if node.op in ("QuantizeLinear", "DequantizeLinear") else None
    return zero is not None and zero.dtype == "uint8" and extremes(zero) == (128, 128)
