"""Whatever happens to TensorRT, there is a report, and nothing is left behind."""

import signal
import sys
from pathlib import Path

import pytest

from support.processes import is_gone, start, wait_for


@pytest.mark.parametrize(
    ("fault", "what"),
    [
        ("start:segfault", "TensorRT crashed while starting: segmentation fault (signal 11)"),
        ("parse:segfault", "TensorRT crashed while parsing the model: segmentation fault (signal 11)"),
        ("calibrate:abort", "TensorRT crashed while calibrating: aborted (signal 6)"),
        ("build:abort", "TensorRT crashed while building the engine: aborted (signal 6)"),
    ],
)
def test_a_crash_names_the_stage_and_quotes_the_log(cli, stand_in, fault, what):
    run = cli(*stand_in(fault=fault), "--int8")
    [finding] = run.findings("trial-crashed")
    assert (run.status, finding["what"]) == (1, what)
    assert finding["evidence"][-1]["text"].endswith(f"reached {fault.partition(':')[0]}")
    assert finding["nodes"] == ["first"] * fault.startswith("parse")


def test_a_hang_is_incomplete_work(cli, stand_in):
    run = cli(*stand_in(fault="build:hang"), "--timeout", "2")
    assert (run.status, run.report["verdict"]) == (3, "unknown")
    assert [finding["rule"] for finding in run.findings()] == ["trial-timed-out"]


@pytest.mark.parametrize(("fault", "confidence"), [("build:hog", "high"), ("build:killed", "medium")])
def test_running_out_of_memory(cli, stand_in, fault, confidence):
    [finding] = cli(*stand_in(fault=fault), "--max-memory", "200M").findings()
    assert (finding["rule"], finding["confidence"]) == ("trial-out-of-memory", confidence)


def test_a_trial_within_its_limits_is_quiet(cli, stand_in):
    assert cli(*stand_in(), "--max-memory", "200M", "--timeout", "60").findings() == []


@pytest.mark.parametrize("version", ["7.2.3", "8.6.1"])
def test_an_unknown_parser_error_names_the_node(cli, stand_in, version):
    [finding] = cli(*stand_in(version, fault='parse:Assertion failed: odd && "Too odd."')).findings()
    assert (finding["rule"], finding["nodes"]) == ("parser-rejected-node", ["first"])


def test_an_unknown_builder_error_is_quoted(cli, stand_in):
    [finding] = cli(*stand_in(fault="build:the moon is wrong")).findings()
    assert (finding["rule"], finding["evidence"][0]["text"]) == ("trial-build-failed", "[TRT] [E] the moon is wrong")


def test_a_known_error_of_several_lines_is_one_finding(cli, stand_in):
    message = "Error Code 1: Myelin ([shape.cpp:175] \nError during shape inference of\nfirst)"
    [finding] = cli(*stand_in(fault=f"build:{message}")).findings()
    assert (finding["rule"], len(finding["evidence"])) == ("graph-compiler-failed", 1)


def test_a_kernel_missing_only_from_the_fast_build_is_no_failure(cli, stand_in, recorded):
    run = cli(*stand_in(fault="fast build:Could not find any implementation for node first"))
    assert (run.report["verdict"], recorded("level")) == ("builds", [0, None])


@pytest.mark.parametrize(("options", "verdict"), [([], "unknown"), (["--shapes", "x:1x4"], "fails")])
def test_guessed_shapes_do_not_condemn_the_model(cli, stand_in, options, verdict):
    run = cli(*stand_in(batch="n", shape=[-1, 4], fault="build:reshape would change volume"), *options)
    assert run.report["verdict"] == verdict
    assert bool(run.findings("trial-needs-shapes")) is (verdict == "unknown")


@pytest.mark.parametrize(("options", "status"), [([], 0), (["--trial"], 3)])
def test_tensorrt_without_a_gpu_leaves_the_prediction(cli, stand_in, options, status):
    run = cli(*stand_in(fault="start:CUDA initialization failure with error: 35"), *options)
    assert (run.status, run.report["verdict"]) == (status, "likely-builds")
    assert "needs a GPU" in str(run.report["notes"])


def start_hanging(arguments, recorded):
    process = start(*arguments)
    wait_for(lambda: recorded("pids"))
    return process


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_no_process_and_no_file(stand_in, recorded, stop):
    process = start_hanging(stand_in(fault="build:hang", helper=1), recorded)
    process.send_signal(stop)
    assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == 128 + stop
    wait_for(lambda: all(map(is_gone, recorded("pids")[0])))
    assert list(Path("scratch").iterdir()) == []


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux ties a child to its parent")
def test_the_worker_does_not_outlive_a_killed_parent(stand_in, recorded):
    process = start_hanging(stand_in(fault="build:hang"), recorded)
    [[worker]] = recorded("pids")
    assert not is_gone(worker)
    process.kill()
    process.communicate()
    wait_for(lambda: is_gone(worker))


def test_a_library_that_the_parser_cannot_open_fails_the_check(cli, stand_in):
    run = cli(*stand_in(fault="parse:raise Unable to open library: libnvinfer_vc_plugin.so.8"))
    [finding] = run.findings()
    assert (run.status, run.report["verdict"], "libnvinfer-vc-plugin8" in finding["fix"]) == (1, "fails", True)
    assert "node first" not in [each["place"] for each in finding["evidence"]]


def test_another_exception_is_not_held_against_the_model(cli, stand_in):
    run = cli(*stand_in(fault="parse:raise incompatible function arguments"))
    assert (run.status, run.report["verdict"], run.findings()) == (0, "likely-builds", [])
