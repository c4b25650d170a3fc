"""The tests that `tables/ignored.toml` names. Each says what a node asks for, if skipping that changes its result."""

import math
from typing import Any

from trtdoctor.facts.attributes import implied_padding, per_axis, takers
from trtdoctor.facts.model import Node, Origin, Shape


def _shape(node: Node) -> Shape:
    data = node.input(0)
    return (data and data.shape) or ()


def _values(node: Node, position: int) -> tuple[Any, ...] | None:
    tensor = node.input(position)
    return tensor.values if tensor else None


def _integers(values: object) -> list[int] | None:
    return list(values) if isinstance(values, tuple) and all(isinstance(each, int) for each in values) else None


def _axes(values: object, rank: int) -> list[int] | None:
    axes = _integers(values)
    return None if axes is None or not rank else [axis % rank for axis in axes]


def _spelt(node: Node, attribute: str, default: object) -> str | None:
    value = node.attributes.get(attribute, default)
    return None if value == default else f"{attribute}={list(value) if isinstance(value, tuple) else value}"


def reduce_axes(node: Node) -> str | None:
    given, shape = node.input(1), _shape(node)
    if given is None or given.volume == 0:
        return None
    axes = _axes(given.values, len(shape))
    if axes is None:
        return None if shape and given.volume == len(shape) else f"axes from {given.name}"
    others = [size for axis, size in enumerate(shape) if axis not in axes]
    harmless = all(size == 1 for size in others) if node.attributes.get("keepdims", 1) else not others
    return None if harmless else f"axes={list(given.values or ())}"


def reduce_noop(node: Node) -> str | None:
    given, data = node.input(1), node.input(0)
    if (given and given.volume != 0) or (data and data.volume == 1):
        return None
    return _spelt(node, "noop_with_empty_axes", 0)


def shape_slice(node: Node) -> str | None:
    data, result = node.input(0), node.output(0)
    if data and result and data.rank is not None and result.shape == (data.rank,):
        return None
    return ", ".join(filter(None, (_spelt(node, "start", 0), _spelt(node, "end", None)))) or None


def grid_sample_mode(node: Node) -> str | None:
    return _spelt(node, "mode", None) if node.attributes.get("mode") in ("linear", "cubic") else None


def resize_antialias(node: Node) -> str | None:
    if node.attributes.get("mode", "nearest") == "nearest":
        return None
    result, before, scales = node.output(0), _shape(node), _values(node, 2)
    after = (result and result.shape) or ()
    if scales:
        shrinks = any(not isinstance(scale, float) or scale < 1 for scale in scales)
    else:
        shrinks = not before or len(before) != len(after) or not all(map(_never_smaller, before, after))
    return _spelt(node, "antialias", 0) if shrinks else None


def _never_smaller(before: int | str | None, after: int | str | None) -> bool:
    if isinstance(before, int) and isinstance(after, int):
        return after >= before
    return before is not None and before == after


def resize_aspect_ratio(node: Node) -> str | None:
    sizes, result = node.input(3), node.output(0)
    # With sizes for fewer axes the build fails, and says so.
    if sizes is None or sizes.volume != len(_shape(node)) or (result and sizes.values and result.shape == sizes.values):
        return None
    return _spelt(node, "keep_aspect_ratio_policy", "stretch")


def resize_axes(node: Node) -> str | None:
    rank = len(_shape(node))
    axes = _axes(node.attributes.get("axes"), rank)
    return _spelt(node, "axes", None) if axes and len(axes) == rank and axes != sorted(axes) else None


def resize_asymmetric(node: Node) -> str | None:
    asymmetric = node.opset == 10 or node.attributes.get("coordinate_transformation_mode") == "asymmetric"
    linear = node.attributes.get("mode") == "linear"
    return "mode=linear, with asymmetric coordinates" if linear and asymmetric and not node.input(3) else None


def scatter_reduction(node: Node) -> str | None:
    return _spelt(node, "reduction", "none")


def split_uneven(node: Node) -> str | None:
    shape, axis = _shape(node), node.attributes.get("axis", 0)
    size = shape[axis % len(shape)] if shape and isinstance(axis, int) else None
    if "num_outputs" in node.attributes and node.outputs and isinstance(size, int) and size % len(node.outputs):
        return f"{size} elements into {len(node.outputs)} parts"
    return None


def split_sizes(node: Node) -> str | None:
    sizes = _values(node, 1)
    return f"split={list(sizes)}" if sizes and len(set(sizes)) > 1 else None


def softmax_axis(node: Node) -> str | None:
    shape, axis = _shape(node), node.attributes.get("axis")
    if (node.opset or 0) < 13 or not shape:
        return None
    merged = shape[axis % len(shape) + 1 :] if isinstance(axis, int) else shape[1:-1]
    return f"axis={-1 if axis is None else axis}" if any(size != 1 for size in merged) else None


def topk_smallest(node: Node) -> str | None:
    return _spelt(node, "largest", 1)


def last_index(node: Node) -> str | None:
    return _spelt(node, "select_last_index", 0)


def negative_indices(node: Node) -> str | None:
    data = node.input(0)
    # Shapes are worked out by the builder itself, and no kernel reads them.
    if data is None or data.origin is Origin.SHAPE:
        return None
    lowest = min(_integers(_values(node, 1)) or [0])
    return f"index {lowest}" if lowest < 0 else None


def reshape_allowzero(node: Node) -> str | None:
    shape = _shape(node)
    copied = [shape[axis : axis + 1] for axis, size in enumerate(_values(node, 1) or ()) if size == 0]
    return _spelt(node, "allowzero", 0) if any(size != (0,) for size in copied) else None


def pad_axes(node: Node) -> str | None:
    rank = len(_shape(node))
    axes = _axes(_values(node, 3), rank)
    return f"axes={axes}" if axes and axes != list(range(rank - len(axes), rank)) else None


def pool_ceil_mode(node: Node) -> str | None:
    sizes, kernel = _integers(_shape(node)[2:]), _integers(node.attributes.get("kernel_shape"))
    strides = _integers(node.attributes.get("strides")) or [1]
    if max(strides) <= 1:
        return None
    if sizes and kernel and min(strides) > 0:
        pads = _integers(node.attributes.get("pads")) or [0] * 2 * len(sizes)
        axes = zip(sizes, kernel, strides, pads, pads[len(sizes) :], strict=False)
        if not any((size + before + after - window) % stride for size, window, stride, before, after in axes):
            return None
    return _spelt(node, "ceil_mode", 0)


def pool_dilations(node: Node) -> str | None:
    return _spelt(node, "dilations", None) if max(_integers(node.attributes.get("dilations")) or [1]) > 1 else None


def batch_first(node: Node) -> str | None:
    return _spelt(node, "layout", 0)


def sequence_lengths(node: Node) -> str | None:
    lengths = node.input(4)
    if lengths is None or lengths.origin is Origin.SHAPE or set(lengths.values or ()) == set(_shape(node)[:1]):
        return None
    return f"sequence_lens from {lengths.name}"


def upper_left_out(node: Node) -> str | None:
    return None if "upper" in node.attributes else "upper is left out, which means 1"


def sampling_ratio_left_out(node: Node) -> str | None:
    return None if "sampling_ratio" in node.attributes else "sampling_ratio is left out, which means adaptive"


def channels_first_blocks(node: Node) -> str | None:
    return None if _shape(node)[1:2] == (1,) else _spelt(node, "mode", "DCR")


def scale_axis_left_out(node: Node) -> str | None:
    """Where the first two axes differ in size, the parser refuses the node instead."""
    scales, shape = node.input(1), _shape(node)
    per_axis = scales is not None and scales.rank == 1 and (scales.volume or 0) > 1
    fits = per_axis and len(shape) > 1 and shape[0] == shape[1]
    return "axis is left out, which means 1" if fits and "axis" not in node.attributes else None


def window_in_padding(node: Node) -> str | None:
    sizes, kernel = _integers(_shape(node)[2:]), _integers(node.attributes.get("kernel_shape"))
    strides = _integers(node.attributes.get("strides"))
    if not (sizes and kernel and strides and min(strides) > 0):
        return None
    pads = _integers(node.attributes.get("pads")) or [0] * 2 * len(sizes)
    axes = zip(sizes, kernel, strides, pads, pads[len(sizes) :], strict=False)
    late = (
        -((window - size - before - after) // stride) * stride >= size + before
        for size, window, stride, before, after in axes
    )
    return _spelt(node, "ceil_mode", 0) if any(late) else None


def scans_without_count(node: Node) -> str | None:
    endless = node.input(0) is None or max(_integers(_values(node, 0)) or [0]) >= 2**31 - 1
    return "no trip count" if endless and any(node.outputs[max(len(node.inputs) - 2, 0) :]) else None


def key_lengths(node: Node) -> str | None:
    return f"nonpad_kv_seqlen from {lengths.name}" if (lengths := node.input(6)) else None


def sixteen_bit_floats(node: Node) -> str | None:
    data = node.input(0)
    return f"{data.name} is {data.dtype}" if data and data.dtype in ("float16", "bfloat16") else None


def shorter_last_block(node: Node) -> str | None:
    """Where the scales do not divide the axis, the parser refuses the node instead."""
    scales, shape = node.input(1), _shape(node)
    axis, block = node.attributes.get("axis", 1), node.attributes.get("block_size")
    if not (scales and scales.shape and isinstance(axis, int) and block) or not 1 < len(shape) == scales.rank:
        return None
    size, count = shape[axis % len(shape)], scales.shape[axis % len(shape)]
    even = isinstance(size, int) and isinstance(count, int) and 1 < count < size and size % count == 0
    return f"block_size={block} for {size} elements" if even and size != count * block else None


def output_shape_with_same_pads(node: Node) -> str | None:
    sizes, asked = _integers(_shape(node)[2:]), _integers(node.attributes.get("output_shape"))
    if not (sizes and asked and str(node.attributes.get("auto_pad")).startswith("SAME")):
        return None
    strides = _integers(node.attributes.get("strides")) or [1] * len(sizes)
    made = [size * stride for size, stride in zip(sizes, strides, strict=False)]
    return None if asked[-len(sizes) :] == made else _spelt(node, "output_shape", None)


def output_padding_with_valid_pads(node: Node) -> str | None:
    padded = any(_integers(node.attributes.get("output_padding")) or ())
    return _spelt(node, "output_padding", None) if padded and node.attributes.get("auto_pad") == "VALID" else None


def _has_explicit_pads(node: Node) -> bool:
    return bool(node.attributes.get("auto_pad", "NOTSET") == "NOTSET")


def odd_padding_from_output_shape(node: Node) -> str | None:
    """Before opset 11, ONNX described the split as the parser makes it. Over one axis, the node is refused."""
    totals = implied_padding(node)
    odd = len(totals) > 1 and any(total > 0 and total % 2 for total in totals)
    return _spelt(node, "output_shape", None) if odd and _has_explicit_pads(node) and (node.opset or 0) >= 11 else None


def computed_bias_in_border(node: Node) -> str | None:
    """Exporters share biases of zeros through Identity, and those do no harm."""
    bias, axes = node.input(2), max(len(_shape(node)) - 2, 0)
    if bias is None or bias.origin <= Origin.CONSTANT or not (bias.origin is Origin.RUNTIME or any(bias.values or ())):
        return None
    ends = per_axis(node, "pads", 0, axes)
    if "output_shape" in node.attributes:
        ends = [total - int(total / 2) for total in implied_padding(node)]
    border = any(more > end for more, end in zip(per_axis(node, "output_padding", 0, axes), ends, strict=False))
    return f"the bias {bias.name} is computed" if border and _has_explicit_pads(node) else None


def unsigned_zero_point(node: Node) -> str | None:
    """Any other value than 0 is refused."""
    point = node.input(2)
    zeros = point and point.dtype == "uint8" and point.values and set(point.values) == {0}
    return f"{point.name} is a uint8 0" if point and zeros else None


def type_left_out(node: Node) -> str | None:
    return None if len(node.inputs) > 2 or node.attributes.get("output_dtype") else "the zero point is left out"


def odd_norm(node: Node) -> str | None:
    power = node.attributes.get("p")
    return f"p={power}" if isinstance(power, int) and power % 2 else None


def noop_without_axes(node: Node) -> str | None:
    axes = node.input(1)
    return None if axes and axes.volume != 0 else _spelt(node, "noop_with_empty_axes", 0)


def int8_bounds(node: Node) -> str | None:
    """With a computed or blank bound, the parser refuses the node instead."""
    data, bounds = node.input(0), node.inputs[1:]
    constant = bounds and all(bound and bound.origin <= Origin.CONSTANT for bound in bounds)
    return f"{data.name} is int8" if data and data.dtype == "int8" and constant else None


def softplus_activation(node: Node) -> str | None:
    names = node.attributes.get("activations")
    return _spelt(node, "activations", None) if isinstance(names, tuple) and "Softplus" in names else None


def alpha_for_later_activation(node: Node) -> str | None:
    """ONNX lists a value for each activation that takes one, and the parser one for every activation."""
    for name in ("activation_alpha", "activation_beta"):
        values, defaults = node.attributes.get(name), takers(node, name)
        lone = (
            isinstance(values, tuple) and len(values) == 1 and isinstance(values[0], float) and defaults.keys() == {1}
        )
        if lone and values and not math.isclose(values[0], defaults[1], rel_tol=1e-6):
            return _spelt(node, name, None)
    return None
