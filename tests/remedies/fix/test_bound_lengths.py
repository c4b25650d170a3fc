"""A length without an upper limit, over which 8.6 cannot build convolutions."""

import shlex
from pathlib import Path

import numpy as np
import pytest

from support.models import model


def decoder(convolution, end="best"):
    weights = {"w": np.random.default_rng(0).normal(size=(1, 1, 3)).astype(np.float32), "b": np.float32([0.5])}
    weights |= {"k": np.array([1]), "zero": np.int64(0), "step": np.int64(1), "row": np.array([1, 1, -1])}
    weights |= {"none": np.array([], np.int64), "nine": np.float32(9), "fixed": np.int64(9)}
    return model(
        "(float[1,4] x) => (float[1,1,n] y) { a = Abs(x) long = Add(a, nine) top, at = TopK(long, k) "
        f"one = Reshape(top, none) best = Cast<to=7>(one) r = Range(zero, {end}, step) f = Cast<to=1>(r) "
        f"wave = Reshape(f, row) y = {convolution}(wave, w, b) }}",
        weights=weights,
    )


def test_it_is_foreseen_only_for_a_computed_length_on_8_6(check):
    assert "convolutions over" in check(decoder("Conv")).findings("shape-from-data")[0]["what"]
    assert check(decoder("Conv", end="fixed")).findings("shape-from-data") == []
    assert check(decoder("Conv"), target="10.3").findings("shape-from-data") == []


@pytest.mark.parametrize("convolution", ["Conv", "ConvTranspose<strides=[2], output_padding=[1]>"])
def test_the_limit_is_set_only_when_it_is_allowed(cli, check, fix, convolution):
    assert fix(decoder(convolution)).status == 1
    done = cli(*shlex.split(check("model.onnx").findings("shape-from-data")[0]["repair"])[1:])
    assert (done.status, "outputs are identical" in done.out, "cut off at 2,048" in done.out) == (0, True, True)


def test_a_limit_that_cuts_the_outputs_off_is_caught(fix):
    fixed = fix(decoder("Conv"), "--max-length", "5")
    assert (fixed.status, Path("fixed.onnx").exists()) == (1, False), fixed.out


@pytest.mark.parametrize("seed", range(6))
def test_any_range_that_ends_by_chance_keeps_its_elements(fix, seed):
    random = np.random.default_rng(seed)
    dtype, code, name = (np.float32, 1, "float") if seed % 2 else (np.int64, 7, "int64")
    sign = 1 if seed < 3 else -1
    weights = {"start": dtype(random.integers(-3, 4)), "step": dtype(sign * random.integers(1, 4))}
    proto = model(
        f"""({name}[1] x) => ({name}[n] y) {{ r = RandomUniform<shape=[4], low=2.0, high=9.0>()
            total = ReduceSum<keepdims=0>(r) signed = Mul(total, sign) end = Cast<to={code}>(signed)
            steps = Range(start, end, step) y = Add(steps, x) }}""",
        weights={**weights, "sign": np.float32(sign)},
    )
    fixed = fix(proto, "--max-length", "64")
    assert (fixed.status, fixed.proved, "Range" in fixed.operators) == (0, True, False), fixed.out


@pytest.mark.parametrize("length", ["0", "-1", "1.5", "many", "99999999"])
def test_a_limit_that_is_no_length_is_refused(fix, length):
    fixed = fix(decoder("Conv"), "--max-length", length)
    assert (fixed.status, "a whole number from 1" in fixed.err) == (2, True), fixed.err


@pytest.mark.parametrize("draw", ["RandomNormalLike<mean=2.0>", "RandomUniformLike<high=3.0>"])
def test_noise_in_the_shape_of_a_constant_gets_a_shape_of_its_own(fix, draw):
    weights = {"like": np.zeros((2, 3), np.float32)}
    fixed = fix(model(f"(float[2,3] x) => (float[2,3] y) {{ r = {draw}(like) y = Add(x, r) }}", weights=weights))
    assert (fixed.status, fixed.proved, fixed.operators) == (0, True, [draw.partition("Like")[0], "Add"]), fixed.out
