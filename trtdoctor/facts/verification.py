"""How far outputs are from ONNX Runtime's, and how far they may be."""

import sys
from collections.abc import Iterable, Mapping
from typing import Literal

from msgspec import Struct

from trtdoctor.facts import Fact
from trtdoctor.facts.build import Build
from trtdoctor.facts.model import Model

Precision = Literal["fp32", "fp16", "bf16", "int8"]

TOLERANCES: Mapping[Precision, float] = {"fp32": 0.01, "fp16": 0.01, "bf16": 0.05, "int8": 0.15}
"""The defaults of `--tolerance`. An FP32 engine multiplies in TF32, which has no more digits than FP16."""
EXACT_TOLERANCE = 1e-4
"""For a repair that should change nothing: room for FP32 rounding in another order."""
FP16_MAX = 65504.0
MASK_VALUE = 1e30
"""A magnitude beyond this stands for infinity, as in an attention mask."""
_LEAST_SHARE = 0.01


def precision_of(model: Model, build: Build) -> Precision:
    """The coarsest that the flags or the model's own types ask for."""
    types = {tensor.dtype for tensor in model.tensors}
    if build.int8 or model.has_qdq:
        return "int8"
    if build.bf16 or "bfloat16" in types:
        return "bf16"
    return "fp16" if build.fp16 or "float16" in types else "fp32"


def tolerance_for(precision: Precision, given: float | None) -> float:
    return TOLERANCES[precision] if given is None else given


def percent(share: float) -> str:
    """Two digits, as in `0.013%` and `97%`."""
    return f"{share:,.0%}" if share >= 0.1 else f"{share * 100:.2g}%"


class Difference(Struct, frozen=True):
    """Between what an output, or a part of it, should be and what it is. The figures are over all samples."""

    name: str
    relative: float
    """The length of the error over that of the expected values; or the share of changed classes or lost detections.

    It is infinite if there is a `mismatch`.
    """
    cosine: float
    largest: float
    mismatch: str | None = None
    """Why the two cannot be compared number by number."""
    part: str = ""
    """Such as `[:, 4:84]`, for an output that joins values of different ranges."""
    measure: Literal["values", "set", "classes", "detections"] = "values"

    @property
    def label(self) -> str:
        return self.name + self.part

    @property
    def story(self) -> str:
        """Continues `output0 is`."""
        if self.mismatch:
            return self.mismatch
        if self.measure == "classes":
            return f"of another class in {percent(self.relative)} of the cases"
        if self.measure == "detections":
            return f"missing {percent(self.relative)} of the detections"
        return f"off by {percent(self.relative)}" + ", in whatever order its rows come" * (self.measure == "set")

    def limit(self, tolerance: float) -> float:
        """A changed answer weighs more than a moved number, so a wide tolerance lets only a third as many change."""
        is_share = self.measure in ("classes", "detections")
        return min(tolerance, max(tolerance / 3, _LEAST_SHARE)) if is_share else tolerance

    def excess(self, tolerance: float) -> float:
        """The error as a multiple of its limit."""
        return self.relative / (self.limit(tolerance) or sys.float_info.min)


def worst(differences: Iterable[Difference]) -> Difference | None:
    return max(differences, key=lambda each: each.relative, default=None)


def beyond(differences: Iterable[Difference], tolerance: float) -> list[Difference]:
    """The worst comes first."""
    failing = (each for each in differences if each.excess(tolerance) > 1)
    return sorted(failing, key=lambda each: -each.excess(tolerance))


def excess(differences: Iterable[Difference], tolerance: float) -> float:
    """One number for all outputs: above 1, something is beyond the tolerance."""
    return max((each.excess(tolerance) for each in differences), default=0.0)


class Verification(Fact, frozen=True):
    """A real engine's outputs against ONNX Runtime's."""

    absent = "--verify was not given"

    differences: tuple[Difference, ...]
    made_up: bool
    inputs: str
    """What the engine was fed, such as `4 batches of your data`."""
    tolerance: float

    @property
    def wrong(self) -> list[Difference]:
        return beyond(self.differences, self.tolerance)

    @property
    def status(self) -> tuple[tuple[str, str], ...]:
        found = next(iter(self.wrong), None) or worst(self.differences)
        result = f"{found.label} is {found.story}" if found else "there is no output"
        return (
            (
                "outputs",
                f"the engine against ONNX Runtime, on {self.inputs}: {result} (tolerance {percent(self.tolerance)})",
            ),
        )
