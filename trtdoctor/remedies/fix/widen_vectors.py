"""Runs an operator that works along an axis on a matrix of one row, where it was given a vector."""

from trtdoctor.remedies.fix._editing import Builder, Job, census


def repair(job: Job) -> str:
    for node in job.nodes:
        op = Builder(job.model, node)
        settings = {name: each.value for name, each in node.attributes.items()} | {"axis": 1}
        wide = op(node.op_type, op("Unsqueeze", node.inputs[0], axes=[0]), **settings)
        op.replace(op("Squeeze", wide, axes=[0]))
    return f"gave the vector of {census(job.nodes)} a second axis"
