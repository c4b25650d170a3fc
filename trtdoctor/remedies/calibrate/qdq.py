"""Writes a Q/DQ model, from ranges that are already known."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import onnx
import onnx_ir as ir

from trtdoctor.common.errors import UsageError
from trtdoctor.facts.model import Model
from trtdoctor.facts.placement import Placement
from trtdoctor.readers.data.items import Array
from trtdoctor.remedies import storage
from trtdoctor.remedies.unused import remove_unused
from trtdoctor.tables.caches import LEVELS

_PER_CHANNEL_OPSET, _ITS_IR_VERSION = 13, 7


def write_qdq(model: Model, ranges: Mapping[str, float], placement: Placement, path: Path) -> None:
    editable = _at_per_channel_opset(storage.load(model), model)
    pairs = _Pairs(editable.graph)
    for node in list(editable.graph):
        key = (node.outputs[0].name or "") if node.outputs else ""
        if key in placement.layers:
            pairs.on_activation(node, 0, ranges)
            pairs.on_weights(node, placement.layers[key])
        elif key in placement.residuals:
            pairs.on_activation(node, placement.residuals[key], ranges)
    _drop_inputs_with_defaults(editable.graph)
    remove_unused(editable)
    storage.save(editable, path)


def _at_per_channel_opset(editable: ir.Model, model: Model) -> ir.Model:
    editable.ir_version = max(editable.ir_version, _ITS_IR_VERSION)
    if (model.opset or 0) >= _PER_CHANNEL_OPSET:
        return editable
    try:
        return ir.from_proto(onnx.version_converter.convert_version(ir.to_proto(editable), _PER_CHANNEL_OPSET))
    except Exception as error:  # from C++, of many types
        raise UsageError(
            f"per-channel Q/DQ needs opset {_PER_CHANNEL_OPSET}, and {model.path} cannot be raised to it from "
            f"{model.opset} ({error}); export it with a newer opset"
        ) from error


class _Pairs:
    """Gives each chosen input a pair of its own, as TensorRT 8 wants. ONNX Runtime's quantizer takes quadratic time."""

    def __init__(self, graph: ir.Graph) -> None:
        self._graph = graph
        self._taken = set(ir.convenience.create_value_mapping(graph))

    def on_activation(self, node: ir.Node, position: int, ranges: Mapping[str, float]) -> None:
        value = node.inputs[position]
        if value is not None and value.name and value.name in ranges:  # the change of opset may have renamed it
            self._insert(node, position, value, np.array(ranges[value.name]))

    def on_weights(self, node: ir.Node, axis: int) -> None:
        """They stay FP32 behind a QuantizeLinear, since TensorRT 8 has no INT8 constants."""
        array, value = _stored_array(node.inputs[1]), node.inputs[1]
        assert value is not None
        value = value if value.is_initializer() else self._constant(f"{value.name}_weights", array)
        tops = np.abs(array).max(axis=tuple(each for each in range(array.ndim) if each != axis))
        self._insert(node, 1, value, np.where(tops > 1e-30, tops, LEVELS), axis=axis)
        if node.op_type.startswith("Conv") and "kernel_shape" not in node.attributes:
            node.attributes.add(ir.AttrInt64s("kernel_shape", array.shape[2:]))  # TensorRT 8 needs it with Q/DQ

    def _insert(self, node: ir.Node, position: int, value: ir.Value, tops: Array, **axis: int) -> None:
        stem = f"{value.name}_int8"
        scale = self._constant(f"{stem}_scale", np.asarray(tops / LEVELS, np.float32))
        zero = self._constant(f"{stem}_zero_point", np.zeros(tops.shape, np.int8))
        for op in ("QuantizeLinear", "DequantizeLinear"):
            name = self._fresh(f"{stem}_{op}")
            made = ir.node(op, [value, scale, zero], axis, name=name, outputs=[value := ir.Value(name=name)])
            self._graph.insert_before(node, made)
        node.replace_input_with(position, value)

    def _constant(self, name: str, array: Array) -> ir.Value:
        name = self._fresh(name)
        value = ir.Value(name=name, const_value=ir.tensor(array, name=name))
        self._graph.register_initializer(value)
        return value

    def _fresh(self, base: str) -> str:
        name = f"{base}_{len(self._taken)}" if base in self._taken else base
        self._taken.add(name)
        return name


def _stored_array(value: ir.Value | None) -> Array:
    maker = value.producer() if value else None
    if maker and maker.op_type in ("Identity", "Transpose"):
        array = _stored_array(maker.inputs[0])
        return array.transpose(maker.attributes.get_ints("perm")) if maker.op_type == "Transpose" else array
    tensor = ir.convenience.get_const_tensor(value) if value else None
    if tensor is None or not np.isfinite(tensor.numpy()).all():
        raise UsageError(f"cannot quantize the weights {value.name if value else ''}: they are not all finite numbers")
    return tensor.numpy()


def _drop_inputs_with_defaults(graph: ir.Graph) -> None:
    """Old exporters list the weights as inputs too, which would keep the replaced ones in the file."""
    for value in [value for value in graph.inputs if value.is_initializer()]:
        graph.inputs.remove(value)
