"""Limits that few exports meet: the releases that have each, and what the real parser and builder say."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from support.probes import probes
from trtdoctor.diagnosis import discovery

MODEL_RULES = {rule.id for rule in discovery.rules("model")}
RTX = "rtx-1.7"
QDQ, CALL, ATTRIBUTE = "qdq-unsupported", "local-function-unsupported", "unsupported-attribute"
RANK, TYPE, DYNAMIC = "unsupported-rank", "unsupported-type", "dynamic-shape-unsupported"

# The probe and its rule; the releases that refuse it, that probably do, and that do not; a near miss for the first.
CASES = [
    ("qdq_scalar", QDQ, "10.13 11.0 rtx-1.6", "10.12 11.1", f"10.11 {RTX}", "qdq_scalar_axis_0"),
    ("qdq_scalar_axis_1", QDQ, "10.3 8.2 11.0 rtx-1.6", "11.1", f"8.0 {RTX}", "qdq_scalar_axis_0"),
    ("dq_scalar_constant", QDQ, f"{RTX} rtx-1.4", "9.0 11.0", "8.6", "dq_vector_constant"),
    ("qdq_vector_default_axis", QDQ, f"10.13 {RTX}", "", "10.11", "qdq"),
    ("qdq_dynamic_axis", QDQ, f"8.0 10.11 10.13 {RTX}", "10.12", "", "qdq_activation_per_channel"),
    ("qdq_dynamic_batch", QDQ, "10.11", "10.12", f"10.13 {RTX}", "qdq_activation_per_channel"),
    ("qdq_zero_scale_half", QDQ, f"9.0 11.0 {RTX}", "", "", "qdq_half"),
    ("qdq_zero_scale_bfloat16", QDQ, f"9.0 11.0 {RTX}", "", "", "qdq_half"),
    ("q_output_uint8", "qdq-uint8", f"10.0 11.0 {RTX}", "", "9.3", "q_output_int8"),
    ("loop_blank_condition", "loop-unsupported", f"10.3 7.0 {RTX}", "", "", "loop_unread_condition"),
    ("deconv_output_shape_dynamic", DYNAMIC, f"7.1 11.0 {RTX}", "", "7.0", "deconv_output_shape"),
    ("deconv_output_shape_large", ATTRIBUTE, f"7.1 11.0 {RTX}", "", "7.0", "deconv_output_shape"),
    ("deconv_1d_output_shape", ATTRIBUTE, f"8.5 11.0 {RTX}", "", "", "deconv_output_shape"),
    ("conv_1d_computed", ATTRIBUTE, "10.4 10.3 10.10", "10.11", f"10.12 {RTX}", "conv_2d_computed"),
    ("group_norm_21_5d", RANK, "10.9 10.13", "10.14", f"10.15 {RTX}", "group_norm_21"),
    ("group_norm_21_3d", RANK, "", "10.9 10.14", f"10.15 {RTX}", "group_norm_21"),
    ("batch_norm_not_spatial", RANK, f"8.0 11.0 {RTX}", "", "7.2", "batch_norm_spatial"),
    ("dropout_blank_mask", "unsupported-output", f"10.6 11.0 {RTX}", "", "10.5", "conv"),
    ("slice_fewer_starts_int32", "invalid-model", f"8.6 {RTX}", "11.4", "9.0 11.0 rtx-1.6", "slice_all_starts_int32"),
    ("slice_fewer_starts_dynamic", "invalid-model", f"10.3 8.6 {RTX}", "", "", "slice_fewer_starts_int32"),
    ("fill_uint8", TYPE, f"10.10 11.0 {RTX}", "", "10.9", "fill_int32"),
    ("resize_tf_sizes", ATTRIBUTE, f"8.0 11.0 {RTX}", "", "", "resize_tf_scales"),
    ("hardmax_1d", RANK, f"9.2 11.0 {RTX}", "", "", "hardmax"),
    ("hardmax_far_axis", RANK, "9.2 11.0 rtx-1.5", "", f"11.2 {RTX}", "hardmax"),
    ("hardmax_flattened_dynamic", DYNAMIC, f"9.2 11.0 {RTX}", "", "", "hardmax_flattened"),
    ("gemm_half_alpha", TYPE, "rtx-1.4", "", f"10.16 rtx-1.5 {RTX}", "gemm_half"),
    ("gemm_half_beta", TYPE, "rtx-1.4", "", f"10.16 rtx-1.5 {RTX}", "gemm_half"),
    ("lstm_no_hidden_size", ATTRIBUTE, f"7.0 11.0 {RTX}", "", "", "lstm"),
    ("rnn_affine", ATTRIBUTE, f"7.0 11.0 {RTX}", "", "", "rnn_alphas"),
    ("rnn_alphas_differ", ATTRIBUTE, f"7.0 11.0 {RTX}", "", "", "rnn_alphas"),
    ("function_fewer_inputs", CALL, f"9.0 11.0 {RTX}", "", "", "function"),
    ("function_blank_input", CALL, f"9.0 11.0 {RTX}", "", "", "function"),
    ("function_fewer_outputs", CALL, f"10.6 11.0 {RTX}", "", "10.5", "function"),
    ("function_named_attention", CALL, f"10.14 {RTX}", "", "10.13", "function"),
    ("function_named_rotary", CALL, f"10.15 {RTX}", "", "10.14", "function"),
]


def found(check, probe, target):
    loud = (each for each in check(probe, target=target).findings() if each["severity"] != "info")
    # Some probes need a newer opset than the oldest release that has their limit.
    return [(each["rule"], each["severity"]) for each in loud if each["rule"] in MODEL_RULES - {"opset-too-new"}]


@pytest.mark.parametrize(("probe", "rule", "refusing", "doubted", "taking", "near"), CASES, ids=[c[0] for c in CASES])
def test_a_limit_holds_for_its_releases(check, probe, rule, refusing, doubted, taking, near):
    expected = {target: [(rule, "error")] for target in refusing.split()}
    expected |= {target: [(rule, "warning")] for target in doubted.split()}
    expected |= {target: [] for target in taking.split()}
    assert {target: found(check, probes()[probe], target) for target in expected} == expected
    assert found(check, probes()[near], next(iter(expected))) == []


ASK = """
import json, pathlib, tensorrt_rtx as trt
logger = trt.Logger(trt.Logger.INTERNAL_ERROR)
builder, refused = trt.Builder(logger), []
for path in pathlib.Path().glob("*.onnx"):
    network = builder.create_network(0)
    parser = trt.OnnxParser(network, logger)
    taken = parser.parse(path.read_bytes())
    if taken and path.stem.startswith("dq_"):  # the only limit of the builder
        taken = builder.build_serialized_network(network, builder.create_builder_config())
    refused += [] if taken else [path.stem]
pathlib.Path("refused.json").write_text(json.dumps(refused))
"""


def test_the_real_tensorrt_refuses_just_those(rtx):
    for probe in {name for case in CASES for name in (case[0], case[-1])}:
        Path(f"{probe}.onnx").write_bytes(probes()[probe].SerializeToString())
    subprocess.run([sys.executable, "-c", ASK], check=True, capture_output=True)
    assert set(json.loads(Path("refused.json").read_text())) == {case[0] for case in CASES if RTX in case[2]}


@pytest.mark.parametrize(
    ("probe", "rule"), [("loop_blank_condition", "loop-unsupported"), ("function_named_attention", CALL)]
)
def test_a_trial_confirms_the_cause_and_blames_nothing_else(rtx, cli, probe, rule):
    Path("model.onnx").write_bytes(probes()[probe].SerializeToString())
    [report] = cli("check", "model.onnx", "--target", RTX, "--trial", "--format", "json").reports
    assert [(each["rule"], each["source"]) for each in report["findings"]] == [(rule, "trial")]


@pytest.mark.parametrize(
    ("name", "target", "solved_in"), [("qdq_scalar", "10.16", "11.4"), ("qdq_dynamic_batch", "10.11", "10.13")]
)
def test_a_release_that_probably_refuses_it_too_is_no_upgrade(check, name, target, solved_in):
    [finding] = check(probes()[name], target=target).findings(QDQ)
    assert finding["solved_in"] == solved_in
