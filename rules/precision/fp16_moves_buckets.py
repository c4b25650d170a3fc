"""The model sorts positions into buckets with a logarithm, and an FP16 build puts some into the wrong one.

## Why it matters
T5 and its kin divide the logarithm of a distance by a constant, and take the whole part. Powers of two lie exactly on
a step. TensorRT 8.6 rounds the constant to FP16 even where layer flags hold those nodes in FP32, so such distances
get their neighbour's bias. The encoder of flan-t5-small is then 4.2% off.

## Fix
Look the buckets up in a table of integers. `trtdoctor fix --fp16` and `trtdoctor build --fp16` do so.

## Limits
Measured on 8.6, with that one model. Rounding that constant on the CPU gives the same 4.2%, and with the table the
engine is 0.27% off. How far the outputs of another model move is not worked out.
"""

from collections.abc import Iterator

from trtdoctor.facts.buckets import bucket_chains
from trtdoctor.facts.build import Build
from trtdoctor.facts.model import Model, labels, quote_nodes
from trtdoctor.facts.narrowing import chosen_halves
from trtdoctor.facts.target import Target
from trtdoctor.findings import Claim, Confidence, Finding, Severity
from trtdoctor.tables.results import trait


def check(model: Model, build: Build, target: Target) -> Iterator[Finding]:
    rounds = trait("rounds-constants-of-kept-layers")
    if "fp16" in chosen_halves(build, target) and target.matches(*rounds.span) and (steps := bucket_chains(model)):
        yield Finding(
            severity=Severity.WARNING,
            claim=Claim.WRONG_RESULTS,
            what="FP16 can put positions into the wrong buckets",
            evidence=quote_nodes(list(steps), "takes the whole part of a logarithm"),
            why=f"{target.label} rounds the constant that scales the logarithm, whatever the layer flags say",
            fix="look the buckets up in a table of integers",
            confidence=Confidence.MEDIUM,
            basis=rounds.source,
            nodes=labels(steps),
        )
