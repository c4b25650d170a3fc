"""Verdicts, exit statuses, and how findings are joined."""

import pytest
from msgspec.structs import replace

from support.models import convnet
from trtdoctor.diagnosis import discovery
from trtdoctor.findings import Claim, Confidence, Finding, Severity


@pytest.fixture
def add_model_rule(monkeypatch):
    def add(check):
        real = discovery.rules
        extra = replace(real("model")[0], id="extra", check=check, needs={}, required=())
        monkeypatch.setattr(discovery, "rules", lambda subject: (*real(subject), *[extra] * (subject == "model")))

    return add


def wrong_prediction():
    yield Finding(
        severity=Severity.ERROR, what="it fails", evidence=(), why="", fix="", confidence=Confidence.HIGH, basis=""
    )


def test_a_crashed_rule_is_no_pass(check, add_model_rule):
    add_model_rule(lambda: 1 / 0)
    run = check(convnet())
    [report] = run.reports
    assert (run.status, report["verdict"]) == (3, "unknown")
    assert report["checks"]["crashed"] == [{"rule": "extra", "error": "ZeroDivisionError: division by zero"}]
    assert "unsupported-operator" in report["checks"]["passed"]


def test_a_rule_without_its_facts_is_skipped_with_the_reason(check):
    skipped = {group["reason"]: group["rules"] for group in check(convnet()).report["checks"]["skipped"]}
    assert "trial-crashed" in skipped["--no-trial"]


def test_the_trial_overrules_a_prediction(cli, rtx, fixtures, add_model_rule):
    add_model_rule(wrong_prediction)
    run = cli("check", fixtures / "convnet.onnx", "--target", rtx, "--format", "json")
    assert (run.status, run.report["verdict"]) == (0, "builds")
    assert [(each["severity"], each["what"]) for each in run.findings()] == [
        ("info", "the trial overruled a prediction: it fails")
    ]


@pytest.mark.parametrize(("claim", "left"), [(Claim.BUILD_FAILS, "info"), (Claim.WRONG_RESULTS, "warning")])
def test_the_trial_overrules_only_a_warning_that_the_build_may_fail(cli, rtx, fixtures, add_model_rule, claim, left):
    add_model_rule(lambda: [replace(each, severity=Severity.WARNING, claim=claim) for each in wrong_prediction()])
    [finding] = cli("check", fixtures / "convnet.onnx", "--target", rtx, "--format", "json").findings()
    assert finding["severity"] == left


@pytest.mark.parametrize(
    ("target", "way"),
    [
        ("8.6", "TensorRT 10.0 solves this"),
        ("jetpack-5.1", "TensorRT 10.0 solves this: Orin gets it with JetPack 6.1; no JetPack brings it to Xavier"),
    ],
)
def test_the_oldest_release_that_solves_it(check, fixtures, target, way):
    [finding] = check(fixtures / "mlp.onnx", target=target).findings("unsupported-operator")
    assert (finding["solved_in"], finding["upgrade"]) == ("10.0", way)
    assert finding["repair"].startswith("trtdoctor fix ")


def test_no_release_is_promised_where_none_helps(check, fixtures):
    [finding] = check(fixtures / "detector_head.onnx").findings("topk-k-too-large")
    assert finding["solved_in"] is None


def test_an_ignored_rule_is_named_in_a_note(check, fixtures):
    run = check(fixtures / "detector_head.onnx", "--ignore", "topk-k-too-large")
    assert run.status == 0
    assert "ignored as asked: topk-k-too-large" in run.report["notes"]
