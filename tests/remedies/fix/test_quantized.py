"""Models from ONNX Runtime's own quantizers are repaired, and held to the tolerance."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from onnxruntime import quantization
from onnxruntime.quantization import QuantFormat, QuantType

from support.models import model
from trtdoctor.remedies.fix.operators.levels import levels

F32 = np.float32


def network(random):
    channels, stride, width = map(int, random.integers((2, 1, 3), (6, 3, 9)))
    shapes = {"k": (channels, 3, 3, 3), "b": (channels,), "w": (8 // stride, width)}
    proto = model(
        f"""(float[1,3,8,8] x) => (float[1,{channels},{8 // stride},{width}] y) {{
            c = Conv<kernel_shape=[3,3], pads=[1,1,1,1], strides=[{stride},{stride}]>(x, k, b)
            s = Sigmoid(c) a = Add(s, c) y = MatMul(a, w) }}""",
        weights={name: random.normal(0, 0.3, shape).astype(F32) for name, shape in shapes.items()},
    )
    onnx.save(proto, "float.onnx")


class Reader(quantization.CalibrationDataReader):
    def __init__(self, random):
        self._samples = iter([{"x": random.normal(size=(1, 3, 8, 8)).astype(F32)} for _ in range(4)])

    def get_next(self):
        return next(self._samples, None)


def quantize(way, seed):
    random = np.random.default_rng(seed)
    network(random)
    if way == "dynamic":
        quantization.quantize_dynamic("float.onnx", "model.onnx", weight_type=QuantType.QUInt8, per_channel=False)
        return
    quantization.quantize_static(
        "float.onnx", "model.onnx", Reader(random), QuantFormat.QOperator, per_channel=bool(seed % 2),
        activation_type=QuantType.QInt8 if way == "symmetric" else QuantType.QUInt8,
        weight_type=QuantType.QInt8 if way == "symmetric" else QuantType.QUInt8,
        reduce_range=True,  # without VNNI, ONNX Runtime's own sums of UINT8 times INT8 saturate
        extra_options={"ActivationSymmetric": way == "symmetric"},
    )  # fmt: skip


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("way", ["dynamic", "unsigned", "symmetric"])
def test_quantized_operators_go(fix, way, seed):
    quantize(way, seed)
    fixed = fix(None, "--tolerance", "0.02", target="10.3")
    assert (fixed.status, fixed.proved, "bit for bit" in fixed.lines("note")[0]) == (0, True, True), fixed.out
    assert ("QuantizeLinear" in fixed.operators) == (way == "symmetric")


def test_8_6_gets_no_qdq_form_that_its_builder_refuses(fix):
    quantize("symmetric", 0)
    fixed = fix(None, "--tolerance", "0.02")
    assert (fixed.status, fixed.proved, "QuantizeLinear" in fixed.operators) == (0, True, False), fixed.out


@pytest.mark.parametrize("seed", range(4))
def test_four_bit_weights_become_float(fix, seed):
    random = np.random.default_rng(seed)
    blocks, columns = map(int, random.integers(1, 5, 2))
    proto = model(
        f"""(float[2,{blocks * 16}] x) => (float[2,{columns}] y) {{
            y = com.microsoft.MatMulNBits<K={blocks * 16}, N={columns}, bits=4, block_size=16>(x, w, s) }}""",
        imports=', "com.microsoft": 1',
        weights={
            "w": random.integers(0, 256, (columns, blocks, 8), np.uint8),
            "s": random.random(columns * blocks, F32),
        },
    )
    fixed = fix(proto, "--tolerance", "0.0001")
    assert (fixed.status, fixed.operators) == (0, ["MatMul"]), fixed.out


def test_a_wrong_rewrite_is_caught(fix, monkeypatch):
    quantize("dynamic", 0)
    monkeypatch.setattr("trtdoctor.remedies.fix.operators.quantized._from_zero", lambda x, zero, axis: levels(x))
    assert (fix(None).status, Path("fixed.onnx").exists()) == (1, False)


@pytest.mark.parametrize("way", ["dynamic", "symmetric"])
def test_a_real_tensorrt_builds_the_result(fix, rtx, way):
    quantize(way, 0)
    assert "verdict: builds" in fix(None, "--trial", target=rtx).out
