"""Each rule names its cause, and stays quiet on the nearest healthy model or release."""

import pytest

from support.models import model
from support.probes import probes
from trtdoctor.diagnosis import discovery

# The rule; a probe and a release where it is the only error; a probe and a release where there is none.
CASES = [
    ("attention-not-fused", "attention", "rtx-1.7", "attention_decomposable", "rtx-1.7"),
    ("attention-not-fused", "attention_half_narrow", "rtx-1.7", "attention_half", "rtx-1.7"),
    ("dynamic-shape-unsupported", "squeeze_dynamic", "8.6", "squeeze_static", "8.6"),
    ("dynamic-shape-unsupported", "deconv_dynamic_channels", "10.3", "conv_dynamic_channels", "10.3"),
    ("if-branch-mismatch", "if_sizes_differ", "8.6", "if_sizes_differ", "11"),
    ("if-branch-mismatch", "if_ranks_differ", "11", "if_squeeze_static", "11"),
    ("input-not-constant", "reduce_axes_concat", "10.3", "reduce_axes_constant", "10.3"),
    ("input-not-constant", "reduce_axes_cast", "rtx-1.5", "reduce_axes_cast", "rtx-1.6"),
    ("input-not-constant", "squeeze_axes_from_shape", "10.6", "squeeze_axes_from_shape", "10.7"),
    ("input-not-constant", "if_same", "8.0", "if_same", "8.2"),
    ("int8-io-without-scale", "int8_to_float", "8.6", "int8_from_float", "8.6"),
    ("invalid-model", "undefined_input", "8.6", "unsorted", "8.6"),
    ("invalid-model", "written_twice", "11", "output_twice", "11"),
    ("invalid-model", "lstm_blank_outputs", "8.6", "lstm_blank_outputs", "10.6"),
    ("invalid-model", "matmul_mismatch", "8.6", "unknown_attribute", "8.6"),
    ("local-function-unsupported", "function", "8.6", "function", "9.0"),
    ("loop-unsupported", "loop_grows", "10.3", "loop", "10.3"),
    ("loop-unsupported", "loop_appends_dynamic", "10.3", "loop_rotates_dynamic", "10.3"),
    ("opset-too-new", "group_norm_21", "8.6", "group_norm_18", "8.6"),
    ("opset-too-new", "resize_axes", "9.3", "resize_axes", "10.0"),
    ("opset-too-old", "old_broadcast", "8.6", "old_same_rank", "8.6"),
    ("parser-misreads-node", "mean_then_reshape", "8.6", "mean_then_subtract", "8.6"),
    ("parser-misreads-node", "shape_part_dynamic", "9.3", "shape_part_dynamic", "10.0"),
    ("parser-misreads-node", "reshape_literal", "9.1", "reshape_literal", "9.2"),
    ("plugin-library-needed", "custom", "8.6", "custom_named_like_onnx", "8.6"),
    ("plugin-library-needed", "plugin_nms", "7.2", "plugin_nms", "8.0"),
    ("qdq-asymmetric", "qdq_asymmetric", "10.3", "qdq", "10.3"),
    ("qdq-asymmetric", "qdq_shared_asymmetric", "10.3", "qdq_shared_zero_point", "10.3"),
    ("qdq-int32-bias", "qdq_int32_bias", "11", "qdq_int8_weights", "11"),
    ("qdq-uint8", "qdq_uint8_weights", "11", "qdq_uint8", "11"),
    ("qdq-unsupported", "qdq_no_zero_point", "8.6", "qdq_no_zero_point", "10.3"),
    ("qdq-unsupported", "qdq_default_axis", "8.6", "qdq_activation_per_channel", "8.6"),
    ("quantized-operator", "dynamic_quantization", "11", "qdq", "11"),
    ("reshape-volume-mismatch", "reshape_wrong_volume", "8.6", "shape_part", "10.3"),
    ("shape-from-data", "range_from_mask", "10.3", "range_float_from_shape", "10.3"),
    ("shape-from-data", "slice_from_argmax", "8.4", "slice_from_argmax", "8.6"),
    ("shape-from-data", "slice_from_durations", "rtx-1.7", "slice_from_scores", "rtx-1.7"),
    ("tensor-rank-too-high", "rank_9_inside", "11", "rank_8", "11"),
    ("tensor-too-large", "volume_2g", "8.6", "volume_2g", "10.0"),
    ("topk-k-too-large", "topk_3841", "11", "topk_3840", "11"),
    ("topk-k-too-large", "topk_sort", "8.6", "topk_dead", "8.6"),
    ("uint8-unsupported", "uint8_transpose", "8.6", "uint8_mask", "8.6"),
    ("uint8-unsupported", "uint8_to_float", "8.4", "uint8_to_float", "8.5"),
    ("uint8-unsupported", "uint8_to_integer", "8.5", "uint8_to_integer", "8.6"),
    ("unsupported-attribute", "pad_wrap", "9.3", "pad_wrap", "10.0"),
    ("unsupported-attribute", "scatter_nd_none", "10.3", "scatter_nd_none", "10.9"),
    ("unsupported-attribute", "deconv_strided_dilated", "rtx-1.7", "deconv_dilated", "rtx-1.7"),
    ("unsupported-operator", "layer_norm", "8.5", "layer_norm", "8.6"),
    ("unsupported-operator", "unsupported_dead", "11", "if_constant_unsupported", "11"),
    ("unsupported-operator", "function_unsupported_inside", "11", "function", "11"),
    ("unsupported-operator", "nonzero", "rtx-1.7", "nonzero", "11"),
    ("unsupported-output", "pool_unused_indices", "11", "pool_blank_indices", "11"),
    ("unsupported-output", "batch_norm_statistics", "8.6", "batch_norm", "8.6"),
    ("unsupported-rank", "grid_sample_5d", "8.6", "grid_sample", "8.6"),
    ("unsupported-rank", "trilu_4d", "8.6.0", "trilu_4d", "8.6.1"),
    ("unsupported-rank", "pool_without_batch", "rtx-1.7", "pool_1d", "rtx-1.7"),
    ("unsupported-rank", "lp_pool_1d", "rtx-1.7", "lp_pool_2d", "rtx-1.7"),
    ("unsupported-rank", "tile_nested_computed", "rtx-1.7", "tile_nested_constant", "rtx-1.7"),
    ("unsupported-type", "bfloat16", "8.6", "bfloat16", "9.0"),
    ("unsupported-type", "mixed_floats", "11", "mixed_floats", "10.16"),
    ("unsupported-type", "deconv_bfloat16_after_conv", "rtx-1.7", "conv_bfloat16", "rtx-1.7"),
    ("unsupported-type", "cast_complex", "10.3", "conv_bfloat16", "10.3"),
    ("unsupported-type", "pow_of_shape", "10.11", "pow_of_shape", "10.12"),
    ("unsupported-value", "pad_negative", "8.6", "pad_negative_computed", "8.6"),
    ("unsupported-value", "lstm_shared_state", "rtx-1.7", "lstm_shared_input", "rtx-1.7"),
    ("unsupported-value", "lstm_wide_cell", "rtx-1.7", "lstm_states", "rtx-1.7"),
    ("unsupported-value", "gru_more_features", "rtx-1.7", "gru_fewer_features", "rtx-1.7"),
    ("unsupported-value", "one_hot_negative", "rtx-1.7", "one_hot", "rtx-1.7"),
    ("unsupported-value", "rotary_shared_cache", "rtx-1.7", "rotary", "rtx-1.7"),
    ("unsupported-value", "rotary_shared_cache_dynamic", "rtx-1.7", "rotary", "rtx-1.7"),
]
MODEL_RULES = {rule.id for rule in discovery.rules("model")}


def loud(run):
    return [each for each in run.findings() if each["rule"] in MODEL_RULES and each["severity"] != "info"]


@pytest.mark.parametrize(("rule", "refused", "refusing", "taken", "taking"), CASES)
def test_fires_and_its_near_miss_does_not(check, rule, refused, refusing, taken, taking):
    [finding] = loud(check(probes()[refused], target=refusing))
    assert (finding["rule"], finding["severity"]) == (rule, "error")
    assert finding["evidence"]
    assert finding["fix"]
    assert loud(check(probes()[taken], target=taking)) == []


def test_a_patch_level_of_zero_is_not_the_same_as_none(check):
    for targets in (("8.6", "8.6.0"), ("8.6.0", "8.6")):
        verdicts = {target: bool(loud(check(probes()["trilu_4d"], target=target))) for target in targets}
        assert verdicts == {"8.6": False, "8.6.0": True}


@pytest.mark.parametrize(
    ("maker", "target", "fires"),
    [
        ("Constant<value=bool{1}>()", "8.6", True),
        ("Constant<value=bool{1}>()", "10.3", False),
        ("Less(x, x)", "8.6", False),
    ],
)
def test_a_boolean_constant_cannot_be_an_output(check, maker, target, fires):
    proto = model(f"(float x) => (float y, bool flag) {{ y = Relu(x) flag = {maker} }}")
    assert bool(check(proto, target=target).findings("unsupported-output")) is fires


def test_every_error_rule_has_a_case():
    assert MODEL_RULES - {case[0] for case in CASES} == {"ir-version-too-new"}
