"""The types of one node's outputs: ONNX's own inference, then what it leaves open about dynamic shapes."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache

import onnx
from msgspec.structs import replace
from onnx import NodeProto, TensorProto, helper

from trtdoctor.facts.model import SHAPE_CONFLICT, Shape, Tensor
from trtdoctor.readers.model.folding import is_number
from trtdoctor.readers.model.types import DATA_TYPES, UNKNOWN, Type, dtype_name, merge, read_type, text, type_proto

Inferred = tuple[tuple[Type, ...], str | None]
"""The type of each output, and ONNX's objection to the node."""

_MOST_RANK = 64
_READABLE = ("int32", "int64", "float32", "float64", "bool")
_KEEP_RANK = ("Slice", "Pad", "Tile", "Resize", "Upsample", "TopK", "Split")


@cache
def _schema(op: str, opset: int, domain: str) -> onnx.defs.OpSchema | None:
    try:
        return onnx.defs.get_schema(op, opset, domain)
    except (onnx.defs.SchemaError, TypeError):
        return None


@cache
def is_standard(op: str, domain: str) -> bool:
    return _schema(op, onnx.defs.onnx_opset_version(), domain) is not None


@cache
def fewest_inputs(op: str) -> int:
    """Of ONNX's operator of that name, in any opset; 0 if there is none."""
    schemas = (_schema(op, opset, "") for opset in range(1, onnx.defs.onnx_opset_version() + 1))
    return min((schema.min_input for schema in schemas if schema), default=0)


class Inference:
    """Remembers its answers, since a deep network repeats the same few nodes."""

    def __init__(self) -> None:
        self._known: dict[object, Inferred] = {}

    def outputs(self, node: NodeProto, domain: str, opset: int | None, inputs: Sequence[Tensor | None]) -> Inferred:
        key = (
            node.op_type, domain, opset, tuple(map(bool, node.output)),
            tuple(attribute.SerializeToString() for attribute in node.attribute),
            tuple(tensor and (tensor.dtype, tensor.shape, tensor.container, _arguments(tensor)) for tensor in inputs),
        )  # fmt: skip
        if key not in self._known:
            types, conflict = _ask_onnx(node, domain, opset, inputs)
            if conflict and any(tensor and tensor.dtype == "bfloat16" for tensor in inputs):
                types, conflict = _ask_as_float16(node, domain, opset, inputs) or (types, conflict)
            if not domain and inputs and inputs[0]:
                if conflict and node.op_type == "STFT" and (shape := inputs[0].shape) and len(shape) == 2:
                    signal = replace(inputs[0], shape=(*shape, 1))  # PyTorch leaves out the last axis of a real one
                    types = _ask_onnx(node, domain, opset, [signal, *inputs[1:]])[0]
                types, conflict = _refine(node, inputs[0], inputs, types, conflict)
            self._known[key] = types, conflict
        return self._known[key]


def _arguments(tensor: Tensor) -> tuple[object, ...] | None:
    """Values that can decide a shape: sizes, axes, pads and scales, but not weights."""
    if tensor.values is None or tensor.dtype not in _READABLE:
        return None
    return tensor.values if "int" in tensor.dtype or len(tensor.values) <= 16 else None


def _ask_onnx(node: NodeProto, domain: str, opset: int | None, inputs: Sequence[Tensor | None]) -> Inferred:
    unknown = (UNKNOWN,) * len(node.output)
    schema = _schema(text(node.op_type), opset, domain) if opset else None
    if schema is None or opset is None or any(tensor and tensor.dtype is None for tensor in inputs):
        return unknown, None
    if any(each.name == "axis" and abs(each.i) > _MOST_RANK for each in node.attribute):
        return unknown, f"{SHAPE_CONFLICT} its axis is out of range"  # onnx 1.23 and older crash on it
    probe = NodeProto(op_type=schema.name, domain=domain, attribute=node.attribute)
    probe.input.extend(f"input{position}" if tensor else "" for position, tensor in enumerate(inputs))
    probe.output.extend(f"output{position}" if name else "" for position, name in enumerate(node.output))
    named = {name: tensor for name, tensor in zip(probe.input, inputs, strict=True) if tensor}
    try:
        found = onnx.shape_inference.infer_node_outputs(
            schema,
            probe,
            {name: type_proto(tensor) for name, tensor in named.items()},
            _input_data(named),
            opset_imports=[helper.make_opsetid(domain, opset)],
        )
    except Exception as error:  # onnx raises half a dozen kinds from C++
        return unknown, str(error).strip().partition("\n")[0]
    return tuple(read_type(found[name]) if name in found else UNKNOWN for name in probe.output), None


def _ask_as_float16(
    node: NodeProto, domain: str, opset: int | None, inputs: Sequence[Tensor | None]
) -> Inferred | None:
    """PyTorch writes bfloat16 into opsets that do not allow it yet, and TensorRT does not mind."""
    if any(tensor and tensor.dtype == "float16" for tensor in inputs):
        return None
    stand_ins = [replace(each, dtype="float16") if each and each.dtype == "bfloat16" else each for each in inputs]
    types, conflict = _ask_onnx(node, domain, opset, stand_ins)
    restored = tuple(("bfloat16" if dtype == "float16" else dtype, shape, kind) for dtype, shape, kind in types)
    return None if conflict else (restored, None)


def _input_data(inputs: Mapping[str, Tensor]) -> dict[str, TensorProto]:
    return {
        name: helper.make_tensor(name, DATA_TYPES[tensor.dtype], tensor.shape, values)  # type: ignore[arg-type]
        for name, tensor in inputs.items()
        if tensor.dtype and (values := _arguments(tensor)) is not None and all(map(is_number, values))
    }


def _refine(
    node: NodeProto,
    data: Tensor,
    inputs: Sequence[Tensor | None],
    types: tuple[Type, ...],
    conflict: str | None,
) -> Inferred:
    op, shape = node.op_type, None
    asked = _asked_shape(inputs[0] if op == "ConstantOfShape" else inputs[1] if len(inputs) > 1 else None)
    if op == "ConstantOfShape":
        shape = asked
    elif op == "Cast" and types == (UNKNOWN,):  # whatever its input, and whether or not the opset has that type
        types = ((next((dtype_name(each.i) for each in node.attribute if each.name == "to"), None), data.shape, None),)
    elif op == "Reshape" and asked is not None:
        copy_zeros = not any(attribute.name == "allowzero" and attribute.i for attribute in node.attribute)
        shape = _reshaped(data.shape, asked, copy_zeros)
        conflict = _volume_change(data.shape, shape) or conflict
    elif op == "Conv" and len(inputs) > 1 and inputs[1]:
        conflict = conflict or _channel_mismatch(node, data, inputs[1])
    elif op == "Expand" and asked is not None and data.shape is not None:
        shape = _broadcast(data.shape, asked)
    elif op in _KEEP_RANK and data.shape is not None:
        shape = (None,) * len(data.shape)
    elif op == "Squeeze" and conflict and data.shape is not None:  # as in the branch of an If that is not taken
        axes = inputs[1].volume if len(inputs) > 1 and inputs[1] else sum(len(each.ints) for each in node.attribute)
        shape = (None,) * (len(data.shape) - axes) if axes else None
    elif op == "Range":
        shape = (None,)
    if shape is not None and types == (UNKNOWN,) * len(types) and op in ("Reshape", "Expand", "Squeeze"):
        types = ((data.dtype, None, None),) * len(types)
    if shape is not None:
        shape = tuple(None if isinstance(size, int) and size < 0 else size for size in shape)
    return tuple(merge(each, (None, shape, None)) for each in types), conflict


def _volume_change(before: Shape | None, after: Shape) -> str | None:
    """Sizes that have the same name on both sides cancel out."""
    if before is None or None in before or None in after:
        return None
    if Counter(size for size in before if isinstance(size, str)) != Counter(s for s in after if isinstance(s, str)):
        return None
    have, asked = (math.prod(size for size in shape if isinstance(size, int)) for shape in (before, after))
    fits = have % asked == 0 if asked < 0 else have == asked
    return None if fits else f"{SHAPE_CONFLICT} cannot reshape {list(before)} to {list(after)}"


def _channel_mismatch(node: NodeProto, data: Tensor, kernel: Tensor) -> str | None:
    groups = next((attribute.i for attribute in node.attribute if attribute.name == "group"), 1)
    have, each = (tensor.shape[1] if tensor.shape and len(tensor.shape) > 2 else None for tensor in (data, kernel))
    if isinstance(have, int) and isinstance(each, int) and have != each * groups:
        return f"{SHAPE_CONFLICT} the input has {have} channels, and the weights are for {each * groups}"
    return None


def _asked_shape(tensor: Tensor | None) -> Shape | None:
    if tensor is None or tensor.rank != 1 or tensor.volume is None or tensor.volume > _MOST_RANK:
        return None
    return tensor.values if tensor.values and tensor.dtype == "int64" else (None,) * tensor.volume


def _reshaped(before: Shape | None, asked: Shape, copy_zeros: bool) -> Shape:
    after = [
        (before[axis] if before and axis < len(before) else None) if size == 0 and copy_zeros else size
        for axis, size in enumerate(asked)
    ]
    if after.count(-1) != 1 or before is None or None in before or None in after:
        return tuple(after)
    names = [size for size in before if isinstance(size, str)]
    for size in after:
        if isinstance(size, str):
            if size not in names:
                return tuple(after)
            names.remove(size)
    have = math.prod(size for size in before if isinstance(size, int))
    used = math.prod(size for size in after if isinstance(size, int) and size != -1)
    if used and not names and have % used == 0:
        after[after.index(-1)] = have // used
    elif len(names) == 1 and have == used:
        after[after.index(-1)] = names[0]
    return tuple(after)


def _broadcast(first: Shape, second: Shape) -> Shape:
    rank = max(len(first), len(second))
    pairs = zip(*((1,) * (rank - len(shape)) + shape for shape in (first, second)), strict=True)
    return tuple(
        b if a == 1 else a if b in (1, a) or isinstance(a, int) else b if isinstance(b, int) else None for a, b in pairs
    )
