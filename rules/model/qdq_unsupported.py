"""A QuantizeLinear or DequantizeLinear node has scales that TensorRT cannot use.

## Why it matters
The parser wants positive scales, one for the tensor or one for each element along the axis, and as many zero
points as scales. Blocks need 10.0, and must divide one axis evenly. Before 9.0 the zero point may not be left out.
Many releases also refuse a scalar, unless the node names axis 0.

## Fix
The finding says which of these is broken, and how to mend it.

## Limits
The limits are read from the importers of onnx/onnx-tensorrt up to 11.0 and from NVIDIA's change logs after that,
and are measured on 8.6 and TensorRT-RTX.
"""

from collections.abc import Iterator

from trtdoctor.facts.model import Model
from trtdoctor.facts.target import Target
from trtdoctor.findings import Finding

from ._limits import refusals


def check(model: Model, target: Target) -> Iterator[Finding]:
    why = "the parser checks each node's scales and zero points"
    yield from refusals("qdq-unsupported", model, target, why)
