"""Shapes that depend on the data get a fixed size, and the results stay ONNX Runtime's."""

import shlex

import numpy as np
import onnx
import onnxruntime
import pytest

from support.models import model

F32 = np.float32
RTX = {"target": "rtx-1.7"}


def outputs(path, sample):
    session = onnxruntime.InferenceSession(path)
    return dict(zip((each.name for each in session.get_outputs()), session.run(None, sample), strict=True))


def agree(sample):
    got = outputs("fixed.onnx", sample)
    for name, wanted in outputs("model.onnx", sample).items():
        real = got[name][: got[f"{name}_count"].item()] if f"{name}_count" in got else got[name]
        np.testing.assert_allclose(real, wanted, atol=1e-5)


def selecting(shape, axes, rest, result):
    """`x[mask]`, where the mask covers the first axes."""
    return model(
        f"""(float{shape} x, float{shape[:axes]} m) => ({result} y) {{ mask = Greater(m, zero) n = NonZero(mask)
            places = Transpose<perm=[1,0]>(n) picked = GatherND(x, places) {rest} }}""",
        opset=17,
        weights={"zero": F32(0), "first": [0], "three": [3]},
    )


@pytest.mark.parametrize("seed", range(8))
def test_a_masked_assignment_becomes_where(fix, seed):
    random = np.random.default_rng(seed)
    shape = random.integers(2, 5, random.integers(1, 5)).tolist()
    axes = int(random.integers(1, len(shape) + 1))
    fixed = fix(
        selecting(shape, axes, "t = Tanh(picked) y = ScatterND(x, places, t)", f"float{shape}"), "--no-trial", **RTX
    )
    assert (fixed.status, "Where" in fixed.operators, "NonZero" in fixed.operators) == (0, True, False)
    for shift in (-9, 0, 9):  # none, some and all
        agree({"x": random.normal(size=shape).astype(F32), "m": random.normal(shift, 1, shape[:axes]).astype(F32)})


@pytest.mark.parametrize(
    ("rest", "result"),
    [
        ("y = ReduceSum<keepdims=0>(picked, first)", "float[2]"),
        ("y = Slice(picked, first, three, first)", "float[?,2]"),
        ("y = Exp(picked)", "float[?,2]"),
        ("y = Softmax<axis=0>(picked)", "float[?,2]"),
        ("m2 = ReduceMean<axes=[0]>(picked) y = Sub(picked, m2)", "float[?,2]"),
        ("y = ReduceL2<axes=[0]>(picked)", "float[1,2]"),
    ],
)
def test_selected_rows_keep_their_order(fix, rest, result):
    assert fix(selecting([9, 2], 1, rest, result), "--no-trial", "--change-outputs", **RTX).status == 0
    for seed in range(6):
        random = np.random.default_rng(seed)
        agree({"x": random.normal(size=(9, 2)).astype(F32), "m": random.normal(seed - 3, 1, 9).astype(F32)})


def by_columns(new):
    """`x[:, mask] = new`, as TorchScript exports it."""
    return model(
        f"""(float[3,6] x, float[6] m) => (float[3,6] y) {{ mask = Greater(m, zero) n = NonZero(mask)
            columns = Transpose(n) both = Add(lines, columns) size = Shape(both) {new} updates = Reshape(new, size)
            a = Expand(lines, size) b = Expand(columns, size) a2 = Unsqueeze(a, last) b2 = Unsqueeze(b, last)
            places = Concat<axis=-1>(a2, b2) y = ScatterND(x, places, updates) }}""",
        opset=17,
        weights={"zero": F32(0), "last": [-1], "lines": np.arange(3).reshape(3, 1, 1)},
    )


@pytest.mark.parametrize(
    "new",
    [
        "own = Gather<axis=1>(x, columns) by = Gather(m, columns) new = Mul(own, by)",
        "own = Gather<axis=1>(x, columns) new = Reshape(own, last)",
        "new = Expand(zero, size)",
    ],
    ids=["its own", "flattened", "one value"],
)
def test_an_assignment_to_columns_reaches_them(fix, rtx, new):
    fixed = fix(by_columns(new), "--trial", target=rtx)
    assert (fixed.status, "verdict: builds" in fixed.out) == (0, True), fixed.out
    for seed in range(7):
        random = np.random.default_rng(seed)
        agree({"x": random.normal(size=(3, 6)).astype(F32), "m": random.normal(seed / 2 - 1, 1, 6).astype(F32)})


def test_columns_that_are_dealt_out_in_another_order_are_not_repaired(fix):
    new = "own = Gather<axis=1>(x, columns) turned = Transpose<perm=[1,0,2]>(own) new = Reshape(turned, last)"
    fixed = fix(by_columns(new), "--no-trial", **RTX)
    assert (fixed.status, fixed.lines("repaired")) == (1, []), fixed.out


COUNT = "flat = Reshape(mask, last) ones = Cast<to=7>(flat) count = ReduceSum(ones)"
ASSIGNMENTS = {
    "one value": f"{COUNT} many = Expand(zero, count) new = Reshape(many, last)",
    "its own": f"{COUNT} own = GatherND(x, places) t = Tanh(own) many = Expand(t, count) new = Reshape(many, last)",
    "in turn": "all = Reshape(m, last) count = Shape<end=1>(places) new = Slice(all, first, count, first)",
    "from other places": """turned = Transpose(mask) n2 = NonZero(turned) p2 = Transpose(n2) xt = Transpose(x)
        new = GatherND(xt, p2)""",
}


@pytest.mark.parametrize("values", ASSIGNMENTS)
def test_the_values_of_an_assignment_reach_their_places(fix, rtx, values):
    proto = model(
        f"""(float[4,3] x, float[4,3] m) => (float[4,3] y) {{ mask = Greater(m, zero) n = NonZero(mask)
            places = Transpose(n) {ASSIGNMENTS[values]} y = ScatterND(x, places, new) }}""",
        opset=17,
        weights={"zero": F32(0), "first": [0], "last": [-1]},
    )
    fixed = fix(proto, "--trial", target=rtx)
    assert (fixed.status, "verdict: builds" in fixed.out) == (0, True), fixed.out
    for seed in range(7):
        random = np.random.default_rng(seed)
        agree({"x": random.normal(size=(4, 3)).astype(F32), "m": random.normal(seed - 3, 1, (4, 3)).astype(F32)})


def test_outputs_change_only_when_asked(check, fix):
    proto = selecting([9, 2], 1, "y = Exp(picked)", "float[?,2]")
    assert check(proto, **RTX).findings()[0]["repair"].endswith("--change-outputs")
    assert fix(proto, "--no-trial", **RTX).status == 1
    assert "y_count says how many rows" in fix(proto, "--no-trial", "--change-outputs", **RTX).lines("note")[0]


def test_a_node_that_mixes_the_rows_stops_the_repair(fix):
    fixed = fix(selecting([9, 2], 1, "y = ArgMax<axis=0>(picked)", "int64[1,2]"), "--no-trial", **RTX)
    assert (fixed.status, "may mix the selected rows" in fixed.lines("dropped")[0]) == (1, True)


def suppression(images, classes, most, centred):
    return model(
        f"""(float[{images},20,4] boxes, float[{images},{classes},20] scores) => (int64[?,3] y) {{
            y = NonMaxSuppression<center_point_box={centred}>(boxes, scores, most, overlap, least) }}""",
        opset=17,
        weights={"most": [most], "overlap": np.array([0.3], F32), "least": np.array([0.2], F32)},
    )


@pytest.mark.parametrize("seed", range(8))
def test_nms_becomes_a_loop(fix, seed):
    random = np.random.default_rng(seed)
    images, classes, most = map(int, random.integers(1, (3, 4, 30)))
    assert fix(suppression(images, classes, most, seed % 2), "--no-trial", "--change-outputs", **RTX).status == 0
    agree(
        {
            "boxes": random.uniform(0, 1, (images, 20, 4)).astype(F32),
            "scores": random.uniform(0, 1, (images, classes, 20)).astype(F32),
        }
    )


def test_a_real_tensorrt_builds_that_loop(fix, rtx):
    assert "verdict: builds" in fix(suppression(1, 2, 5, 0), "--trial", "--change-outputs", target=rtx).out


STRETCHED = """(float[1,T] x, float[2] scales) => (float[?] y) { s = Gather(scales, one) long = Mul(x, s) a = Abs(long)
    total = ReduceSum<keepdims=0>(a) n = Cast<to=7>(total) r = Range(zero, n, one) y = Cast<to=1>(r) }"""


def test_a_float_input_that_decides_a_shape_is_pinned(check, fix):
    proto = model(STRETCHED, weights={"zero": np.int64(0), "one": np.int64(1)})
    assert check(proto).findings("shape-from-data")[0]["repair"].endswith("--pin scales=VALUE,VALUE")
    fixed = fix(proto, "--pin", "scales=0.5,2")
    assert (fixed.status, fixed.proved, [each.name for each in fixed.model.graph.input]) == (0, True, ["x"])
    assert outputs("fixed.onnx", {"x": np.ones((1, 3), F32)})["y"].shape == (6,)
    assert "it holds 2" in fix(proto, "--force", "--pin", "scales=1,2,3").err


GUARD = """i = Shape(picked) c = ReduceProd<keepdims=0>(i) z = Cast<to=7>(zero) none = Equal(c, z) y = If(none) <
    then_branch = t () => (float[0] p) { p = Constant<value=float[0] {}>() },
    else_branch = e () => (float[?] q) { q = Exp(picked) }>"""
WILDCARD = """i = Shape(picked) c = Gather(i, first) any = Constant<value=int64[1] {-1}>()
    s = Concat<axis=0>(c, any) y = Reshape(picked, s)"""
CHANCE = """(int64[4] x) => (int64[?] y) { r = RandomUniform<shape=[4], high=9.0>() total = ReduceSum<keepdims=0>(r)
    n = Cast<to=7>(total) y = Range(zero, n, one) }"""
REPEAT = """(float[1,4] x, float[N] like) => (float[?,4] y) { n = Shape(like) v = Concat<axis=0>(one, n)
    hot = OneHot(zero, two, v) times = Reshape(hot, flat) y = Tile(x, times) }"""


@pytest.mark.parametrize(
    ("proto", "rule"),
    [
        (selecting([9], 1, GUARD, "float[?]"), "if-branch-mismatch"),
        (selecting([9, 2, 3], 1, WILDCARD, "float[?,?]"), "shape-from-data"),
        (model(CHANCE, weights={"zero": np.int64(0), "one": np.int64(1)}), "shape-from-data"),
        (model(REPEAT, weights={"zero": [0], "one": [1], "two": np.int64(2), "flat": [-1]}), "shape-from-data"),
    ],
)
def test_what_8_6_trips_on_is_foreseen_and_repaired(check, cli, proto, rule):
    assert not [each for each in check(proto, target="10.3").findings(rule) if each["severity"] == "error"]
    done = cli(*shlex.split(check(proto).findings(rule)[0]["repair"])[1:])
    assert (done.status, "outputs are" in done.out, check("model-fixed.onnx").status) == (0, True, 0), done.out


def test_a_head_is_cut_off_for_the_dla(fix):
    weights = {name: np.ones((4, 4, 1, 1), F32) for name in "uvw"}
    proto = model(
        """(float[1,4,8,8] x) => (float[1,8,8,8] y) { a = Conv(x, u) raw = Conv(a, v) logits = Conv(a, w)
            boxes = Exp(raw) scores = Sigmoid(logits) y = Concat<axis=1>(boxes, scores) }""",
        weights={name: each / 9 for name, each in weights.items()},
    )
    fixed = fix(proto, "--dla", "--change-outputs", target="jetpack-6.2")
    assert (fixed.proved, [each.name for each in fixed.model.graph.output]) == (True, ["raw", "logits"])


def test_shapes_recorded_at_batch_1_are_not_folded_in(fix):
    proto = model(
        """(float[N,2,3] x) => (float[N,6] y) <float[1,2,3] r> { r = Relu(x) s = Shape(r) n = Gather(s, zero)
            to = Concat<axis=0>(n, any) y = Reshape(r, to) }""",
        weights={"zero": [0], "any": [-1]},
    )
    assert fix(proto, "--also", "fold-constants").status == 0
    assert outputs("fixed.onnx", {"x": np.ones((4, 2, 3), F32)})["y"].shape == (4, 6)


def test_the_pytorch_line_is_named_where_nothing_repairs(check):
    proto = model("(float[4] x) => (float[?] y) { y = Unique(x) }", ir=10)
    trace = (
        'File "/src/net.py", line 12, in forward\n    y = x.unique()\n  File "/lib/torch/functional.py", line 3, in f\n'
    )
    metadata = {
        "namespace": ": net.Net/head.0: net.Head/unique: aten.unique.default",
        "pkg.torch.onnx.stack_trace": trace,
    }
    onnx.helper.set_metadata_props(proto.graph.node[0], metadata)
    assert (
        check(proto)
        .findings()[0]["fix"]
        .endswith("the module head.0 (Head), line 12 of /src/net.py:\n  y = x.unique()")
    )
