"""Names the outputs that a recurrent layer leaves blank, such as the sequence where only the last state is read."""

from trtdoctor.remedies.fix._editing import Job, census
from trtdoctor.remedies.unused import name_blank_outputs


def repair(job: Job) -> str | None:
    name_blank_outputs(job.nodes)
    return f"named the blank outputs of {census(job.nodes)}"
