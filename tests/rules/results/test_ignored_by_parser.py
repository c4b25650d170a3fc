import subprocess
import sys

import numpy as np
import pytest

from support.models import model
from trtdoctor.tables.results import ignored

RULE = "ignored-by-parser"
IMAGE = "float[1,2,8,8] x"
SCANNING = "b (int64 i, bool c) => (bool d, float[2] row) { d = Identity(c) row = Relu(x) }"
WEIGHTS = {
    "one": np.array([1]),
    "both": np.array([0, 1]),
    "last": np.array([-1]),
    "half": np.array([1, 1, 0.5, 0.5], np.float32),
    "twice": np.array([1, 1, 2, 2], np.float32),
    "tall": np.array([1, 1, 2, 1], np.float32),
    "sizes": np.array([1, 2, 16, 32]),
    "rows": np.array([[0, 0, 0, 0], [0, 0, 0, 0], [1, 1, 1, 1]]),
    "uneven": np.array([1, 3]),
    "even": np.array([2, 2]),
    "empty": np.array([0, 3]),
    "pads": np.array([1, 2]),
    "w": np.linspace(-1, 1, 16, dtype=np.float32).reshape(1, 4, 4),
    "short": np.array([3, 2, 1], np.int32),
    "full": np.array([3, 3, 3], np.int32),
    "box": np.array([[0, 0, 7, 7]], np.float32),
    "first": np.array([0]),
    "step": np.float32(0.1),
    "signed": np.int8(0),
    "low": np.int8(3),
    "unsigned": np.uint8(0),
    "gates": np.ones((1, 12, 4), np.float32),
    "zeros": np.zeros(4, np.float32),
}

# row: target, opset, inputs, a node whose result changes, and one whose result does not
CASES = {
    "reduce-axes": ("8.6", 18, "float[3,4] x", "y = ReduceMean(x, one)", "y = ReduceMean(x, both)"),
    "reduce-log-sum-exp-axes": (
        "8.6", 18, "float[3,4] x", "y = ReduceLogSumExp(x, one)", "y = ReduceLogSumExp(x)",
    ),
    "reduce-sum-axes": ("7.2", 13, "float[3,4] x", "y = ReduceSum(x, one)", "y = ReduceSum(x, both)"),
    "reduce-noop": (
        "8.6", 13, "float[3,4] x",
        "y = ReduceSum<noop_with_empty_axes=1>(x)", "y = ReduceSum<noop_with_empty_axes=1>(x, one)",
    ),
    "shape-start-end": (
        "8.6", 15, "float[3,4] x",
        "s = Shape<start=1>(x) f = Cast<to=1>(s) m = ReduceSum(f) y = Mul(x, m)", "y = Shape<start=0, end=2>(x)",
    ),
    "grid-sample-mode": (
        "8.6", 20, f"{IMAGE}, float[1,5,5,2] grid",
        'y = GridSample<mode="linear">(x, grid)', 'y = GridSample<mode="nearest">(x, grid)',
    ),
    "resize-antialias": (
        "8.6", 18, IMAGE,
        'y = Resize<mode="linear", antialias=1>(x, "", half)', 'y = Resize<mode="linear", antialias=1>(x, "", twice)',
    ),
    "resize-aspect-ratio": (
        "8.6", 18, IMAGE,
        'y = Resize<keep_aspect_ratio_policy="not_larger">(x, "", "", sizes)', 'y = Resize(x, "", "", sizes)',
    ),
    "resize-axes": (
        "8.6", 18, IMAGE, 'y = Resize<axes=[0,1,3,2]>(x, "", tall)', 'y = Resize<axes=[0,1,2,3]>(x, "", tall)',
    ),
    "resize-asymmetric": ("7.2", 10, IMAGE, 'y = Resize<mode="linear">(x, twice)', "y = Resize(x, twice)"),
    "scatter-reduction": (
        "8.6", 16, "float[3,4] x, float[3,4] u",
        'y = ScatterElements<reduction="add">(x, rows, u)', 'y = ScatterElements<reduction="none">(x, rows, u)',
    ),
    "split-uneven": (
        "8.6", 18, "float[7,4] x", "y, z = Split<num_outputs=2>(x)", "y, z = Split<num_outputs=2, axis=1>(x)",
    ),
    "split-sizes": ("7.1", 13, "float[4] x", "y, z = Split(x, uneven)", "y, z = Split(x, even)"),
    "softmax-axis": ("7.1", 13, IMAGE, "y = Softmax<axis=1>(x)", "y = Softmax<axis=-1>(x)"),
    "topk-smallest": ("8.4", 13, "float[4] x", "y, z = TopK<largest=0>(x, one)", "y, z = TopK<largest=1>(x, one)"),
    "arg-last-index": ("7.2", 12, "float[4] x", "y = ArgMax<select_last_index=1>(x)", "y = ArgMax(x)"),
    "gather-negative": ("8.0", 13, "float[4] x", "y = Gather(x, last)", "s = Shape(x) y = Gather(s, last)"),
    "reshape-allowzero": (
        "7.2", 14, "float[3,0] x", "y = Reshape<allowzero=1>(x, empty)", "y = Reshape<allowzero=1>(x, last)",
    ),
    "pad-axes": ("8.4", 18, "float[3,4] x", 'y = Pad(x, pads, "", first)', 'y = Pad(x, pads, "", last)'),
    "lp-pool-ceil-mode": (
        "8.6", 18, IMAGE,
        "y = LpPool<kernel_shape=[3,3], strides=[2,2], ceil_mode=1>(x)",
        "y = LpPool<kernel_shape=[2,2], strides=[2,2], ceil_mode=1>(x)",
    ),
    "lp-pool-dilations": (
        "8.6", 18, IMAGE,
        "y = LpPool<kernel_shape=[2,2], dilations=[2,2]>(x)", "y = LpPool<kernel_shape=[2,2], dilations=[1,1]>(x)",
    ),
    "recurrent-layout": (
        "rtx-1.7", 14, "float[3,5,4] x", "y = RNN<hidden_size=4, layout=1>(x, w, w)", "y = RNN<hidden_size=4>(x, w, w)",
    ),
    "recurrent-lengths": (
        "7.0", 11, "float[3,3,4] x", 'y = RNN<hidden_size=4>(x, w, w, "", short)',
        'y = RNN<hidden_size=4>(x, w, w, "", full)',
    ),
    "trilu-default": ("rtx-1.7", 14, "float[4,4] x", "y = Trilu(x)", "y = Trilu<upper=1>(x)"),
    "roi-align-default": (
        "8.6", 16, IMAGE, "y = RoiAlign(x, box, first)", "y = RoiAlign<sampling_ratio=0>(x, box, first)",
    ),
    "qdq-default-axis": (
        "10.3", 17, "int8[4,4] x", "y = DequantizeLinear(x, half)", "y = DequantizeLinear<axis=1>(x, half)",
    ),
    "pool-last-window": (
        "10.3", 17, "float[1,1,5,5] x",
        "y = MaxPool<kernel_shape=[2,2], strides=[2,2], pads=[1,1,1,1], ceil_mode=1>(x)",
        "y = MaxPool<kernel_shape=[2,2], strides=[2,2], ceil_mode=1>(x)",
    ),
    "loop-scan-length": (
        "10.3", 17, "float[2] x, bool go, int64 count",
        f'y = Loop<body={SCANNING}>("", go)', f"y = Loop<body={SCANNING}>(count, go)",
    ),
    "attention-lengths": (
        "10.15", 24, "float16[1,2,4,8] x", 'y = Attention(x, x, x, "", "", "", one)', "y = Attention(x, x, x)",
    ),
    "space-to-depth-mode": (
        "rtx-1.7", 28, IMAGE,
        'y = SpaceToDepth<blocksize=2, mode="CRD">(x)', 'y = SpaceToDepth<blocksize=2, mode="DCR">(x)',
    ),
    "mean-16-bit": ("11.0", 13, "float16[4] x, float[4] v", "y = Mean(x, x)", "y = Mean(v, v)"),
    "qdq-block-size": (
        "11.0", 21, "int8[4,64] x, float[4,2] s",
        "y = DequantizeLinear<block_size=48>(x, s)", "y = DequantizeLinear<block_size=32>(x, s)",
    ),
    "deconv-output-shape": (
        "11.0", 13, "float[1,1,3] x",
        'y = ConvTranspose<auto_pad="SAME_UPPER", strides=[2], output_shape=[5]>(x, w)',
        'y = ConvTranspose<auto_pad="SAME_UPPER", strides=[2], output_shape=[6]>(x, w)',
    ),
    "deconv-output-padding": (
        "11.0", 13, "float[1,1,3] x",
        'y = ConvTranspose<auto_pad="VALID", strides=[2], output_padding=[1]>(x, w)',
        "y = ConvTranspose<strides=[2], output_padding=[1]>(x, w)",
    ),
    "deconv-odd-padding": (
        "8.6", 13, "float[1,1,3,3] x, float[1,1,4,4] k",
        "y = ConvTranspose<strides=[2,2], output_shape=[7,7]>(x, k)",
        "y = ConvTranspose<strides=[2,2], output_shape=[6,6]>(x, k)",
    ),
    "deconv-border-bias": (
        "8.6", 13, "float[1,1,3] x, float[4] bias",
        "y = ConvTranspose<strides=[2], output_padding=[1]>(x, w, bias)",
        "b = Identity(zeros) z = ConvTranspose<strides=[2], output_padding=[1]>(x, w, b) "
        "y = ConvTranspose<strides=[2], output_padding=[1], pads=[1,1]>(x, w, bias)",
    ),
    "quantize-uint8": (
        "8.6", 13, "float[4] x", "y = QuantizeLinear(x, step, unsigned)", "y = QuantizeLinear(x, step, signed)",
    ),
    "quantize-default-type": (
        "10.8", 21, "float[4] x", "y = QuantizeLinear(x, step)", "y = QuantizeLinear<output_dtype=3>(x, step)",
    ),
    "global-lp-pool-sign": ("8.6", 13, IMAGE, "y = GlobalLpPool<p=1>(x)", "a = Abs(x) y = GlobalLpPool<p=1>(a)"),
    "reduce-noop-step": (
        "10.0", 18, "float[3,4] x",
        "y = ReduceL1<noop_with_empty_axes=1>(x)", "y = ReduceL1<noop_with_empty_axes=1>(x, one)",
    ),
    "clip-int8": ("10.3", 13, "int8[4] x, float[4] v", "y = Clip(x, low)", "y = Clip(v, step)"),
    "recurrent-softplus": (
        "10.3", 14, "float[3,5,4] x",
        'y = RNN<hidden_size=4, activations=["Softplus"]>(x, w, w)',
        'y = RNN<hidden_size=4, activations=["Softsign"]>(x, w, w)',
    ),
    "gru-alphas": (
        "11.0", 14, "float[3,5,4] x",
        'y = GRU<hidden_size=4, activations=["Sigmoid", "Elu"], activation_alpha=[0.5]>(x, gates, gates)',
        'y = GRU<hidden_size=4, activations=["HardSigmoid", "Tanh"], activation_alpha=[0.5]>(x, gates, gates)',
    ),
}  # fmt: skip


def one_node(opset, inputs, nodes):
    proto = model(f"({inputs}) => (y) {{ {nodes} }}", opset=opset, weights=WEIGHTS)
    used = {name for node in proto.graph.node for name in node.input}
    for unused in [each for each in proto.graph.initializer if each.name not in used]:
        proto.graph.initializer.remove(unused)
    return proto


@pytest.mark.parametrize("row", ignored(), ids=lambda row: row.id)
def test_each_row_fires_only_where_the_result_changes(check, row):
    target, opset, inputs, changed, unchanged = CASES[row.id]
    [finding] = check(one_node(opset, inputs, changed), target=target).findings(RULE)
    assert finding["severity"] == "warning"
    assert row.ignores in finding["what"]
    assert check(one_node(opset, inputs, unchanged), target=target).findings(RULE) == []


@pytest.mark.parametrize(
    ("row", "target", "fires"),
    [
        ("reduce-axes", "9.3", True),
        ("reduce-axes", "10.0", False),
        ("reduce-axes", "rtx-1.7", False),
        ("reduce-sum-axes", "8.0", False),
        ("grid-sample-mode", "jetpack-6.2", True),
        ("grid-sample-mode", "rtx-1.5", True),
        ("grid-sample-mode", "rtx-1.7", False),
        ("topk-smallest", "8.5", False),
        ("reduce-log-sum-exp-axes", "10.13", True),
        ("reduce-log-sum-exp-axes", "10.15", False),
        ("roi-align-default", "11.0", True),
        ("qdq-default-axis", "10.11", True),
        ("qdq-default-axis", "10.13", False),
        ("pool-last-window", "rtx-1.7", True),
        ("loop-scan-length", "10.11", False),
        ("attention-lengths", "11.0", True),
        ("attention-lengths", "rtx-1.7", True),
        ("mean-16-bit", "9.1", False),
        ("deconv-border-bias", "8.4", False),
        ("quantize-default-type", "8.6", False),
        ("gru-alphas", "rtx-1.6", True),
        ("gru-alphas", "rtx-1.7", False),
    ],
)
def test_it_follows_the_release(check, row, target, fires):
    assert bool(check(one_node(*CASES[row][1:4]), target=target).findings(RULE)) is fires


def test_axes_of_size_one_make_no_difference(check):
    assert check(one_node(18, "float[1,4] x", "y = ReduceMean(x, one)")).findings(RULE) == []


def from_dynamo():
    proto = one_node(*CASES["reduce-axes"][1:4])
    proto.producer_name = "pytorch"
    proto.graph.node[0].name = "node_mean"
    return proto


def test_it_names_the_node_and_the_release_that_reads_it(check):
    [finding] = check(from_dynamo()).findings(RULE)
    assert (finding["nodes"], finding["solved_in"]) == (["node_mean"], "10.0")


@pytest.mark.parametrize(("target", "opset"), [("8.6", 17), ("8.5", 16), ("8.2", 13)])
def test_the_advised_opset_suits_the_target(check, target, opset):
    [finding] = check(from_dynamo(), target=target).findings(RULE)
    assert f"opset_version={opset}, dynamo=False)" in finding["fix"]


PARSE = """
import sys, tensorrt_rtx as trt
logger = trt.Logger(trt.Logger.ERROR)
builder = trt.Builder(logger)
network = builder.create_network(0)
parser = trt.OnnxParser(network, logger)
assert parser.parse(sys.stdin.buffer.read())
def last(kind):
    *_, layer = (each for each in network if each.type.name == kind.upper())
    layer.__class__ = getattr(trt, f"I{kind}Layer")
    return layer
shape, kinds = tuple(network.get_output(0).shape), {layer.type.name for layer in network}
print(eval(sys.argv[1]))
"""


# What shows, in the network that the parser makes, that it skips or reads that part.
SIGNS = {
    "recurrent-layout": "shape == (3, 1, 5, 4)",
    "reduce-log-sum-exp-axes": "shape == (3, 1)",
    "deconv-odd-padding": "(last('Deconvolution').pre_padding[0], last('Deconvolution').post_padding[0]) == (0, 1)",
    "deconv-border-bias": "last('Deconvolution').num_inputs == 3 and last('Slice').mode.name == 'FILL'",
    "quantize-uint8": "last('Quantize').to_type == trt.int8",
    "quantize-default-type": "last('Quantize').to_type == trt.int8",
    "global-lp-pool-sign": "'UNARY' not in kinds",
    "reduce-noop-step": "kinds == {'IDENTITY'}",
    "clip-int8": "last('Activation').alpha == 0",
    "recurrent-softplus": "last('Activation').alpha == 0",
    "gru-alphas": "last('Activation').alpha == 0.5",
}


@pytest.mark.parametrize("row", SIGNS)
def test_the_real_parser_agrees(rtx, row):
    proto = one_node(*CASES[row][1:4])
    proto.graph.output[0].type.tensor_type.elem_type = 3 if "int8" in SIGNS[row] + row else 1
    parsed = subprocess.run(
        [sys.executable, "-c", PARSE, SIGNS[row]], input=proto.SerializeToString(), capture_output=True
    )
    assert parsed.stdout.decode().strip() == "True", parsed.stderr
