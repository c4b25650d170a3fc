"""The CPU takes about as long to launch the kernels as the GPU takes to run them.

## Why it matters
A network of many small layers keeps the GPU waiting. A lower precision then gains nothing, since the GPU is not the
limit.

## Fix
Capture the run in a CUDA graph, which launches everything at once, or give each run a larger batch.

## Limits
An enqueue that waits for the GPU, as with data-dependent shapes or the profiler, looks the same. So the rule is quiet
where those are seen, and where the GPU was busy all the time on a long run.
"""

from collections.abc import Iterator

from trtdoctor.facts.measurement import Measurement
from trtdoctor.findings import Finding

from ._measured import measured

_ENQUEUE = 0.8
"""Of the compute time. It is trtexec's own threshold."""
_LONG_RUN = 10.0
_BUSY = 0.95


def check(measurement: Measurement) -> Iterator[Finding]:
    compute, enqueue, busy = measurement.compute, measurement.enqueue, measurement.busy
    if (
        not (compute and enqueue and compute.median)
        or measurement.profiled
        or enqueue.median <= _ENQUEUE * compute.median
    ):
        return
    if enqueue.median < compute.median * 1.1 and compute.median > _LONG_RUN and (busy or 1) > _BUSY:
        return
    busy_text = f", and the GPU is busy {busy:.0%} of the time" if busy and busy < 1 else ""
    graph = "" if measurement.cuda_graph else "capture the run in a CUDA graph (--useCudaGraph in trtexec), or "
    yield measured(
        "the engine is launch-bound: the CPU is the limit",
        [measurement.evidence(f"enqueue takes {enqueue.median:.3g} ms and the GPU {compute.median:.3g} ms{busy_text}")],
        "the GPU waits for each kernel to be launched",
        f"{graph}use a larger batch, which can save still more for each sample",
        # The waits between kernels count as compute time, so the true floor is unknown. Half is the usual best.
        stake=1 - compute.median / 2 / max(enqueue.median, compute.median),
    )
