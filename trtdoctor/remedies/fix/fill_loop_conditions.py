"""Has a Loop's body read a constant in place of its condition, which is true in every iteration that runs."""

import numpy as np

from trtdoctor.remedies.fix._editing import Builder, Job, census


def repair(job: Job) -> str | None:
    for node in job.nodes:
        body = node.attributes["body"].as_graph()
        condition = body.inputs[1]
        shape = [1] * len(condition.shape or ())
        true = Builder(job.model, body[0]).constant(np.ones(shape, bool))
        for reader, position in condition.uses():
            reader.replace_input_with(position, true)
    return f"put a constant in place of the blank condition of {census(job.nodes)}"
