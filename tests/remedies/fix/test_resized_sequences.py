"""A Resize of a recurrent layer's sequence, whose length the GPU computes, as in a speech model."""

from pathlib import Path

import numpy as np
import pytest

from support.models import model

GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}
STEPS = {
    "Range": "r = Range(zero, end, one) f = Cast<to=1>(r)",
    "Slice": "stop = Reshape(end, first) f = Slice(table, start, stop)",
}


def speaker(layer="LSTM", steps="Range", end="Cast<to=7>(total)", after="Identity(sequence)", mode="linear"):
    gates = np.random.default_rng(0).normal(size=(1, GATES[layer], 1)).astype(np.float32)
    weights = {"w": gates, "zero": np.int64(0), "one": np.int64(1), "last": np.int64(-1), "nine": np.int64(9)}
    weights |= {"first": [1], "start": [0], "column": [-1, 1, 1], "row": [1, 1, -1], "two": np.float32(2)}
    weights |= {"table": np.linspace(-1, 1, 64, dtype=np.float32), "scales": np.float32([1, 1, 2])}
    return model(
        f"""(float[4] x) => (float[1,1,n] y) {{
            s = Sigmoid(x) lengths = Add(s, two) ends = CumSum(lengths, zero) total = Gather(ends, last) end = {end}
            {STEPS[steps]} scaled = Div(f, total) frames = Reshape(scaled, column)
            sequence = {layer}<hidden_size=1>(frames, w, w) kept = {after} wave = Reshape(kept, row)
            y = Resize<mode="{mode}">(wave, "", scales) }}""",
        weights=weights,
    )


@pytest.mark.parametrize(
    "proto", [speaker(), speaker("GRU", mode="nearest"), speaker("RNN", "Slice")], ids=["LSTM", "GRU", "RNN"]
)
def test_it_is_foreseen_and_repaired(check, cli, fix, rtx, proto):
    assert "cannot resize" in check(proto, target=rtx).findings("shape-from-data")[0]["what"]
    [seen] = cli("check", "model.onnx", "--target", rtx, "--trial", "--format", "json").findings()
    assert (seen["rule"], "Myelin" in str(seen["evidence"])) == ("shape-from-data", True)
    fixed = fix(None, "--trial", target=rtx)
    assert (fixed.status, fixed.proved, "verdict: builds" in fixed.out) == (0, True, True), fixed.out


@pytest.mark.parametrize(
    "proto",
    [speaker(end="Identity(nine)"), speaker(after="Identity(frames)"), speaker(after="Gather(sequence, last)")],
    ids=["fixed length", "beside the layer", "last step"],
)
def test_a_near_miss_is_quiet_and_builds(cli, rtx, proto):
    Path("model.onnx").write_bytes(proto.SerializeToString())
    run = cli("check", "model.onnx", "--target", rtx, "--trial", "--format", "json")
    assert (run.report["verdict"], run.findings("shape-from-data")) == ("builds", [])


def test_it_is_foreseen_for_a_text_of_any_length(check):
    proto = speaker()
    proto.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "letters"
    assert "cannot resize" in check(proto, target="rtx-1.7").findings("shape-from-data")[0]["what"]


def test_mainline_is_not_known_to_refuse_it(check):
    assert check(speaker(), target="10.3").findings("shape-from-data") == []
