"""Valid forms that a parser refuses or misreads: `check` offers the repair, and it keeps the outputs."""

import numpy as np
import onnx
import pytest

from support.models import model
from support.probes import probes

RTX = "rtx-1.7"


def deconvolution(attributes):
    graph = f"(float[1,1,4,4] x) => (float[] y) {{ y = ConvTranspose<{attributes}>(x, w) }}"
    return model(graph, weights={"w": np.arange(9, dtype=np.float32).reshape(1, 1, 3, 3)})


MORE_MODELS = {
    "odd": deconvolution("strides=[2,2], output_shape=[8,6]"),
    "large": deconvolution("strides=[3,3], output_shape=[14,11]"),
    "same": deconvolution('strides=[2,2], output_shape=[6,6], auto_pad="SAME_UPPER"'),
    "noop": model("(float[2,3] x) => (float[] y) { y = ReduceSumSquare<noop_with_empty_axes=1>(x) }", opset=18),
    "computed_bias": model(
        "(float[1,2,8] x, float[4] b) => (float[] y) { y = Conv(x, w, b) }", weights={"w": np.ones((4, 2, 3), "f")}
    ),
    "own_gelu": model(
        "(float[4] x) => (float[] y) { y = my.Gelu(x) } "
        '<domain: "my", opset_import: ["": 13]> Gelu (a) => (b) { b = Neg(a) }',
        imports=', "my": 1',
    ),
    # As ONNX Runtime's quantizer writes `x * 0.5`.
    "scaled": model(
        """(float[2,4] x) => (float[] y) { q = QuantizeLinear(x, s, z) d = DequantizeLinear(q, s, z)
            half = DequantizeLinear(c, s, z) y = Mul(d, half) }""",
        weights={"s": np.float32(0.1), "z": np.int8(0), "c": np.int8(5)},
    ),
}
CASES = [
    ("qdq_scalar", "10.16", "gave the scalar of"),
    ("qdq_scalar_axis_1", "10.3", "gave the scalar of"),
    ("scaled", "10.16", "gave the scalar of"),
    ("scaled", RTX, "gave the scalar of"),
    ("qdq_dynamic_batch", "10.3", "restated"),
    ("loop_blank_condition", RTX, "put a constant in place of the blank condition"),
    ("odd", RTX, "as pads"),
    ("large", RTX, "as pads"),
    ("same", RTX, "as pads"),
    ("deconv_1d_output_shape", RTX, "as pads"),
    ("noop", RTX, "restated"),
    ("computed_bias", "10.7", "added kernel_shape"),
    ("group_norm_21_5d", "10.13", "GroupNormalization"),
    ("resize_tf_sizes", RTX, "Resize"),
    ("own_gelu", RTX, "inlined"),
    ("function_fewer_inputs", RTX, "inlined"),
    ("function_blank_input", RTX, "inlined"),
    ("function_fewer_outputs", RTX, "inlined"),
    ("function_named_attention", RTX, "inlined"),
]


@pytest.mark.parametrize(("name", "target", "story"), CASES)
def test_the_offered_repair_clears_the_finding(request, check, cli, fix, name, target, story):
    if name == "noop":
        pytest.importorskip("onnxruntime", minversion="1.24")  # earlier ones cannot run the original
    proto = MORE_MODELS.get(name) or probes()[name]
    assert check(proto, target=target).findings()[0]["repair"]
    fixed = fix(None, target=target)
    assert story in fixed.lines("repaired")[0]
    # ONNX Runtime cannot run a call that leaves an output out.
    assert fixed.lines("proof")[1].startswith("NOT PROVED" if name == "function_fewer_outputs" else "outputs are")
    if target == RTX:
        request.getfixturevalue("rtx")
    trial = "--trial" if target == RTX else "--no-trial"
    assert cli("check", "fixed.onnx", "--target", target, trial, "--fail-on", "error").status == 0
    assert check(onnx.load("fixed.onnx"), target=target).findings("ignored-by-parser") == []


def test_a_model_that_loses_a_blank_output_is_not_called_a_copy(fix):
    proto = model("(float[2] x) => (float[2] y) { y = Dropout(x) }")
    assert "a copy" in fix(proto, target="10.7").out
    proto.graph.node[0].output.append("")
    fixed = fix(proto, "--force", target="10.7")
    assert (fixed.status, "blank last output" in fixed.out, "a copy" in fixed.out) == (0, True, False), fixed.out
