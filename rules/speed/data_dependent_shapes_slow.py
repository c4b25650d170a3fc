"""Layers whose output shape depends on the data take much of the time.

## Why it matters
After NonZero or NMS, the CPU must wait for the GPU to learn the size. That stalls the pipeline and rules out CUDA
graphs. TensorRT 10.0 to 10.7 is reported to be slower at it than 8.6.

## Fix
Give the outputs a fixed size, move NMS out of the engine, or use a newer TensorRT.

## Limits
Such layers are known by their names, and it warns from 20% of the time. A waiting layer is also charged the work
that came before it.
"""

import re
from collections.abc import Iterator

from trtdoctor.common.text import shell_word
from trtdoctor.facts.measurement import Measurement
from trtdoctor.facts.model import Model
from trtdoctor.facts.placement import raw_outputs
from trtdoctor.findings import Finding

from ._measured import DATA_DEPENDENT, measured, quote_layers, slowest

_SHARE = 0.2


def check(measurement: Measurement, model: Model | None) -> Iterator[Finding]:
    pattern = re.compile(DATA_DEPENDENT)
    times = {name: time for name, time in (measurement.times or {}).items() if pattern.search(name)}
    if (share := measurement.share(sum(times.values()))) >= _SHARE:
        yield measured(
            f"data-dependent shapes, as after NMS and NonZero, take {share:.0%} of the time",
            quote_layers(slowest(times), measurement, model),
            "the CPU waits for the GPU to learn each size",
            _advice(model),
            stake=share,
        )


def _advice(model: Model | None) -> str:
    if model and not raw_outputs(model):
        return "use TensorRT 10.8 or later, or keep the sizes fixed: use `torch.where(mask, x, 0)` for `x[mask]`"
    path = shell_word(model.path if model else "model.onnx")
    return (
        "use TensorRT 10.8 or later, or end the engine before the decoding and run NMS outside it:\n"
        f"  trtdoctor fix {path} --also cut-off-head --change-outputs -o raw.onnx"
    )
