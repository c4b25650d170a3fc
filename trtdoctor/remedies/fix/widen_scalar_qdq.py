"""Gives a quantized scalar the axis that the parser looks for. One scale serves any axis alike."""

from trtdoctor.remedies.fix._editing import Builder, Job, array_of, census, set_attribute


def repair(job: Job) -> str | None:
    for node in job.nodes:
        stored = array_of(node.inputs[0]) if node.op_type == "DequantizeLinear" else None
        if stored is None:
            set_attribute(node, "axis", 0)
            continue
        op = Builder(job.model, node)  # the builder allows no reshape between an INT8 constant and its node
        kept = {name: value for name, value in node.attributes.items() if name != "axis"}
        vector = op("DequantizeLinear", op.constant(stored.reshape(1)), *node.inputs[1:], **kept)
        op.replace(op("Squeeze", vector, axes=[0]))
    return f"gave the scalar of {census(job.nodes)} an axis"
