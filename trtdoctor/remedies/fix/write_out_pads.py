"""Writes the `output_shape` of a ConvTranspose as the pads that ONNX means by it."""

from trtdoctor.facts.attributes import implied_padding, per_axis
from trtdoctor.remedies.fix._editing import Job, census, set_attribute


def repair(job: Job) -> str | None:
    for node in job.nodes:
        facts = job.facts.by_label[str(node.name)]
        totals = implied_padding(facts)
        extras = per_axis(facts, "output_padding", 0, len(totals))
        smaller = [max(total, 0) // 2 for total in totals]
        larger = [max(total + 1, 0) // 2 for total in totals]
        upper = facts.attributes.get("auto_pad") == "SAME_UPPER"
        set_attribute(node, "pads", smaller + larger if upper else larger + smaller)
        set_attribute(
            node, "output_padding", [more - min(total, 0) for more, total in zip(extras, totals, strict=True)]
        )
        for name in ("auto_pad", "output_shape"):
            node.attributes.pop(name, None)
    return f"wrote the output_shape of {census(job.nodes)} as pads"
