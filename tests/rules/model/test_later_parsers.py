"""Where the limits of the parsers from 10.10 on begin and end, and what a log says of them."""

import subprocess
import sys
from pathlib import Path

import pytest

from support.models import model
from support.probes import probes
from trtdoctor.diagnosis import discovery

MODEL_RULES = {rule.id for rule in discovery.rules("model")}
RTX = "rtx-1.7"
MORE_MODELS = {
    "quantized_attention": """(float16[1,2,8,16] q, float16 s) => (float16[] y)
        { y = trt.TRT_QuantizedAttention(q, q, q, "", s) }""",
}

# The probe and its rule; the releases that refuse it, that probably do, and that do not; a near miss for the first.
CASES = [
    ("loop_stacks_without_limit", "loop-unsupported", f"10.11 11.0 {RTX}", "", "10.10", "loop_stacks"),
    ("loop_stacks_largest_limit", "loop-unsupported", f"10.11 11.0 {RTX}", "", "10.10", "loop_stacks"),
    ("loop_counter_largest_limit", "loop-unsupported", f"10.11 11.0 {RTX}", "", "", "loop"),
    ("scan_without_state", "loop-unsupported", f"11.0 7.1 {RTX}", "", "7.0", "scan"),
    ("scan_negative_axis", "loop-unsupported", f"11.0 10.0 {RTX}", "8.6", "", "scan"),
    ("scan_negative_output_axis", "loop-unsupported", f"11.0 {RTX}", "8.6", "", "scan"),
    ("gru_half", "unsupported-type", "11.0", "11.1", f"10.16 {RTX}", "gru_half_state"),
    ("rnn_half", "unsupported-type", "11.0", "11.1", f"10.16 {RTX}", "gru_half_state"),
    ("gru_bfloat16", "unsupported-type", f"11.0 {RTX}", "", "10.16", "gru_half_state"),
    ("variance_norm_half", "unsupported-type", f"11.0 {RTX}", "", "10.16", "conv"),
    ("attention_past", "unsupported-value", f"10.15 {RTX}", "", "", "attention_half"),
    ("attention_softcap", "unsupported-attribute", f"10.14 {RTX}", "", "", "attention_half"),
    ("attention_precision", "unsupported-attribute", f"10.14 {RTX}", "", "", "attention_half"),
    ("attention_blank_outputs", "unsupported-output", f"10.15 {RTX}", "10.14", "", "attention_half"),
    ("attention_onnx_runtime", "unsupported-rank", f"10.15 {RTX}", "", "", "attention_3d"),
    ("quantized_attention_3d", "unsupported-rank", f"10.15 {RTX}", "", "", "quantized_attention"),
    ("rotary_3d_without_heads", "unsupported-attribute", f"10.15 {RTX}", "", "", "rotary_3d"),
    ("rotary_onnx_runtime", "unsupported-attribute", f"11.0 {RTX}", "", "", "rotary"),
    ("rotary_3d_dynamic_width", "dynamic-shape-unsupported", f"10.15 {RTX}", "", "", "rotary_3d"),
    ("rotary_blank_positions", "unsupported-value", f"10.15 {RTX}", "", "", "rotary"),
    ("tensor_scatter_3d", "unsupported-rank", f"10.15 {RTX}", "", "", "tensor_scatter"),
    ("tensor_scatter_5d", "unsupported-rank", f"10.15 {RTX}", "", "", "tensor_scatter"),
    ("tensor_scatter_axis", "unsupported-attribute", f"10.15 {RTX}", "", "", "tensor_scatter"),
    ("tensor_scatter_circular", "unsupported-attribute", f"10.15 {RTX}", "", "", "tensor_scatter"),
    ("cache_update_circular", "unsupported-attribute", f"11.0 {RTX}", "", "", "tensor_scatter"),
    ("window_half", "unsupported-type", f"11.0 10.4 {RTX}", "", "", "window"),
    ("stft_without_length", "unsupported-value", f"11.0 10.5 {RTX}", "", "", "stft"),
    ("stft_complex", "unsupported-value", f"11.0 {RTX}", "", "", "stft"),
    ("stft_dynamic_parts", "dynamic-shape-unsupported", f"11.0 {RTX}", "", "", "stft"),
    ("stft_half", "unsupported-type", "11.0", "", RTX, "stft"),
    ("squeeze_dynamic", "dynamic-shape-unsupported", "11.0 10.11", "11.1", RTX, "squeeze_static"),
    ("roi_align_dynamic_boxes", "dynamic-shape-unsupported", f"11.0 10.11 {RTX}", "", "", "roi_align"),
    ("resize_axes_dynamic", "dynamic-shape-unsupported", f"11.0 10.0 {RTX}", "", "", "resize_axes_computed"),
    ("deform_conv_bfloat16", "unsupported-type", "11.0 10.6", "", "", "deform_conv"),
    ("deform_conv_blank_bias", "unsupported-value", "11.0 10.10", "10.9", "", "deform_conv"),
    ("gemm_blank_bias", "unsupported-value", f"11.0 10.10 {RTX}", "10.9", "", "conv"),
    ("dropout_blank_mode", "unsupported-value", f"11.0 {RTX}", "10.9", "", "conv"),
    ("qdq_blank_zero_point", "unsupported-value", f"11.0 {RTX}", "10.9", "", "qdq_no_zero_point"),
    ("slice_blank_steps", "unsupported-value", f"11.0 {RTX}", "10.9", "", "slice_from_argmax"),
    ("squeeze_blank_axes", "unsupported-value", f"11.0 {RTX}", "10.9", "", "squeeze_static"),
    ("split_blank_sizes", "unsupported-value", f"11.0 {RTX}", "10.9", "", "conv"),
    ("trilu_blank_diagonal", "unsupported-value", f"11.0 {RTX}", "10.9", "", "trilu_4d"),
    ("log_sum_exp_computed_axes", "input-not-constant", f"10.15 {RTX}", "", "10.13 10.14", "log_sum_exp_then_reshape"),
    ("log_sum_exp_then_reshape", "parser-misreads-node", "10.13 10.0", "10.14", f"10.15 {RTX}", "reduce_axes_constant"),
    ("qdq_default_axis", "qdq-unsupported", "10.11", "10.12", f"10.13 {RTX}", "qdq_activation_per_channel"),
    ("qdq_scales_for_first_axis", "qdq-unsupported", f"10.13 {RTX}", "", "10.11", "qdq_default_axis"),
    ("dq_output_type", "qdq-unsupported", "10.16 10.11", "", f"11.0 {RTX}", "qdq"),
    ("qdq_blocks_of_one", "qdq-unsupported", f"11.0 10.0 {RTX}", "", "", "qdq_blocks"),
    ("qdq_blocks_uneven", "qdq-unsupported", f"11.0 10.0 {RTX}", "", "", "qdq_blocks"),
    ("fp4_dynamic_wide", "qdq-unsupported", f"11.0 10.8 {RTX}", "", "", "fp4_dynamic"),
    ("fp4_dynamic_scale_input", "input-not-constant", f"11.0 10.8 {RTX}", "", "", "fp4_dynamic"),
    ("mxfp8_dynamic_narrow", "qdq-unsupported", f"10.13 {RTX}", "10.12", "", "mxfp8_dynamic"),
]
# The first line of the parser's message does not name the cause, or another cause has the same words.
UNEXPLAINED = {
    "dropout_blank_mode", "gemm_blank_bias", "gru_bfloat16", "loop_counter_largest_limit", "qdq_blank_zero_point",
    "resize_axes_dynamic", "rotary_blank_positions", "scan_negative_axis", "scan_negative_output_axis",
    "scan_without_state", "slice_blank_steps", "split_blank_sizes", "squeeze_blank_axes", "trilu_blank_diagonal",
    "stft_dynamic_parts", "variance_norm_half",
}  # fmt: skip


def named(name):
    return model(MORE_MODELS[name], opset=23) if name in MORE_MODELS else probes()[name]


def found(check, probe, target):
    findings = check(named(probe), target=target).findings()
    loud = (each for each in findings if each["rule"] in MODEL_RULES and each["severity"] != "info")
    # Some probes need a newer opset than the oldest release that has their limit.
    return [(each["rule"], each["severity"]) for each in loud if each["rule"] != "opset-too-new"]


@pytest.mark.parametrize(("probe", "rule", "refusing", "doubted", "taking", "near"), CASES, ids=[c[0] for c in CASES])
def test_a_limit_holds_for_its_releases(check, probe, rule, refusing, doubted, taking, near):
    expected = {target: [(rule, "error")] for target in refusing.split()}
    expected |= {target: [(rule, "warning")] for target in doubted.split()}
    expected |= {target: [] for target in taking.split()}
    assert {target: found(check, probe, target) for target in expected} == expected
    assert found(check, near, refusing.split()[0]) == []


PARSE = """
import pathlib, sys, tensorrt_rtx as trt
logger = trt.Logger(trt.Logger.INTERNAL_ERROR)
builder = trt.Builder(logger)
for path in pathlib.Path().glob("*.onnx"):
    network = builder.create_network(0)
    parser = trt.OnnxParser(network, logger)
    if not parser.parse(path.read_bytes()):
        path.with_suffix(".log").write_text(f"[TRT] [E] {parser.get_error(0)}\\n")
"""


def test_the_real_parser_agrees_and_its_words_lead_to_the_rule(rtx, cli):
    refused = {probe: rule for probe, rule, refusing, *_ in CASES if RTX in refusing}
    for probe in [*refused, *(case[0] for case in CASES if RTX in case[4])]:
        Path(f"{probe}.onnx").write_bytes(named(probe).SerializeToString())
    subprocess.run([sys.executable, "-c", PARSE], check=True, capture_output=True)
    assert {log.stem for log in Path().glob("*.log")} == refused.keys()
    for probe in sorted(refused.keys() - UNEXPLAINED):
        [report] = cli("explain", f"{probe}.log", "--format", "json").reports
        assert (probe, report["findings"][0]["rule"]) == (probe, refused[probe])
