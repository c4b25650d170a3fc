"""An engine draws its own random numbers, so it can be judged only where they change nothing."""

import numpy as np
import onnx
import pytest

from support.models import model
from trtdoctor.numeric.draws import draws_matter
from trtdoctor.readers.model import read_model

NOISE = "n = RandomNormalLike(x) m = Mul(n, level) y = Add(x, m)"
RARE = "n = RandomUniform<shape=[1]>() gate = {}(n, level) minus = Neg(x) y = Where(gate, minus, x)"


@pytest.mark.parametrize(
    ("steps", "levels", "opset", "matter"),
    [
        ("y = Mul(x, level)", [1], 15, False),
        (NOISE, [0], 15, False),
        (NOISE, [0, 1e-6], 15, True),
        (NOISE, [0], 9, True),
        (RARE.format("Less"), [0.001], 15, True),
        (RARE.format("Greater"), [0.999], 15, True),
        ("n = Bernoulli(level) y = Add(x, n)", [0.001], 15, True),
    ],
)
def test_draws_matter_unless_they_are_scaled_to_zero(tmp_path, steps, levels, opset, matter):
    onnx.save(model(f"(float[4] x, float[1] level) => (float[4] y) {{ {steps} }}", opset=opset), tmp_path / "m.onnx")
    samples = [{"x": np.ones(4, np.float32), "level": np.float32([level])} for level in levels]
    assert draws_matter(read_model(tmp_path / "m.onnx"), samples) is matter
