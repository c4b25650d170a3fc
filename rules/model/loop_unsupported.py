"""A Loop or Scan is of a kind that TensorRT cannot run.

## Why it matters
TensorRT allocates a loop's state once, so a carried value must keep its shape. A loop that appends to a tensor,
as decoding does, cannot be built. From 10.11, a Loop that stacks an output of each iteration needs a trip count.
A body can read the condition only if the node gives one, though ONNX lets a `for` loop leave it blank.

## Fix
Allocate the full size first and write into it, or export one step and run the loop in your own code.

## Limits
The limits are read from the importers of onnx/onnx-tensorrt up to 11.0 and from NVIDIA's change logs after that,
and are measured on 8.6 and TensorRT-RTX. Other loops can still fail inside the builder; only a trial shows that.
"""

from collections.abc import Iterator

from trtdoctor.facts.model import Model
from trtdoctor.facts.target import Target
from trtdoctor.findings import Finding

from ._limits import refusals


def check(model: Model, target: Target) -> Iterator[Finding]:
    why = "TensorRT lays out a loop's state once, when it builds the engine"
    yield from refusals("loop-unsupported", model, target, why)
