"""Low precision is simulated with real rounding: fragile steps are found and named, and their safe twins stay quiet."""

import shlex
from pathlib import Path

import numpy as np
import onnx
import pytest

from support.models import model

F32 = np.float32
RANDOM = np.random.default_rng(0)
WEIGHTS = {"w": (RANDOM.normal(size=(16, 16)) / 4).astype(F32), "tiny": F32(1e-12), "one": F32(1), "far": F32(8000.3)}
STEPS = {
    "angle": ("late = Add(h, far) step = Sin(late)", "step = Sin(h)"),
    "variance": (
        "up = Add(h, hundred) square = Mul(up, up) moment = ReduceMean<axes=[1]>(square) "
        "mean = ReduceMean<axes=[1]>(up) both = Mul(mean, mean) variance = Sub(moment, both) step = Mul(h, variance)",
        "square = Mul(h, h) variance = ReduceMean<axes=[1]>(square) step = Mul(h, variance)",
    ),
    "epsilon": (
        "some = Relu(h) safe = Add(some, tiny) step = Log(safe)",
        "some = Relu(h) safe = Add(some, one) step = Log(safe)",
    ),
}


def network(step):
    body = f"h = MatMul(x, w) {step} y = MatMul(step, w)"
    proto = model(f"(float[8,16] x) => (float[8,16] y) {{ {body} }}", weights={**WEIGHTS, "hundred": F32(100)})
    for node in proto.graph.node:
        node.name = node.output[0]
    np.save("x.npy", np.random.default_rng(1).normal(size=(8, 16)).astype(F32))
    return proto


def loud(run):
    return [each for each in run.findings() if each["severity"] != "info"]


@pytest.mark.parametrize("name", STEPS)
def test_lost_precision_is_found_and_the_closing_command_mends_it(check, name):
    fragile, safe = STEPS[name]
    run = check(network(fragile), "--fp16", "--data", "x.npy")
    [finding] = run.findings("precision-lost")
    assert (finding["severity"], run.report["degree"], run.report["verdict"]) == (
        "warning",
        "simulated",
        "likely-builds",
    )
    assert {"h", "y"}.isdisjoint(finding["nodes"])
    assert "% of the error" in finding["evidence"][0]["text"]
    assert loud(check("model.onnx", "--data", "x.npy", "--command", run.report["command"])) == []
    assert loud(check(network(safe), "--fp16", "--data", "x.npy")) == []


def test_a_layer_flag_may_name_a_constant(check):
    proto = network("c = Constant<value_float=2.5>() step = Div(h, c)")
    proto.graph.node[1].name = "maker"
    command = "trtexec --onnx=model.onnx --fp16 --precisionConstraints=obey --layerPrecisions=c:fp32"
    assert check(proto, "--command", command).findings("layer-flags-ignored") == []


def test_a_given_tolerance_is_a_gate_and_bf16_is_coarser(check):
    safe = network(STEPS["angle"][1])
    assert check(safe, "--fp16", "--data", "x.npy", "--tolerance", "0.002", target="10.3").status == 0
    assert check(safe, "--bf16", "--data", "x.npy", "--tolerance", "0.002", target="10.3").status == 1


def test_made_up_inputs_are_called_so(check):
    [finding] = check(network(STEPS["angle"][0]), "--fp16").findings("precision-lost")
    assert "made-up" in finding["basis"]


@pytest.mark.parametrize(("length", "fires"), [(70_000, True), (1_000, False)])
def test_the_sum_inside_a_long_softmax_overflows(check, length, fires):
    np.save("x.npy", RANDOM.normal(0, 0.001, (1, length)).astype(F32))
    run = check(
        model(f"(float[1,{length}] x) => (float[1,{length}] y) {{ y = Softmax(x) }}"), "--fp16", "--data", "x.npy"
    )
    assert bool(run.findings("precision-lost")) is fires


@pytest.mark.parametrize(("longest", "fires"), [(8000, True), (8, False)])
def test_positions_count_up_to_the_largest_shape(check, longest, fires):
    rotary = model(
        "(int64[1,T] position_ids) => (float[1,T] y) { p = Cast<to=1>(position_ids) a = Mul(p, f) y = Sin(a) }",
        weights={"f": F32(0.7)},
    )
    shapes = ["--minShapes=position_ids:1x2", "--optShapes=position_ids:1x4", f"--maxShapes=position_ids:1x{longest}"]
    assert bool(check(rotary, "--fp16", *shapes).findings("precision-lost")) is fires


def test_data_clears_the_warning_about_a_normalization(check):
    norm = network("s = Mul(h, h) m = ReduceMean<axes=[1]>(s) e = Add(m, one) r = Sqrt(e) step = Div(h, r)")
    assert check(norm, "--fp16").findings("fp16-layernorm-overflow")
    assert loud(check(norm, "--fp16", "--data", "x.npy")) == []


@pytest.mark.parametrize("target", ["10.3", "11"])
@pytest.mark.parametrize("name", STEPS)
def test_fix_writes_casts_where_strong_types_exist(cli, check, name, target):
    onnx.save(network(STEPS[name][0]), "m.onnx")
    done = cli("fix", "m.onnx", "-o", "half.onnx", "--fp16", "--data", "x.npy", "--target", target)
    assert (done.status, "really rounded" in done.out, "2 of the 2 matrix products" in done.out) == (0, True, True)
    assert ("--stronglyTyped" in done.out.splitlines()[-1]) == (target == "10.3")
    assert loud(check("half.onnx", "--data", "x.npy", target=target)) == []


def test_a_wrong_conversion_is_caught(cli, monkeypatch):
    monkeypatch.setattr("trtdoctor.numeric.search.Search.passes", True)
    onnx.save(network(STEPS["angle"][0]), "m.onnx")
    done = cli("fix", "m.onnx", "-o", "half.onnx", "--fp16", "--data", "x.npy", "--target", "11")
    assert (done.status, "it changes the outputs" in done.out, Path("half.onnx").exists()) == (1, True, False)


def test_a_weakly_typed_build_ignores_casts(cli, check):
    onnx.save(network(STEPS["angle"][0]), "m.onnx")
    cli("fix", "m.onnx", "-o", "half.onnx", "--fp16", "--data", "x.npy", "--target", "11")
    run = check("half.onnx", "--fp16", target="10.3")
    assert (len(run.findings("casts-ignored")), "--stronglyTyped" in run.report["command"]) == (1, True)
    assert loud(check("half.onnx", "--command", run.report["command"], target="10.3")) == []


def test_types_that_cannot_be_simulated_are_not_checked(check):
    fp8 = model(
        "(float[4] x) => (float[4] y) { z = Cast<to=17>(zero) "
        "q = QuantizeLinear(x, s, z) y = DequantizeLinear(q, s, z) }",
        opset=19, ir=9, weights={"s": F32(1), "zero": F32(0)},
    )  # fmt: skip
    report = check(fp8, "--fp16", target="10.3").report
    assert (report["degree"], any("cannot be simulated" in note for note in report["notes"])) == ("predicted", True)


@pytest.mark.parametrize(
    ("target", "flags", "what", "mended"),
    [
        ("8.6", "--layerPrecisions=late:fp32", "does nothing without", True),
        ("8.6", "--precisionConstraints=obey --layerPrecisions=la*:fp32", "the pattern la* matches no layer", True),
        ("10.3", "--precisionConstraints=obey --layerPrecisions=*a*:fp32", "the pattern *a* matches no layer", True),
        ("10.3", "--precisionConstraints=obey --layerPrecisions=lte:fp32", "the model has no layer lte", False),
        ("10.3", "--precisionConstraints=obey --layerPrecisions=la*:fp32", None, True),
    ],
)
def test_the_users_layer_flags_are_read(check, target, flags, what, mended):
    proto = network("late = Add(h, one) step = Sin(late)")
    run = check(proto, "--command", f"trtexec --onnx=model.onnx --fp16 {flags}", target=target)
    assert [what in each["what"] for each in run.findings("layer-flags-ignored")] == [True] * bool(what)
    assert (loud(check(proto, "--command", run.report["command"], target=target)) == []) is mended


@pytest.mark.parametrize(
    ("target", "has", "lacks"), [("jetpack-6.2", "--allowGPUFallback", "?"), ("10.13", "trtexec", "--useDLACore=0")]
)
def test_the_closing_command_has_the_advice_on_the_dla(check, target, has, lacks):
    run = check(network("step = Erf(h)"), "--command", "trtexec --onnx=model.onnx --fp16 --useDLACore=0", target=target)
    words = shlex.split(run.report["command"])
    assert (has in words, lacks in words) == (True, False)
    assert check("model.onnx", "--command", run.report["command"], target=target).status == 0


def test_the_html_report_plots_the_error(cli):
    onnx.save(network(STEPS["angle"][0]), "m.onnx")
    page = cli("check", "m.onnx", "--fp16", "--data", "x.npy", "--target", "8.6", "--format", "html").out
    assert ("Error along the network" in page, "<title>step: " in page) == (True, True)


def test_buckets_of_positions_stay_in_fp32_beside_a_fragile_step(check):
    proto = model(
        "(float[N,16] x) => (float[N,16] y) { rows = Shape<end=1>(x) count = Squeeze(rows) "
        "positions = Range(first, count, first_step) real = Cast<to=1>(positions) up = Add(real, one) "
        "octave = Log(up) bucket = Cast<to=7>(octave) bias = Gather(w, bucket) h = Add(x, bias) "
        "late = Add(h, far) y = Sin(late) }",
        opset=17,
        weights={**WEIGHTS, "first": np.int64(0), "first_step": np.int64(1)},
    )
    for node in proto.graph.node:
        node.name = node.output[0]
    np.save("x.npy", RANDOM.normal(size=(8, 16)).astype(F32))
    [finding] = check(proto, "--fp16", "--shapes", "x:8x16", "--data", "x.npy").findings("precision-lost")
    assert {"up", "octave", "bucket", "late"} <= set(finding["nodes"])
    assert "bias" not in finding["nodes"]
