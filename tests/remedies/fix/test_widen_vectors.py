"""Operators whose layers need two axes, on a vector."""

import pytest

from support.models import model


@pytest.mark.parametrize(
    ("node", "result"),
    [
        ("ArgMax<keepdims=0>", "int64"),
        ("ArgMin<axis=-1, select_last_index=1>", "int64[1]"),
        ("Softmax", "float[n]"),
        ("LogSoftmax<axis=0>", "float[n]"),
        ("Hardmax", "float[n]"),
    ],
)
def test_a_vector_gets_a_second_axis(fix, rtx, node, result):
    fixed = fix(model(f"(float[n] x) => ({result} y) {{ y = {node}(x) }}", opset=17), "--trial", target=rtx)
    assert (fixed.status, fixed.proved, "verdict: builds" in fixed.out) == (0, True, True), fixed.out
    assert fixed.operators[-2:] == [node.partition("<")[0], "Squeeze"]


def test_a_matrix_is_left_alone(fix):
    fixed = fix(model("(float[2,3] x) => (float[2,3] y) { y = Softmax(x) }", opset=17), "--also", "widen-vectors")
    assert fixed.lines("repaired") == []
