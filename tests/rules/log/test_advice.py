"""The advice follows what else the log shows."""

import pytest

SKIPPED = "[E] Error Code: 9: Skipping tactic 0x0 due to exception {}\n"
NO_KERNEL = "[E] Error Code 10: Internal Error (Could not find any implementation for node {}.)\n"
FUSED = "{ForeignNode[first...last]}"


@pytest.mark.parametrize(
    ("reason", "layer", "rule", "advice"),
    [
        ("MyelinCheckException: a.cpp:1: CHECK(0) failed.", FUSED, "graph-compiler-failed", "try a newer release"),
        ("CHECK(ok) failed. NVRTC Compilation failure", FUSED, "graph-compiler-failed", "use a newer TensorRT with"),
        ("No matching rules found for input operand types", FUSED, "graph-compiler-failed", "cast the inputs"),
        ("Called with unknown input tensor", "{ForeignNode[a...if_OutputLayer]}", "graph-compiler-failed", "move the"),
        ("Assertion pluginUtils::isSuccess(status) failed.", "nms", "plugin-failed", "compile the plugin"),
        ("Exceeded mem budget of 16. CHECK(0) failed.", FUSED, "workspace-too-small", "raise the limit"),
        ("it gives no reason", FUSED, "graph-compiler-failed", "first remove any workspace limit"),
    ],
)
def test_the_reason_for_a_skipped_kernel_decides(explain, reason, layer, rule, advice):
    [finding] = explain(SKIPPED.format(reason) + NO_KERNEL.format(layer)).findings()
    assert (finding["rule"], finding["fix"][: len(advice)]) == (rule, advice)


@pytest.mark.parametrize(
    ("message", "advice"),
    [
        ("Target GPU SM 61 is not supported by this TensorRT release.", "install TensorRT 8.6, the last"),
        ("Target GPU SM 70 is not supported by this TensorRT release.", "install TensorRT 10.4, the last"),
        ("Unsupported SM: 0xc00", "install TensorRT 10.8 or later"),
        ("Target GPU SM 87 is not supported by this TensorRT release.", "this board's JetPack"),
        ("Target GPU SM 88 is not supported by this TensorRT release.", "use an NVIDIA GPU"),
        ("Unsupported SM.", "install a release that has this GPU"),
    ],
)
def test_the_release_is_named_for_the_gpu(explain, message, advice):
    [finding] = explain(f"[E] Error Code 9: API Usage Error ({message})").findings()
    assert (finding["rule"], advice in finding["fix"]) == ("gpu-not-supported", True)


@pytest.mark.parametrize(
    ("op", "advice"),
    [
        ("LayerNormalization", "export with opset 16; or use TensorRT 8.6 or later"),
        ("Mod", "use TensorRT 8.5 or later"),
        ("MyOwn", "load its plugin library"),
    ],
)
def test_a_missing_operator_gets_what_check_knows(explain, op, advice):
    log = f'[E] While parsing node number 3 [{op} -> "y"]:\n[8] Assertion failed: creator && "Plugin not found, are'
    [finding] = explain(log).findings()
    assert (finding["rule"], advice in finding["fix"]) == ("unsupported-operator", True)


def test_an_error_that_was_broken_for_a_post_is_read_whole(explain):
    log = "ERROR: createInferBuilder: Error Code 6: API Usage Error\nUnable to load library:\n"
    [finding] = explain(log + "libnvinfer_builder_resource.so.10.3.0:\ncannot open shared object file").findings()
    assert finding["rule"] == "builder-resource-missing"


def test_an_internal_error_gives_way_to_a_known_cause_and_is_not_for_a_run(explain):
    internal = "[E] Error Code 2: Internal Error (Assertion parts failed.)\n"
    assert explain("[E] Cuda Runtime (out of memory)\n" + internal).findings()[0]["rule"] == "gpu-out-of-memory"
    assert [each["rule"] for each in explain("[I] Starting inference\n" + internal).findings()] == ["log-error-unknown"]


@pytest.mark.parametrize(
    ("message", "advice"),
    [
        ("libnvinfer_vc_plugin.so.8 due to libnvinfer_vc_plugin.so.8: cannot open shared object file", "vc-plugin8"),
        ("libnvinfer_vc_plugin.so.10", "apt install libnvinfer-vc-plugin10"),
        ("libnvinfer_plugin.so.8 due to libnvinfer_plugin.so.8: cannot open shared object file", "LD_LIBRARY_PATH"),
    ],
)
def test_the_library_that_the_wheels_lack_is_named(explain, message, advice):
    [finding] = explain(f"RuntimeError: Unable to open library: {message}").findings("tensorrt-import-fails")
    assert advice in finding["fix"]


def test_a_cpp_error_gets_cpp_advice(explain):
    [finding] = explain(
        "a.cpp:1:2: error: 'class nvinfer1::ICudaEngine' has no member named 'getNbBindings'"
    ).findings()
    assert "context->enqueueV3(stream);" in finding["fix"]


def test_a_removed_name_gets_the_advice_for_a_script(explain):
    log = "AttributeError: type object 'tensorrt.BuilderFlag'\nhas no attribute 'STRICT_TYPES'"
    [finding] = explain(log).findings()
    assert (finding["rule"], finding["why"]) == ("api-not-in-release", "only the releases <10.0 have it")


def test_the_operator_is_read_from_the_printed_node(explain):
    log = (
        'op_type: "GridSample"\n[E] ERROR: a.cpp:1 In function importFallbackPluginImporter:\n[8] Assertion failed: cr'
    )
    [finding] = explain(log).findings()
    assert "for GridSample, use TensorRT 8.5 or later" in finding["fix"]
