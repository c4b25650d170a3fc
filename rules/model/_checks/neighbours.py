"""Checks that look beyond the node: at what makes its inputs, or at which sizes are surely dynamic."""

from trtdoctor.facts.model import Model, Node, Origin

from .._tensors import Found, any_dynamic, behind, comes_from, elements, has_origin
from .nodes import slice_lengths


def _computed(node: Node, position: int, through: tuple[str, ...], model: Model) -> str:
    """`through` are the operators that the parser looks through to find weights."""
    tensor = node.input(position)
    return comes_from(tensor, model) if tensor and has_origin(behind(tensor, through, model), "computed", model) else ""


def computed_kernel(node: Node, model: Model) -> str:
    return _computed(node, 1, ("Transpose", "QuantizeLinear", "DequantizeLinear"), model)


def axes_beyond_casts(node: Node, model: Model) -> str:
    return _computed(node, 1, ("Identity", "Cast"), model)


def shifted_zero_point(node: Node, model: Model) -> Found | None:
    if (point := node.input(2)) is None:
        return None
    shift = next(filter(None, elements(behind(point, ("Identity",), model))), None)
    return Found(shift, f"{point.name} holds {shift}") if shift else None


def reads_boundary(node: Node, model: Model) -> bool:
    return node.input(0) in (*model.graph.inputs, *model.graph.outputs)


def dynamic_beside_axes(node: Node, model: Model) -> bool:
    data, axes = node.input(0), node.attributes.get("axes")
    if data is None or not data.shape or not axes or not isinstance(axes, tuple):
        return False
    others = (size for axis, size in enumerate(data.shape) if axis not in axes and axis - len(data.shape) not in axes)
    return any_dynamic(others, model)


def dynamic_axes(node: Node, model: Model) -> int:
    data = node.input(0)
    return sum(any_dynamic([size], model) for size in (data and data.shape) or ())


def scalar_data(node: Node, model: Model) -> bool:
    """The parser gives an axis to the scalar that a QuantizeLinear makes."""
    data = node.input(0)
    maker = model.producers.get(data) if data else None
    return data is not None and data.rank == 0 and not (maker and maker.op == "QuantizeLinear")


def scales_per_axis(node: Node, model: Model, default_axis: int = 0) -> str:
    data, scales, axis = node.input(0), node.input(1), node.attributes.get("axis", default_axis)
    if not (data and data.shape and scales and scales.rank == 1 and isinstance(axis, int)):
        return ""
    if scales.volume in (None, 1):
        return ""
    if not -len(data.shape) <= axis < len(data.shape):
        return f"{scales.volume} for an axis that a vector lacks" if axis == default_axis else ""
    size = data.shape[axis]
    if any_dynamic([size], model):
        return f"{scales.volume} for a dynamic size"
    return f"{scales.volume} for {size}" if isinstance(size, int) and size != scales.volume else ""


def scales_per_onnx_axis(node: Node, model: Model) -> str:
    """The attribute and its default came with opset 13. Before that, the parser still takes axis 0."""
    return scales_per_axis(node, model, 1 if (node.opset or 0) >= 13 else 0)


def _slices_by_constants(node: Node, model: Model) -> bool:
    """From 9.0 the parser has a path of its own for INT32 constants on static data."""
    starts = node.input(1)
    constant = all(tensor and tensor.origin <= Origin.CONSTANT for tensor in node.inputs[1:])
    return bool(starts and starts.dtype == "int32" and constant and not dynamic_axes(node, model))


def fewer_constant_starts(node: Node, model: Model) -> str:
    return slice_lengths(node) if len(node.inputs) == 3 and _slices_by_constants(node, model) else ""


def other_slice_lengths(node: Node, model: Model) -> str:
    return "" if fewer_constant_starts(node, model) else slice_lengths(node)
