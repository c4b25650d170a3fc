"""`build` saves an engine only if that very engine is right, and `--verify` builds as the user would."""

import sys
from pathlib import Path

import numpy as np
import onnx
import pytest

import trtdoctor
from support.models import convnet, model


@pytest.fixture
def build(cli, stand_in):
    def run(*options, version="8.6.1", **settings):
        return cli("build", *stand_in(version, **settings)[1:], "-o", "model.engine", *options)

    return run


def files():
    return sorted(file.name for file in Path().iterdir() if file.name != "stand_in.jsonl")


@pytest.mark.parametrize("version", ["7.2.3", "8.6.1", "10.3.0", "11.1.0"])
def test_a_right_engine_is_saved(build, recorded, version):
    run = build(version=version)
    assert (run.status, run.report["degree"], run.report["engine"]) == (0, "verified", "model.engine")
    assert (files(), Path("model.engine").read_bytes()) == (["model.engine", "model.onnx"], b"ftrt1")
    assert recorded("level") == [None]
    assert "--saveEngine=model.engine" in run.report["command"]


@pytest.mark.parametrize("options", [(), ("--fp16",), ("--ignore", "outputs-differ")])
def test_a_wrong_engine_is_never_saved(build, options):
    Path("model.engine").write_text("the old one")
    run = build("--force", *options, gain=1.5)
    assert (run.status != 0, run.report["degree"], run.report["engine"]) == (True, "built", None)
    assert (files(), Path("model.engine").read_text()) == (["model.engine", "model.onnx"], "the old one")


def test_an_engine_that_is_wrong_in_fp16_is_built_again(build, recorded):
    run = build("--fp16", fp16_gain=2)
    assert (run.status, Path("model.engine").read_bytes(), recorded("flags")) == (0, b"ftrt1", [["FP16"], []])
    assert run.findings("precision-given-up")[0]["what"] == "the engine is built without FP16"
    assert "--fp16" not in run.report["command"]
    assert {"label": "settled on", "text": "an engine in the model's own types"} in run.report["examined"]


def test_kept_nodes_reach_the_builder_and_the_command(build, recorded):
    run = build("--fp16", "--keep-fp32", "fir*", fp16_gain=2)
    assert (run.status, run.findings("precision-given-up"), recorded("layers")) == (0, [], [{"first": "float32"}])
    assert "--layerPrecisions=first:fp32 --layerOutputTypes=first:fp32" in run.report["command"]


def test_an_engine_that_does_not_run_is_an_error(build):
    run = build(fault="run:Error Code 7: Internal Error (the branches differ)")
    assert (run.status, len(run.findings("engine-does-not-run")), files()) == (1, 1, ["model.onnx"])


@pytest.mark.parametrize(
    ("level", "gain", "status", "degree"), [(0, 1, 0, "verified"), (0, 1.5, 1, "built"), (1e-4, 1, 3, "built")]
)
def test_a_random_model_is_verified_only_without_its_noise(cli, stand_in, level, gain, status, degree):
    options = stand_in(gain=gain)[1:]
    graph = "(float[1,4] x) => (float[1,4] y) { r = Relu(x) n = RandomNormalLike(x) m = Mul(n, level) y = Add(r, m) }"
    onnx.save(model(graph, weights={"level": np.float32(level)}), "model.onnx")
    run = cli("build", *options, "-o", "model.engine")
    assert (run.status, run.report["degree"]) == (status, degree)
    assert ("random numbers have no effect" in run.out, "set it to zero" in run.out) == (not level, bool(level))


def test_out_of_time_is_incomplete(build):
    run = build("--timeout", "1", fault="build:hang")
    assert (run.status, run.report["engine"], files()) == (3, None, ["model.onnx"])


def test_an_existing_engine_needs_force_and_an_input_is_never_replaced(build):
    Path("model.engine").write_text("mine")
    assert "pass --force" in build().err
    assert "is an input" in build("-o", "model.onnx", "--force").err


def test_for_another_machine_it_leaves_the_repaired_model_and_the_command(cli):
    onnx.save(model("(float[4] x) => (float[4] y) { y = Gelu(x) }", opset=20), "m.onnx")
    run = cli("build", "m.onnx", "-o", "m.engine", "--target", "jetpack-5.1.2", "--format", "json")
    assert (run.status, run.report["engine"], files()) == (3, None, ["m.engine.onnx", "m.onnx"])
    assert "trtexec --onnx=m.engine.onnx --saveEngine=m.engine" in run.report["command"]
    assert "Gelu" not in [node.op_type for node in onnx.load("m.engine.onnx").graph.node]


@pytest.mark.parametrize("options", [{}, {"fp16": True}, {"int8": True, "data": "data.npy"}])
def test_without_a_gpu_a_real_engine_is_saved_and_not_called_verified(rtx, options):
    onnx.save(convnet(), "m.onnx")
    np.save("data.npy", np.random.default_rng(0).standard_normal((8, 3, 16, 16)).astype(np.float32))
    report = trtdoctor.build("m.onnx", "m.engine", target=rtx, python=sys.executable, **options)
    if report.degree is trtdoctor.Degree.VERIFIED:
        pytest.skip("this machine has a GPU")
    assert (report.engine, report.degree, report.complete) == ("m.engine", "built", False)
    assert (Path("m.engine").read_bytes()[:4], "UNVERIFIED" in report.summary) == (b"vtrt", True)


def test_verify_builds_at_the_users_level_and_a_quick_trial_verifies_nothing(cli, stand_in, recorded):
    assert cli(*stand_in()).report["degree"] == "built"
    assert cli(*stand_in(), "--verify").report["degree"] == "verified"
    assert cli(*stand_in(), "--verify", "--builderOptimizationLevel", "5").report["degree"] == "verified"
    assert recorded("level") == [0, None, 5]


def test_a_setting_that_the_trial_lacks_is_not_verified(cli, stand_in):
    report = cli(*stand_in(), "--verify", "--command", "trtexec --onnx=model.onnx --sparsity=force").report
    assert (report["degree"], any("--sparsity" in note for note in report["notes"])) == ("built", True)


@pytest.mark.parametrize(("gain", "rules"), [("1", []), ("2", ["outputs-differ"])])
def test_the_users_own_engine_is_compared(cli, stand_in, recorded, gain, rules):
    Path("mine.engine").write_bytes(b"ftrt" + gain.encode())
    _, engine = cli(*stand_in(), "mine.engine", "--verify", "--ignore", "engine-cut-off").reports
    assert [each["rule"] for each in engine["findings"] if each["source"] == "trial"] == rules
    assert recorded("level") == [0]
