"""The model is quantized to UINT8.

## Why it matters
TensorRT quantizes to signed INT8 only. UINT8 weights behind a DequantizeLinear are refused.

## Fix
Quantize the float model again, symmetrically and in INT8. `trtdoctor calibrate` does so.

## Limits
Measured on 8.6 and TensorRT-RTX 1.7. A UINT8 zero point of 0 on an activation builds, and is then treated as
INT8; `ignored-by-parser` warns of that.
"""

from collections.abc import Iterator

from trtdoctor.facts.model import Model
from trtdoctor.facts.target import Target
from trtdoctor.findings import Finding

from ._limits import refusals
from ._quantizers import quantize_again


def check(model: Model, target: Target) -> Iterator[Finding]:
    why = "it quantizes to signed INT8 only"
    yield from refusals("qdq-uint8", model, target, why, fix=lambda _: quantize_again(model))
