"""Checks that need only the node."""

import math
from typing import Any

from trtdoctor.common.text import dimensions, listed
from trtdoctor.facts.attributes import condition_readers, has_computed_weights, implied_padding, takers
from trtdoctor.facts.model import Node, Origin, Tensor

from .._tensors import Found


def _size(tensor: Tensor | None, axis: object) -> int | None:
    if (
        tensor is None
        or not tensor.shape
        or not isinstance(axis, int)
        or not -len(tensor.shape) <= axis < len(tensor.shape)
    ):
        return None
    size = tensor.shape[axis]
    return size if isinstance(size, int) else None


def _volume(tensor: Tensor | None) -> int | None:
    return tensor.volume if tensor else None


def _rank(tensor: Tensor | None) -> int | None:
    return tensor.rank if tensor else None


def _list(node: Node, attribute: str, position: int | None = None) -> tuple[Any, ...]:
    """A list that is an attribute in early opsets and a constant input in later ones."""
    tensor = None if position is None else node.input(position)
    value = tensor.values if tensor and tensor.origin <= Origin.CONSTANT else node.attributes.get(attribute)
    return value if isinstance(value, tuple) else ()


def _differ(*sizes: int | None) -> bool:
    return None not in sizes and len(set(sizes)) > 1


def _operand_types(node: Node) -> list[str]:
    """As TensorRT holds them: it narrows float64, and widens uint8 constants."""
    operands = node.inputs[1:] if node.op == "Where" else node.inputs
    types = (tensor.dtype for tensor in operands if tensor and tensor.dtype not in (None, "uint8"))
    return sorted({"float32" if dtype == "float64" else str(dtype) for dtype in types})


def float_meets_integer(node: Node) -> str:
    types = _operand_types(node)
    mixed = any("float" in dtype for dtype in types) and not {"int32", "int64"}.isdisjoint(types)
    return listed(types) if mixed else ""


def mixed_types(node: Node) -> str:
    types = _operand_types(node)
    return listed(types) if len(types) > 1 and not float_meets_integer(node) else ""


def broadcasts(node: Node) -> bool:
    return _differ(*(tensor.rank for tensor in node.inputs if tensor))


def computed_bounds(node: Node) -> bool:
    """The parser counts a blank bound as computed."""
    return any(tensor is None or tensor.origin > Origin.CONSTANT for tensor in node.inputs[1:])


def input_count(node: Node) -> int:
    return len(node.inputs)


def output_count(node: Node) -> int:
    return len(node.outputs)


def data_rank(node: Node) -> int | None:
    return _rank(node.input(0))


def empty_axes(node: Node) -> bool:
    return _size(node.input(1), 0) == 0


def vector_by_batch(node: Node) -> str:
    vector, matrices = node.input(0), node.input(1)
    if not matrices or _rank(vector) not in (0, 1) or (matrices.rank or 0) < 3 or (_size(matrices, 0) or 0) < 2:
        return ""
    return f"{matrices.name} is {dimensions(matrices.shape)}"


def complex_signal(node: Node) -> bool:
    return (_size(node.input(0), 2) or 0) > 1


def einsum_capitals(node: Node) -> str:
    equation = str(node.attributes.get("equation", ""))
    return f"equation={equation}" if equation != equation.lower() else ""


def einsum_ellipsis(node: Node) -> str:
    equation = str(node.attributes.get("equation"))
    return f"equation={equation}" if "..." in equation else ""


def einsum_diagonal(node: Node) -> bool:
    terms = str(node.attributes.get("equation")).partition("->")[0].replace(".", "").replace(" ", "").split(",")
    return any(len(set(term)) < len(term) for term in terms)


def axes_from_end(node: Node) -> int:
    if node.op == "Hardmax" and (node.opset or 0) < 13:  # it is flattened to two axes first
        return 0
    axis, rank = node.attributes.get("axis", -1 if node.op in ("Hardmax", "TopK") else 0), _rank(node.input(0))
    return (rank - axis if axis >= 0 else -axis) if rank and isinstance(axis, int) else 0


def computed_weights(node: Node) -> bool:
    return has_computed_weights(node)


def kernel_of_one_axis(node: Node) -> bool:
    """The parser takes the weights' last two axes for the kernel, which is right by chance where both are 1."""
    kernel = node.input(1)
    return _rank(kernel) == 3 and any((_size(kernel, axis) or 1) > 1 for axis in (1, 2))


def output_shape_surplus(node: Node) -> int:
    return -min([0, *implied_padding(node)]) if node.attributes.get("auto_pad", "NOTSET") == "NOTSET" else 0


def kernel_exceeds_input(node: Node) -> str:
    data, kernel, pads = node.input(0), node.input(1), _list(node, "pads")
    if data is None or kernel is None or str(node.attributes.get("auto_pad")).startswith("SAME"):
        return ""
    for axis in range(2, data.rank or 0):
        size, window = _size(data, axis), _size(kernel, axis)
        if size and window and size + sum(pads[axis - 2 :: max(len(pads) // 2, 1)]) < window:
            return f"a kernel of {dimensions(kernel.shape)} into an input of {dimensions(data.shape)}"
    return ""


def window_volume(node: Node) -> int:
    return math.prod(size for size in _list(node, "kernel_shape") if isinstance(size, int))


def window_rank(node: Node) -> int:
    return len(_list(node, "kernel_shape"))


def window_lacks_batch(node: Node) -> str:
    rank, window = _rank(node.input(0)), window_rank(node)
    return f"{window}D window over a tensor of rank {rank}" if window and rank and rank < window + 2 else ""


def uneven_pads(node: Node) -> bool:
    pads = _list(node, "pads")
    return pads[: len(pads) // 2] != pads[len(pads) // 2 :]


def padded_axes(node: Node) -> int:
    pads = _list(node, "pads", 1)
    return sum(bool(before or after) for before, after in zip(pads, pads[len(pads) // 2 :], strict=False))


def scale_per_channel(node: Node) -> bool:
    return _differ(_volume(node.input(1)), node.attributes.get("num_groups"))


def resized_axes(node: Node) -> int:
    """Counted from the last axis to the first that constant scales change."""
    scales = _list(node, "scales", 2 if node.op == "Resize" and (node.opset or 0) > 10 else 1)
    if node.input(3) or "axes" in node.attributes:
        return 0
    return next((len(scales) - axis for axis, scale in enumerate(scales) if scale != 1), 0)


def partial_axes(node: Node) -> bool:
    rank = _rank(node.input(0))
    return rank is not None and _list(node, "axes") != tuple(range(rank))


def sizes_for_some_axes(node: Node) -> bool:
    return _differ(len(_list(node, "axes")), _rank(node.input(0)))


def more_indices_than_data(node: Node) -> bool:
    pairs = ((_size(node.input(0), axis), _size(node.input(1), axis)) for axis in range(_rank(node.input(0)) or 0))
    return any(data is not None and indices is not None and indices > data for data, indices in pairs)


def slice_lengths(node: Node) -> str:
    axes = _volume(node.input(3)) if node.input(3) else _rank(node.input(0))
    starts, ends = _volume(node.input(1)), _volume(node.input(2))
    return f"{starts} and {ends} for {axes}" if _differ(axes, starts, ends) else ""


def split_overruns(node: Node) -> str:
    size, parts = _size(node.input(0), node.attributes.get("axis", 0)), len(node.outputs)
    if size is None or not parts or node.input(1) or "split" in node.attributes:
        return ""
    return f"{size} elements into {parts} parts" if math.ceil(size / parts) * (parts - 1) > size else ""


def squeezes_wide_axis(node: Node) -> str:
    sizes = (_size(node.input(0), axis) for axis in _list(node, "axes", 1))
    return next((f"an axis of size {size}" for size in sizes if size and size > 1), "")


def top_k(node: Node) -> int | None:
    given = node.input(1)
    k = given.values[0] if given and given.values else node.attributes.get("k")
    return k if isinstance(k, int) else None


def k_beyond_axis(node: Node) -> str:
    k, size = top_k(node), _size(node.input(0), node.attributes.get("axis", -1))
    return f"the top {k} of {size} elements" if k and size is not None and k > size else ""


def carried_shape_changes(node: Node) -> str:
    results = node.bodies["body"].outputs[1:] if "body" in node.bodies else ()
    for first, later in zip(node.inputs[2:], results, strict=False):
        sizes = (_differ(_size(first, axis), _size(later, axis)) for axis in range(later.rank or 0))
        if first and (_differ(first.rank, later.rank) or any(sizes)):
            return f"from {dimensions(first.shape)} to {dimensions(later.shape)}"
    return ""


def appends_to_carried(node: Node) -> str:
    """Growth that dynamic sizes hide from `carried_shape_changes`."""
    body = node.bodies.get("body")
    if body is None or carried_shape_changes(node):
        return ""
    makers = {tensor: inner for inner in body.nodes for tensor in inner.outputs if tensor}
    for carried, result in zip(body.inputs[2:], body.outputs[1:], strict=False):
        maker = makers.get(result)
        if maker and maker.op == "Identity" and (earlier := maker.input(0)):
            maker = makers.get(earlier)
        if maker and maker.op == "Concat" and carried in maker.inputs:
            parts = [part for part in maker.inputs if part is carried or _size(part, maker.attributes.get("axis")) != 0]
            if len(parts) > 1:
                return carried.name
    return ""


def reads_iteration_number(node: Node) -> bool:
    body = node.bodies.get("body")
    return bool(body and body.inputs and any(body.inputs[0] in inner.inputs for inner in body.nodes))


def reads_condition(node: Node) -> Found | None:
    if not (readers := condition_readers(node)):
        return None
    return Found(detail=f"{readers[0].label} reads {node.bodies['body'].inputs[1].name}", inner=readers)


def stacks_without_count(node: Node) -> bool:
    """The parser takes a constant count of the largest INT32, or more, for none."""
    endless = node.input(0) is None or any(count >= 2**31 - 1 for count in _list(node, "", 0) if isinstance(count, int))
    return endless and len(node.outputs) > max(len(node.inputs) - 2, 0)


def scans_without_state(node: Node) -> bool:
    return node.attributes.get("num_scan_inputs") == len(node.inputs)


def negative_scan_axis(node: Node) -> str:
    axes = ((name, axis) for name in ("scan_input_axes", "scan_output_axes") for axis in _list(node, name))
    return next((f"{axis} in {name}" for name, axis in axes if isinstance(axis, int) and axis < 0), "")


def sized_by_data_inside(node: Node) -> str:
    inner = (each for body in node.bodies.values() for graph in body.walk() for each in graph.nodes)
    return listed(each.op for each in inner if each.op in ("NonZero", "NonMaxSuppression"))


def directions_differ(node: Node) -> bool:
    lists = [_list(node, "activations")]
    lists += [
        each
        for name in ("activation_alpha", "activation_beta")
        if len(each := _list(node, name)) == len(takers(node, name))
    ]
    differ = any(each[: len(each) // 2] != each[len(each) // 2 :] for each in lists)
    return node.attributes.get("direction") == "bidirectional" and differ


def _state_differs(node: Node, axis: int, size: object) -> str:
    states = (state for state in node.inputs[5:7] if state and state.rank == 3)
    wrong = (found for state in states if isinstance(size, int) and _differ(found := _size(state, axis), size))
    return next((f"{found} for {size}" for found in wrong), "")


def state_width(node: Node) -> str:
    return _state_differs(node, 2, node.attributes.get("hidden_size"))


def state_batch(node: Node) -> str:
    """A batch of one is broadcast to the states, but not the other way round."""
    batch = _size(node.input(0), 1) if _rank(node.input(0)) == 3 and not node.attributes.get("layout") else None
    return "" if batch == 1 else _state_differs(node, 1, batch)


def feature_count(node: Node) -> str:
    """GRU reads only as many columns of its weights as the input has."""
    given, expected = _size(node.input(0), 2), _size(node.input(1), 2)
    if given is None or expected is None or given == expected or (node.op == "GRU" and given < expected):
        return ""
    return f"{given} features with weights for {expected}"


def key_and_value_differ(node: Node) -> bool:
    return (_rank(node.input(1)) or 0) > 2 and _differ(_size(node.input(1), -1), _size(node.input(2), -1))


def head_size(node: Node) -> int | None:
    width, heads = _size(node.input(0), -1), node.attributes.get("q_num_heads")
    if _rank(node.input(0)) == 3:
        return width // heads if width and isinstance(heads, int) and heads else None
    return width


def plain_3d_attention(node: Node) -> bool:
    grouped = node.attributes.get("q_num_heads") != node.attributes.get("kv_num_heads")
    constant = any(tensor and tensor.origin < Origin.RUNTIME for tensor in node.inputs[:3])
    return _rank(node.input(0)) == 3 and not (grouped or constant or node.input(3) or node.attributes.get("is_causal"))


def needs_fused_kernel(node: Node) -> bool:
    """One step of decoding has a kernel of its own, and the plainest form has its own rows in the table."""
    decodes = node.input(6) and _size(node.input(0), -2) == 1
    return _rank(node.input(0)) in (3, 4) and not (node.domain or decodes or plain_3d_attention(node))


def rotary_cache_width(node: Node) -> str:
    rotated, width = node.attributes.get("rotary_embedding_dim"), _size(node.input(1), -1)
    wrong = not node.domain and isinstance(rotated, int) and rotated and _differ(rotated // 2, width)
    return f"{width} for {rotated}" if wrong else ""


def rotary_cache_batch(node: Node) -> int | None:
    """Without position ids, the caches have a row for each token of each sample."""
    return None if node.domain or node.input(3) or _rank(node.input(1)) != 3 else _size(node.input(1), 0)


def rotary_cache_differs(node: Node) -> str:
    data, cache = node.input(0), node.input(1)
    if data is None or cache is None or rotary_cache_batch(node) is None:
        return ""
    wrong = _differ(_size(data, 0), _size(cache, 0)) or _differ(_size(data, -2), _size(cache, 1))
    return f"{dimensions(cache.shape)} for {dimensions(data.shape)}" if wrong else ""


def zero_point_size(node: Node) -> str:
    scales, points = _volume(node.input(1)), _volume(node.input(2))
    zero_point = node.input(2)
    integer = zero_point and zero_point.dtype in ("int8", "uint8")
    return f"{points} for {scales}" if integer and _differ(scales, points) else ""


def _blocks(node: Node) -> list[tuple[int, int]]:
    """Each axis as its elements and its scales, where the scales are by blocks and both shapes are static."""
    data, scales = node.input(0), node.input(1)
    if not (data and scales and data.volume and (scales.volume or 0) > 1) or data.rank != scales.rank or data.rank == 1:
        return []
    return [(_size(data, axis) or 1, _size(scales, axis) or 1) for axis in range(data.rank or 0)]


def blocks_not_on_one_axis(node: Node) -> str:
    blocks = _blocks(node)
    blocked = sum(size // scales != 1 for size, scales in blocks)
    return f"them along {blocked}" if blocks and blocked != 1 else ""


def partial_block(node: Node) -> str:
    uneven = (f"{size} elements for {scales} scales" for size, scales in _blocks(node) if size % scales)
    return "" if blocks_not_on_one_axis(node) else next(uneven, "")


def odd_4_bit_volume(node: Node) -> int:
    tensor = node.input(0) if node.op == "DequantizeLinear" else node.output(0)
    volume = tensor.volume if tensor and tensor.dtype in ("int4", "float4e2m1") else None
    return volume if volume and volume % 2 else 0


def odd_4_bit_row(node: Node) -> int:
    tensor = node.input(0) if node.op == "DequantizeLinear" else node.output(0)
    length = _size(tensor, -1) if tensor and tensor.dtype == "int4" else None
    return length if length and length % 2 and not odd_4_bit_volume(node) else 0
