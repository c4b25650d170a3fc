"""The trial's engine computes something else than ONNX Runtime does.

## Why it matters
A build that succeeds can still be wrong: an old parser ignores what it does not know, FP16 overflows, and
INT8 scales may not suit the data.

## Fix
Read the report's other findings. `trtdoctor build` keeps more layers in FP32 until the engine is right.

## Limits
Runs with `--verify` and in `build`, and needs a GPU. The engine runs on a few batches of `--data`, or on made-up
inputs, at the smallest, usual and largest shapes. The default tolerance is 1% in FP32 and FP16, 5% in BF16 and 15% in
INT8; these bars are trtdoctor's own, and `--tolerance` changes them. Another build may pick other kernels.
"""

from collections.abc import Iterator

from trtdoctor.common.text import listed, shell_word
from trtdoctor.facts.build import Build
from trtdoctor.facts.model import Model
from trtdoctor.facts.target import Target
from trtdoctor.facts.verification import Verification, percent
from trtdoctor.findings import Claim, Confidence, Evidence, Finding, Severity, Source

from ..calibration._advice import build_verified, recalibrate


def check(verification: Verification, model: Model, build: Build, target: Target | None) -> Iterator[Finding]:
    if not (wrong := verification.wrong):
        return
    yield Finding(
        severity=Severity.ERROR,
        claim=Claim.WRONG_RESULTS,
        what=f"the engine and ONNX Runtime disagree on {listed(each.label for each in wrong)}",
        evidence=tuple(Evidence(f"output {each.label}", each.story) for each in wrong[:3]),
        why=f"the tolerance is {percent(verification.tolerance)}",
        fix=_fix(model, build, target),
        confidence=Confidence.MEDIUM if verification.made_up else Confidence.HIGH,
        basis=f"measured on {verification.inputs}",
        source=Source.TRIAL,
    )


def _fix(model: Model, build: Build, target: Target | None) -> str:
    if build.int8 and not model.has_qdq:
        return (
            f"calibrate on a few hundred real inputs, prepared as in production:\n{recalibrate(build, model, target)}"
        )
    if build.fp16 or build.bf16:
        return (
            f"keep more layers in FP32; this finds them, and proves the engine:\n{build_verified(build, model, target)}"
        )
    return (
        "see the other findings; failing those, find the first layer that differs:\n"
        f"  polygraphy run {shell_word(model.path)} --trt --onnxrt --trt-outputs mark all --onnx-outputs mark all"
    )
