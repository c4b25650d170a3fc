"""A node asks for an optional output that TensorRT does not compute.

## Why it matters
TensorRT's layers give the main result only: no indices from MaxPool, no statistics from LayerNormalization, no
cache from Attention. The parser refuses the node even when nothing reads that output. TensorRT 8.6 also fails on
an output of the model that is a boolean constant.

## Fix
Remove the output if it is unused. Otherwise compute it with other operators.

## Limits
The limits are read from the importers of onnx/onnx-tensorrt up to 11.0 and from NVIDIA's change logs after that,
and are measured on 8.6 and TensorRT-RTX.
"""

from collections.abc import Iterator

from trtdoctor.common.text import listed
from trtdoctor.facts.model import MOST_QUOTED_NODES, Model, Origin
from trtdoctor.facts.target import Target
from trtdoctor.findings import Finding
from trtdoctor.tables.graph_limits import graph_limits

from ._limits import refusals
from ._parser import Refusal, may_hold


def check(model: Model, target: Target) -> Iterator[Finding]:
    why = "its layer computes only the main result, and the parser refuses the rest even when nothing reads it"
    yield from refusals("unsupported-output", model, target, why)
    limit = graph_limits().constant_boolean_outputs
    flags = [each for each in model.graph.outputs if each.dtype == "bool" and each.origin < Origin.FOLDED]
    if flags and may_hold(limit, target):
        yield Refusal(
            what=f"{target.label} cannot give the boolean constant {listed(each.name for each in flags)} as an output",
            evidence=tuple(each.evidence for each in flags)[:MOST_QUOTED_NODES],
            why="the builder takes that output for a float, and stops at the clash of types",
            fix="remove the output, since it never changes",
        ).on(target, limit)
