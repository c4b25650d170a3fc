"""`explain` names the cause of slowness from the numbers, and is quiet on a healthy profile."""

import json
from pathlib import Path

import numpy as np
import onnx
import pytest

from support.models import model
from support.reports import HOSTILE


def summary(compute=2.0, enqueue=0.3, h2d=0.2, d2h=0.1, mean=None, seconds=3.0, before="", after=""):
    times = {"Enqueue Time": enqueue, "H2D Latency": h2d, "GPU Compute Time": compute, "D2H Latency": d2h}
    means = {**times, "GPU Compute Time": mean or compute}
    rows = (
        f"{name}: min = {ms} ms, max = {ms * 2} ms, mean = {means[name]} ms, median = {ms} ms"
        for name, ms in times.items()
    )
    lines = [
        before,
        "=== Performance summary ===",
        *rows,
        f"Total Host Walltime: {seconds} s",
        f"Total GPU Compute Time: {seconds * 0.9} s",
        after,
    ]
    return "\n".join(f"[01/02/2026-03:04:05] [I] {line}" for line in lines)


EVEN = {f"conv{number}": 0.1 for number in range(12)}


def profile(**more):
    return json.dumps(
        [
            {"count": 100},
            *({"name": name, "timeMs": ms * 100, "averageMs": ms} for name, ms in {**EVEN, **more}.items()),
        ]
    )


def layers(kind):
    rows = [{"Name": name, "LayerType": "CaskConvolution", "Inputs": [{"Format/Datatype": kind}]} for name in EVEN]
    return json.dumps({"Layers": rows})


def dla(pieces):
    return "\n".join([*(f"[DlaLayer] {{ForeignNode[c{n}]}}" for n in range(pieces)), "[GpuLayer] PLUGIN_V2: norm"])


@pytest.fixture
def explain(cli):
    def run(*texts, more=()):
        for number, text in enumerate(texts):
            Path(f"{number}.txt").write_text(text, errors="replace")
        return cli("explain", *(f"{number}.txt" for number in range(len(texts))), "--format", "json", *more)

    return run


def warnings(report):
    return [each["rule"] for each in report["findings"] if each["severity"] != "info"]


SKIPPED = "[W] [TRT] Skipping tactic 3 due to insufficient memory on requested size of 9\n"


@pytest.mark.parametrize(
    ("rule", "slow", "healthy"),
    [
        ("launch-bound", summary(enqueue=2.4), summary(enqueue=1.5)),
        ("copy-bound", summary(h2d=2.5), summary(h2d=1.5)),
        ("timing-unsteady", summary(mean=2.6), summary(after="coefficient of variance = 4.2%")),
        (
            "profiler-distorts-timing",
            summary(enqueue=2.1, before="Profile: Enabled"),
            summary(before="Profile: Enabled\nSeparate profiling: Enabled"),
        ),
        ("engine-all-fp32", layers("Row major linear FP32"), layers("Half")),
        (
            "reformats-take-time",
            profile(QuantizeLinear_1=0.2, QuantizeLinear_2=0.2),
            profile(**{"w + QuantizeLinear_1 + Conv": 0.4}),
        ),
        ("dla-split", dla(4), dla(1)),
        ("layer-dominates", profile(big=2.0), profile(big=0.5)),
        ("data-dependent-shapes-slow", profile(NonZero_3=1.0), profile(NonZero_3=0.1)),
        ("tactics-lost", SKIPPED * 30 + summary(), SKIPPED * 2 + summary()),
        ("build-slow", summary(before="Engine built in 900.5 sec."), summary(before="Engine built in 90 sec.")),
    ],
    ids=lambda value: value[:26].strip("[{"),
)
def test_each_cause(explain, rule, slow, healthy):
    run = explain(slow)
    assert (warnings(run.report), run.status, run.report["verdict"] != "fails") == ([rule], 0, True)
    assert warnings(explain(healthy).report) == []


@pytest.mark.parametrize(("output", "cut"), [("boxes", True), ("speech", False)])
def test_only_a_detector_is_told_to_cut_off_its_head(explain, output, cut):
    graph = f"(float[1,4] x) => (int64[2,?] {output}) {{ m = MatMul(x, w) {output} = NonZero(m) }}"
    onnx.save(model(graph, weights={"w": np.ones((4, 4), np.float32)}), "m.onnx")
    [finding] = explain(profile(NonZero_3=1.0), more=["--model", "m.onnx"]).findings("data-dependent-shapes-slow")
    assert ("cut-off-head" in finding["fix"], "torch.where" in finding["fix"]) == (cut, not cut)


def test_few_runs_are_only_noted(explain):
    assert [each["severity"] for each in explain(summary(seconds=0.01)).findings("timing-unsteady")] == ["info"]


def test_the_costliest_cause_comes_first(explain):
    report = explain(profile(big=3.0, QuantizeLinear_1=0.6, QuantizeLinear_2=0.6)).report
    assert warnings(report) == ["layer-dominates", "reformats-take-time"]
    assert report["findings"][0]["why"].endswith("at most 56% of the time")


TABLES = {
    "8.2": ("Layer   Time (ms)   Avg. Time (ms)   Time %", "   {name}   {total}   {ms}   8.3"),
    "8.5": ("Layer   Time (ms)   Avg. Time (ms)   Median Time (ms)   Time %", "{name}   {total}   {ms}   {ms}   8.3"),
    "10": ("   Time(ms)     Avg.(ms)   Median(ms)   Time(%)   Layer", "   {total}   {ms}   {ms}   8.3   {name}"),
    "own": ("my profile", "{name}: {ms} ms"),
}


@pytest.mark.parametrize("prefix", ["", "[01/02/2026-03:04:05] [I] "])
@pytest.mark.parametrize("kind", TABLES)
def test_every_form_of_table_is_read(explain, kind, prefix):
    head, row = TABLES[kind]
    rows = [
        row.format(name=name, total=ms * 10, ms=ms) for name, ms in {**EVEN, "Tile 2 + Add": 2.0, "Total": 3.2}.items()
    ]
    timing = explain("\r\n".join(prefix + line for line in (head, *rows))).report["timing"]
    assert (timing["slowest_layers"][0], round(timing["layers_total"], 3)) == (["Tile 2 + Add", 2.0], 3.2)


def test_the_files_of_one_engine_are_joined_and_speak_of_the_models_nodes(explain):
    proto = model("(float[4] x) => (float[4] y) { y = Relu(x) }")
    proto.graph.node[0].name = "big"
    onnx.save(proto, "m.onnx")
    runs = json.dumps([{"startEnqMs": 0, "endEnqMs": 0.2, "h2dMs": 0.1, "computeMs": 3.2, "d2hMs": 0.1}] * 20)
    report = explain(profile(big=2.0), layers("Half"), runs, more=["m.onnx"]).report
    assert (report["findings"][0]["nodes"], report["timing"]["compute"]["median"]) == (["big"], 3.2)
    assert report["timing"]["by_precision"] == pytest.approx({"not stated": 2.0, "FP16": 1.2})


def test_two_profiles_are_compared_layer_by_layer(explain):
    first, second = explain(profile(), profile(conv3=0.5)).reports
    assert (warnings(first), warnings(second)) == ([], ["got-slower"])
    assert second["findings"][0]["evidence"][0]["text"] == "from 0.1 to 0.5 ms"
    assert warnings(explain(profile(conv3=0.5), profile()).reports[1]) == []


@pytest.mark.parametrize(
    "text", [profile()[:-30], layers("Half")[:99], '[{"count": 1}, {"name": "a", "averageMs": "x"}]']
)
def test_a_damaged_file_gets_a_clear_error(explain, text):
    run = explain(text)
    assert (run.status, "damaged" in run.err, "bug" in run.err) == (2, True, False)


def test_names_that_trtexec_does_not_escape_are_read(explain):
    text = '[\n  { "count" : 1 }\n, { "name" : "a "b" \\c", "timeMs" : 1, "averageMs" : 1 }\n]'
    assert explain(text).report["timing"]["slowest_layers"] == [['a "b" \\c', 1]]


def test_layer_names_stay_text_in_the_page(explain):
    page = explain(profile(**{HOSTILE: 9.0}), more=["--format", "html"]).out
    assert ("Where the time goes" in page, "<script>document" in page, "<img" in page) == (True, False, False)


@pytest.mark.parametrize(("limit", "status"), [(3, 0), (1, 1)])
def test_a_missed_latency_exits_with_1_and_leaves_the_verdict(cli, stand_in, limit, status):
    run = cli(*stand_in(ms=2), "--max-latency", limit)
    assert (run.status, run.report["verdict"], run.report["timing"]["compute"]["median"]) == (status, "builds", 2)
    assert len(run.findings("latency-too-high")) == status


def test_an_engine_is_timed_without_its_model(cli, stand_in):
    Path("a.engine").write_bytes(b"ftrt1")
    assert cli("check", "a.engine", *stand_in(ms=2)[2:], "--time").report["timing"]["compute"]["median"] == 2


def test_build_says_when_the_lower_precision_bought_nothing(cli, stand_in):
    arguments = ["build", *stand_in()[1:], "-o", "m.engine", "--fp16", "--force"]
    assert not cli(*arguments).findings("precision-gains-nothing")
    assert cli(*arguments, "--time").findings("precision-gains-nothing")


@pytest.mark.parametrize(("skip", "fires"), [("x", True), ("d", False)])
def test_a_residual_branch_without_q_dq_is_foreseen(check, skip, fires):
    proto = model(
        f"""(float[1,2,4,4] x) => (float[1,2,4,4] y) {{ q = QuantizeLinear(x, s, z) d = DequantizeLinear(q, s, z)
            c = Conv(d, w) y = Add(c, {skip}) }}""",
        weights={"s": np.float32(0.1), "z": np.int8(0), "w": np.ones((2, 2, 1, 1), np.float32)},
    )
    assert bool(check(proto).findings("qdq-forces-reformats")) is fires


@pytest.mark.parametrize(("length", "fires"), [(400, True), (32, False)])
def test_an_optimum_shape_far_from_the_data_is_noted(check, length, fires):
    np.save("x.npy", np.random.default_rng(0).normal(size=(2, length)).astype(np.float32))
    shapes = ["--minShapes=x:1x1", "--optShapes=x:1x16", "--maxShapes=x:1x512"]
    run = check(model("(float[1,T] x) => (float[1,T] y) { y = Relu(x) }"), *shapes, "--data", "x.npy")
    assert (run.status, bool(run.findings("opt-shape-far-from-data"))) == (0, fires)


@pytest.mark.parametrize(("mode", "advice"), [(2, ["sudo nvpmodel -m 0"]), (0, [])])
def test_a_jetsons_power_mode_is_reported(cli, mode, advice):
    files = {
        "etc/nv_tegra_release": "# R36 (release), REVISION: 4.3",
        "etc/nvpmodel.conf": (
            "< POWER_MODEL ID=0 NAME=MAXN >\nGPU MAX_FREQ -1\n< POWER_MODEL ID=2 "
            "NAME=MODE_30W >\nGPU MAX_FREQ 612000000\n"
        ),
        "var/lib/nvpmodel/status": f"pmode:000{mode}",
    }
    for name, text in files.items():
        Path("root", name).parent.mkdir(parents=True, exist_ok=True)
        Path("root", name).write_text(text)
    found = cli("host", "--root", "root", "--format", "json").findings("gpu-held-back")
    assert [each["fix"].split("\n")[1].strip() for each in found] == advice
