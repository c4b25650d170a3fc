"""Takes the elements of a Range from NonZero, so that the GPU computes its length and the builder knows a limit."""

import numpy as np

from trtdoctor.remedies.fix._editing import Done, Job, census
from trtdoctor.remedies.fix.operators.terms import INT64, Writer


def repair(job: Job) -> Done:
    assert job.max_length is not None
    for node in job.nodes:
        write = Writer(job.model, node, None, {})
        start, step = (write.term(job.constant(node.inputs[at]).reshape(())) for at in (0, 2))
        every = start + write.term(np.arange(job.max_length), start.dtype) * step
        end = write.of(node.inputs[1], start.dtype)
        places = write.node("NonZero", every < end if step.number > 0 else every > end, dtype=INT64).gather(0)
        write.build.replace((start + places.cast(start.dtype) * step).value)
    note = f"a length that the model computes is cut off at {job.max_length:,}; --max-length sets that"
    return Done(f"gave the length of {census(job.nodes)} an upper limit", (note,))
