"""An If that compares two sizes which are equal for every input, as DeBERTa's query and key lengths are."""

import numpy as np
import pytest

from support.models import model

SHAPES = ("--minShapes", "x:8x4", "--optShapes", "x:12x4", "--maxShapes", "x:20x4")


def comparing(key):
    random = np.random.default_rng(0)
    weights = {name: random.normal(size=(4, 4)).astype(np.float32) for name in ("wq", "wk")}
    weights |= {"one": [1], "also_one": [1], "two": [2], "far": [99], "first": [0], "zero": np.int64(0)}
    return model(
        f"""(float[n,4] x) => (y) {{ rest = Slice(x, one, far, first) q0 = MatMul(rest, wq) q = Relu(q0) {key}
            qs = Shape(q) ks = Shape(k) ql = Gather(qs, zero) kl = Gather(ks, zero)
            same = Equal(ql, kl) differ = Not(same)
            z = If(differ) <then_branch = t () => (p) {{ p = Unsqueeze(k, first) }},
                            else_branch = e () => (r) {{ r = Neg(q) }}>
            y = Abs(z) }}""",
        weights=weights,
    )


SAME = "other = Slice(x, also_one, far, first) k0 = MatMul(other, wk) k = Relu(k0)"


def test_the_branch_that_is_always_taken_is_inlined(fix):
    fixed = fix(comparing(SAME), *SHAPES)
    assert (fixed.status, "If" in fixed.operators, "Neg" in fixed.operators) == (0, False, True), fixed.out
    assert "outputs are identical" in fixed.out


def test_a_real_tensorrt_builds_it_then(fix, rtx):
    fixed = fix(comparing(SAME), *SHAPES, "--trial", target=rtx)
    assert (fixed.status, "If" in fixed.operators, "verdict: builds" in fixed.out) == (0, False, True), fixed.out


@pytest.mark.parametrize(
    "key",
    [
        "other = Slice(x, two, far, first) k0 = MatMul(other, wk) k = Relu(k0)",
        "other = Slice(x, one, far, first, two) k0 = MatMul(other, wk) k = Relu(k0)",
    ],
    ids=["another start", "another step"],
)
def test_sizes_that_other_steps_made_are_not_taken_for_equal(fix, key):
    fixed = fix(comparing(key), *SHAPES)
    assert (fixed.status, "inline-branches" in fixed.err + fixed.out) == (1, False), fixed.out
