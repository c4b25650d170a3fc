"""Findings call for repairs: `check` offers the command, and the command clears the finding."""

import shlex

import numpy as np
import onnx
import pytest
from onnx import TensorProto

from support.models import convnet, model
from support.probes import probes

F32 = np.float32
RANDOM = np.random.default_rng(0)
MEAN = "(float[2,4] x) => (float[2,1] y) { y = ReduceMean(x, a) }"
PICK = "(bool[4] x) => (bool[2] y) { y = Gather(x, i) }"
POOL = "(float[1,1,4,4] x) => (float[1,1,3,3] y) { y, indices = MaxPool<kernel_shape=[2,2]>(x) }"


def dynamo_export():
    """What PyTorch's default exporter writes, in small."""
    return model(
        """(float[N,4,6] x) => (float[N,3] y) {
            n = LayerNormalization<axis=-1, stash_type=1>(x, scale, bias)
            g = Gelu<approximate="none">(n)
            a, b = Split<axis=2, num_outputs=2>(g)
            p = Mul(a, b)
            m = ReduceMean<noop_with_empty_axes=0, keepdims=1>(p, axes)
            y = Reshape<allowzero=1>(m, shape)
        }""",
        opset=20,
        ir=10,
        weights={"scale": RANDOM.random(6, F32), "bias": RANDOM.random(6, F32), "axes": [1], "shape": [-1, 3]},
    )


def int32_bias(attributes="<kernel_shape=[1,1]>"):
    return model(
        """(float[1,2,4,4] x) => (float[1,2,4,4] y) {
            q = QuantizeLinear(x, s, z) d = DequantizeLinear(q, s, z) w = DequantizeLinear(wq, s, z)
            b = DequantizeLinear<axis=0>(bq, bs) y = Conv ATTRIBUTES (d, w, b) }""".replace("ATTRIBUTES", attributes),
        weights={
            "s": F32(0.05),
            "z": np.int8(0),
            "wq": np.array([3, -5, 7, 1], np.int8).reshape(2, 2, 1, 1),
            "bq": np.array([400, -90], np.int32),
            "bs": np.array([0.0025, 0.005], F32),
        },
    )


def uint8_image():
    return model("(uint8[1,8,8,3] x) => (float[1,3,8,8] y) { t = Transpose<perm=[0,3,1,2]>(x) y = Cast<to=1>(t) }")


def local_function(body="Relu"):
    return onnx.parser.parse_model(
        f"""<ir_version: 9, opset_import: ["": 20, "local": 1]>
        main (float[4] x) => (float[4] y) {{ h = local.Block(x) y = local.Block(h) }}
        <domain: "local", opset_import: ["": 20]> Block (a) => (b) {{ n = Neg(a) b = {body}(n) }}"""
    )


def computed_axes():
    return model(
        "(float[2,3] x) => (float[2,3] y) { a = Abs(one) y = CumSum(x, a) }", opset=14, weights={"one": np.int64(-1)}
    )


def dynamic_squeeze():
    return model(
        """(float[N,4] x) => (float y) {
            s = Shape(x) n = Gather(s, zero) single = Equal(n, one)
            r = If(single) <
                then_branch = t () => (float[4] p) { p = Squeeze(x, zero) },
                else_branch = e () => (float[N,4] q) { q = Identity(x) }>
            y = ReduceSum<keepdims=0>(r) }""",
        weights={"zero": [0], "one": [1]},
    )


def first_token():
    return model(
        "(float[2,4,6] x) => (float[2,6] y) { y = Gather<axis=1>(x, i) }", opset=11, weights={"i": np.int64(0)}
    )


def masked_softmax():
    return model(
        "(float[2,8] x, bool[2,8] mask) => (float[2,8] y) { m = Where(mask, x, low) y = Softmax(m) }",
        weights={"low": np.finfo(F32).min},
    )


def spelled_out_norm(*, opset=11, centre="Sub(x, mean)", square="Pow(c, two)", axis=-1, weights=(6,)):
    axes = (f"<axes=[{axis}]>", "") if opset < 18 else ("", ", axes")
    return model(
        f"""(float[N,6,6] x) => (float[N,6,6] y) {{
            mean = ReduceMean{axes[0]}(x{axes[1]}) c = {centre} square = {square}
            variance = ReduceMean{axes[0]}(square{axes[1]}) safe = Add(variance, epsilon) root = Sqrt(safe)
            n = Div(c, root) shared = Identity(scale) scaled = Mul(shared, n) normal = Add(scaled, bias)
            y = Softmax<axis=2>(normal) }}""",
        opset=opset,
        weights={
            "two": F32(2),
            "epsilon": F32(0.01),
            "axes": [axis],
            "scale": RANDOM.random(weights, F32),
            "bias": RANDOM.random(weights, F32),
        },
    )


@pytest.mark.parametrize(
    ("make", "target", "rule", "options"),
    [
        (dynamo_export, "8.2", "unsupported-operator", ()),
        (dynamo_export, "8.5", "unsupported-operator", ()),
        (dynamo_export, "8.6", "parser-misreads-node", ()),
        (lambda: model(MEAN, opset=18, weights={"a": [1]}), "9.3", "ignored-by-parser", ()),
        (int32_bias, "8.6", "qdq-int32-bias", ()),
        (uint8_image, "8.6", "uint8-unsupported", ()),
        (uint8_image, "8.2", "uint8-unsupported", ()),
        (local_function, "8.6", "local-function-unsupported", ()),
        (lambda: local_function("Gelu"), "9.3", "unsupported-operator", ()),
        (lambda: model(POOL), "8.6", "unsupported-output", ()),
        (lambda: model(PICK, weights={"i": [2, 0]}), "8.2", "unsupported-type", ()),
        (lambda: int32_bias(""), "8.6", "unsupported-attribute", ()),
        (dynamic_squeeze, "8.6", "if-branch-mismatch", ("--shapes", "x:1x4")),
        (computed_axes, "8.6", "input-not-constant", ()),
        (first_token, "7.2", "scalar-gather-int8", ("--int8",)),
        (masked_softmax, "8.6", "fp16-constant-overflow", ("--fp16",)),
        (spelled_out_norm, "8.6", "fp16-layernorm-overflow", ("--fp16",)),
        (lambda: spelled_out_norm(square="Mul(c, c)", axis=2), "10.3", "fp16-layernorm-overflow", ("--fp16",)),
        (lambda: spelled_out_norm(opset=18), "10.3", "fp16-layernorm-overflow", ("--fp16",)),
    ],
)
def test_the_offered_command_clears_the_finding(check, cli, make, target, rule, options):
    command = check(make(), *options, target=target).findings(rule)[0]["repair"]
    done = cli(*shlex.split(command)[1:])
    assert (done.status, "outputs are" in done.out) == (0, True), done.out
    after = check("model-fixed.onnx", *options, target=target)
    assert [each["rule"] for each in after.findings() if each["severity"] == "error" or each["rule"] == rule] == []


@pytest.mark.parametrize(
    "broken",
    [
        model("(float[4] x) => (float[?] y) { y = Unique(x) }"),
        model("(uint8[4] x) => (float[4] y) { s = Add(x, x) y = Cast<to=1>(s) }", opset=14),
        model("(float[2,3] x, int64 axis) => (float[2,3] y) { y = CumSum(x, axis) }", opset=14),
    ],
)
def test_what_has_no_repair_is_not_offered_one_and_writes_nothing(check, fix, tmp_path, broken):
    errors = [each for each in check(broken).findings() if each["severity"] == "error"]
    assert errors
    assert not any(each.get("repair") for each in errors)
    fixed = fix(None)
    assert (fixed.status, len(fixed.lines("unrepaired"))) == (1, len(errors))
    assert [file.name for file in tmp_path.iterdir()] == ["model.onnx"]


def test_only_what_the_target_needs_is_applied(fix):
    operators = fix(dynamo_export(), target="8.6").operators
    assert ("LayerNormalization" in operators, "Gelu" in operators) == (True, False)


def test_a_healthy_model_is_copied_and_that_is_said(fix):
    fixed = fix(dynamo_export(), target="10.3")
    assert (fixed.status, fixed.lines("repaired")) == (0, [])
    assert fixed.lines("wrote") == ["fixed.onnx, a copy: the model needs no repair"]
    assert fixed.operators == [node.op_type for node in dynamo_export().graph.node]


def test_a_partial_repair_is_written_and_exits_with_1(fix):
    fixed = fix(model("(float[4] x) => (float[?] y) { g = Gelu(x) y = Unique(g) }", opset=20))
    assert fixed.status == 1
    assert "Gelu" not in fixed.operators
    assert ["Unique" in line for line in fixed.lines("unrepaired")] == [True]
    assert ".trtdoctor-" not in fixed.out


@pytest.mark.parametrize(("target", "dtype", "notes"), [("8.6", TensorProto.UINT8, 0), ("8.4", TensorProto.FLOAT, 1)])
def test_a_uint8_input_keeps_its_type_where_the_target_has_it(fix, target, dtype, notes):
    fixed = fix(uint8_image(), target=target)
    assert fixed.model.graph.input[0].type.tensor_type.elem_type == dtype
    assert fixed.lines("note") == ["the input x is now float32 instead of uint8; feed it as float32"] * notes


@pytest.mark.parametrize("make", [int32_bias, uint8_image])
def test_a_real_tensorrt_builds_the_result(fix, rtx, make):
    fixed = fix(make(), "--trial", target=rtx)
    assert (fixed.status, fixed.proved, "verdict: builds" in fixed.out) == (0, True, True)


def test_an_expansion_that_only_moves_the_fault_is_not_kept(fix, rtx):
    fixed = fix(model("(float[2,3] x, int64[1] a) => (float[?,?] y) { y = ReduceL1(x, a) }", opset=18), target=rtx)
    assert (fixed.status, fixed.lines("repaired")) == (1, [])


def test_folding_an_infinity_prints_no_warning_of_numpy(fix, recwarn):
    graph = "(float[2] x) => (float[2] y) { l = Log(c) y = Max(x, l) }"
    fixed = fix(model(graph, weights={"c": np.float32([0, 1])}), "--also", "fold-constants")
    assert (fixed.proved, fixed.operators) == (True, ["Max"])
    assert [str(each.message) for each in recwarn if each.category is RuntimeWarning] == []


def test_shapes_are_pinned_and_their_arithmetic_folded(fix):
    dynamic = model(
        """(float[N,S,6] x) => (float[N,F] y) {
            s = Shape(x) n = Slice(s, zero, one) t = Concat<axis=0>(n, rest) y = Reshape(x, t) }""",
        weights={"zero": [0], "one": [1], "rest": [-1]},
    )
    fixed = fix(dynamic, "--shapes", "x:2x5x6")
    assert (fixed.proved, fixed.operators) == (True, ["Reshape"])
    assert [axis.dim_value for axis in fixed.model.graph.output[0].type.tensor_type.shape.dim] == [2, 30]


@pytest.mark.parametrize(
    ("step", "holds_sizes"), [("f = Cast<to=1>(n) y = Mul(x, f)", False), ("y = Tile(x, n)", True)]
)
def test_the_shape_of_a_pinned_list_is_not_passed_on_as_its_value(fix, step, holds_sizes):
    fixed = fix(model(f"(float[4] x, int64[N] n) => (float[?] y) {{ {step} }}"), "--shapes", "n:1")
    assert ("--shapes=n:1" in fixed.out) is holds_sizes


def test_a_range_of_shapes_stays_dynamic(fix):
    fixed = fix(convnet("N"), "--shapes", "input:2x3x16x16", "--maxShapes", "input:8x3x16x16")
    assert fixed.model.graph.input[0].type.tensor_type.shape.dim[0].dim_param == "N"


def test_fp16_is_written_into_the_model_for_a_strongly_typed_release(fix, rtx):
    fixed = fix(convnet(), "--fp16", target=rtx)
    assert (fixed.status, "verdict: builds" in fixed.out, "(tolerance 1%)" in fixed.out) == (0, True, True)
    assert fixed.operators == ["Cast", "Conv", "Relu", "Conv", "Cast"]
    assert {each.data_type for each in fixed.model.graph.initializer} == {TensorProto.FLOAT16}
    assert fixed.model.graph.output[0].type.tensor_type.elem_type == TensorProto.FLOAT


def test_fp16_leaves_the_variance_of_a_spelled_out_norm_in_fp32(fix):
    norm = model(
        """(float[2,8] x) => (float[2,8] y) {
            h = Mul(x, big) p = Pow(h, two) v = ReduceMean<axes=[1]>(p) e = Add(v, eps) r = Sqrt(e) n = Div(h, r)
            y = Tanh(n) }""",
        weights={"big": F32(1000), "two": F32(2), "eps": F32(1e-12)},
    )
    graph = fix(norm, "--fp16", target="11").model.graph
    types = {each.name: each.type.tensor_type.elem_type for each in graph.value_info}
    assert [node.op_type for node in graph.node if node.op_type != "Cast" and types[node.output[0]] == 10] == [
        "Mul",
        "Tanh",
    ]


def test_fp16_is_left_to_the_builder_where_it_has_the_flag(fix):
    fixed = fix(convnet(), "--fp16", target="10.3")
    assert "takes FP16 as a flag" in fixed.lines("note")[-1]
    assert "Cast" not in fixed.operators


@pytest.mark.parametrize(
    ("norm", "target"),
    [
        (spelled_out_norm(), "8.5"),
        (spelled_out_norm(centre="Identity(x)"), "8.6"),
        (spelled_out_norm(axis=1, weights=(6, 1)), "8.6"),
    ],
)
def test_a_norm_that_the_target_has_no_operator_for_stays(check, fix, norm, target):
    [finding] = check(norm, "--fp16", target=target).findings("fp16-layernorm-overflow")
    assert finding["repair"] is None
    assert "LayerNormalization" not in fix(norm, "--fp16", target=target).operators


@pytest.mark.parametrize("target", ["8.2", "8.6", "10.3"])
def test_every_repair_that_is_offered_for_a_probe_changes_it(check, fix, target):
    idle = []
    for name, probe in probes().items():
        offers = [each["repair"] for each in check(probe, target=target).findings() if each["severity"] != "info"]
        if any(offer and offer.endswith(target) for offer in offers):
            fixed = fix(None, "--force", target=target)
            idle += [name] * (not fixed.lines("repaired"))
    assert not idle, " ".join(idle)


def test_the_export_call_in_the_last_report_is_still_python(fix):
    proto = model(
        """(float[N,1,4] x) => (float[?,?] y) { g = Gelu(x) s = Shape<start=0, end=1>(g) c = Equal(s, one) y = If(c) <
            then_branch = t () => (float[1,4] p) { p = Squeeze(g, zero) },
            else_branch = e () => (float[N,1,4] q) { q = Identity(g) }> }""",
        opset=20,
        weights={"zero": [0], "one": [1]},
    )
    proto.producer_name = "pytorch"
    assert "example_inputs, 'fixed.onnx'," in fix(proto).out


@pytest.mark.parametrize(("target", "left"), [("11.4", 1), ("rtx-1.5", 0)])
def test_a_node_that_will_probably_not_build_is_not_passed(fix, target, left):
    fixed = fix(probes()["slice_fewer_starts_int32"], target=target)
    assert (fixed.status, len(fixed.lines("unrepaired"))) == (left, left)


@pytest.mark.parametrize(("largest", "left"), [(8, 1), (1, 0)])
def test_a_model_that_builds_and_will_not_run_is_not_passed(fix, largest, left):
    graph = "(float[n,6] x) => (float[] y) { two = Concat<axis=0>(x, x) y = Add(two, w) }"
    shapes = ("--minShapes", "x:1x6", "--optShapes", "x:1x6", "--maxShapes", f"x:{largest}x6")
    fixed = fix(model(graph, weights={"w": np.ones((2, 6), F32)}), *shapes, "--no-trial", target="rtx-1.7")
    assert (fixed.status, len(fixed.lines("unrepaired"))) == (left, left)
