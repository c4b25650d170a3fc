"""Before 10.6 the parser refuses a graph with two blank outputs, so no remedy may leave or make one."""

from pathlib import Path

import numpy as np
import onnx
import pytest

from support.models import model

GATES = {"GRU": 3, "LSTM": 4, "RNN": 1}


def two_layers(op, unread=("s", "t"), last="Identity(a)", opset=17):
    """Only their last states are read."""
    random = np.random.default_rng(0)
    shapes = {"W": (1, 3 * GATES[op], 2), "R": (1, 3 * GATES[op], 3), "M": (3, 3)}
    graph = f"""(float[4,1,2] x) => (float[1,1,3] y) {{
        s, h = {op}<hidden_size=3>(x, W, R)
        t, g = {op}<hidden_size=3, direction="reverse">(x, W, R)
        a = Add(h, g)
        y = {last}
    }}"""
    weights = {name: random.normal(size=shape).astype(np.float32) for name, shape in shapes.items()}
    proto = model(graph, weights=weights, opset=opset)
    proto.graph.node[0].output[0], proto.graph.node[1].output[0] = unread
    return proto


def blanks(path):
    return sum(list(node.output).count("") for node in onnx.load(path).graph.node)


@pytest.mark.parametrize("op", GATES)
def test_blank_outputs_are_named(check, fix, op):
    [finding] = check(two_layers(op, unread=("", "")), target="8.6").findings()
    assert "trtdoctor fix" in finding["repair"]
    fixed = fix(None)
    assert (fixed.status, fixed.proved, blanks("fixed.onnx")) == (0, True, 0)
    assert fixed.lines("repaired") == [f"named the blank outputs of 2 {op} nodes [invalid-model]"]


def test_a_release_that_reads_blanks_needs_no_repair(fix):
    fixed = fix(two_layers("LSTM", unread=("", "")), target="10.6")
    assert (fixed.status, fixed.lines("repaired")) == (0, [])


@pytest.mark.parametrize("op", GATES)
def test_another_repair_blanks_no_output(fix, op):
    fixed = fix(two_layers(op, last="Gelu(a)", opset=20))
    assert (fixed.status, fixed.proved, blanks("fixed.onnx")) == (0, True, 0)


def test_quantizing_blanks_no_output(cli):
    onnx.save(two_layers("LSTM", last="MatMul(a, M)"), "m.onnx")
    np.savez("data.npz", x=np.random.default_rng(1).normal(size=(4, 1, 2)).astype(np.float32))
    cli("calibrate", "m.onnx", "--data", "data.npz", "-o", "q.onnx", "--target", "8.6")
    assert blanks("q.onnx") == 0


@pytest.mark.parametrize(("target", "rewritten"), [("10.7", True), ("10.3", False)])
def test_build_saves_the_model_again_only_where_its_blank_last_output_is_refused(cli, target, rewritten):
    proto = model("(float[2] x) => (float[2] y) { y = Dropout(x) }")
    proto.graph.node[0].output.append("")
    onnx.save(proto, "m.onnx")
    run = cli("build", "m.onnx", "-o", "m.engine", "--target", target, "--format", "json")
    assert (run.status, run.findings(), Path("m.engine.onnx").exists()) == (3, [], rewritten)
