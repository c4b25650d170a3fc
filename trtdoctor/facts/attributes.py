"""What a node's attributes and inputs imply by ONNX's definitions, where rules and repairs both need to know."""

from collections.abc import Mapping

from trtdoctor.facts.model import Node, Origin

RECURRENT = ("GRU", "LSTM", "RNN")

# The recurrent activations that have such a parameter, and its default.
_PARAMETERS: Mapping[str, Mapping[str, float]] = {
    "activation_alpha": {"Elu": 1, "HardSigmoid": 0.2, "LeakyRelu": 0.01, "ScaledTanh": 1, "ThresholdedRelu": 1},
    "activation_beta": {"HardSigmoid": 0.5, "ScaledTanh": 1},
}


def takers(node: Node, attribute: str) -> dict[int, float]:
    """The positions of the activations that each take the next value of that list, and their defaults."""
    names, defaults = node.attributes.get("activations"), _PARAMETERS[attribute]
    return {at: defaults[name] for at, name in enumerate(names if isinstance(names, tuple) else ()) if name in defaults}


def per_axis(node: Node, attribute: str, default: int, count: int) -> list[int]:
    """The last `count` integers of a list, which has that many defaults if it is missing or malformed."""
    value = node.attributes.get(attribute)
    sound = isinstance(value, tuple) and len(value) >= count and all(isinstance(each, int) for each in value)
    return list(value[len(value) - count :]) if sound and value else [default] * count


def implied_padding(node: Node) -> list[int]:
    """What a ConvTranspose crops from each spatial axis to reach its `output_shape`; empty where that is not known."""
    data, weights = node.input(0), node.input(1)
    shapes = (each.shape[2:] if each and each.shape else () for each in (data, weights))
    sizes, kernel = ([size if isinstance(size, int) else 0 for size in shape] for shape in shapes)
    asked = per_axis(node, "output_shape", 0, len(sizes))
    if len(sizes) != len(kernel) or not all((*sizes, *kernel, *asked)):
        return []
    defaults = (("strides", 1), ("dilations", 1), ("output_padding", 0))
    axes = zip(sizes, kernel, asked, *(per_axis(node, *each, len(sizes)) for each in defaults), strict=True)
    return [stride * (size - 1) + (k - 1) * gap + 1 + more - out for size, k, out, stride, gap, more in axes]


def has_computed_weights(node: Node) -> bool:
    """The bias counts too."""
    return any(tensor and tensor.origin > Origin.CONSTANT for tensor in node.inputs[1:])


def condition_readers(loop: Node) -> tuple[Node, ...]:
    """The nodes of a Loop's body, at any depth, that read its condition."""
    body = loop.bodies.get("body")
    if body is None or len(body.inputs) < 2:
        return ()
    return tuple(node for graph in body.walk() for node in graph.nodes if body.inputs[1] in node.inputs)
