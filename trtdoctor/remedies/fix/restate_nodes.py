"""Says the same thing in words that an old parser reads: no `axes` lists, no defaults that it gets wrong."""

from collections.abc import Callable

import numpy as np
import onnx_ir as ir

from trtdoctor.remedies.fix import _downgrades
from trtdoctor.remedies.fix._editing import Builder, Job, array_of, attribute, census, rank_of, set_attribute, shape_of


def repair(job: Job) -> str | None:
    for node in job.nodes:
        _REWRITES[node.op_type](Builder(job.model, node))
    return f"restated {census(job.nodes)} in a form that the parser reads"


def _state(name: str, default: int) -> Callable[[Builder], None]:
    return lambda op: set_attribute(op.node, name, default)


def _plain_scatter(op: Builder) -> None:
    del op.node.attributes["reduction"]


def _largest(op: Builder) -> None:
    """The smallest elements are the largest of the negated ones."""
    node = op.node
    attributes = {**node.attributes, "largest": ir.AttrInt64("largest", 1)}
    top = ir.node(
        "TopK", [op("Neg", node.inputs[0]), node.inputs[1]], attributes, num_outputs=2, name=f"{node.name}/TopK"
    )
    op.graph.insert_before(node, top)
    op.replace(op("Neg", top.outputs[0]), top.outputs[1])


def _positive_indices(op: Builder) -> None:
    data, indices, axis = op.node.inputs[0], array_of(op.node.inputs[1]), attribute(op.node, "axis", 0)
    assert indices is not None
    if isinstance(size := shape_of(data)[axis], int):
        op.node.replace_input_with(1, op.constant(np.asarray(indices % size)))
        return
    length = op("Gather", op("Shape", data), op.constant(np.array(axis % rank_of(data), np.int64)))
    wraps = op("Mul", length, op.constant(np.asarray(indices < 0).astype(np.int64)))
    op.node.replace_input_with(1, op("Add", wraps, op.constant(indices.astype(np.int64))))


def _own_shape(op: Builder) -> None:
    like = op.node.inputs[0]
    assert like is not None
    assert like.dtype is not None
    attributes = {"dtype": int(like.dtype), **op.node.attributes, "shape": list(shape_of(like).numpy())}
    op.replace(op(op.node.op_type.removesuffix("Like"), **attributes))


_REWRITES: dict[str, Callable[[Builder], None]] = {
    **{f"Reduce{kind}": _downgrades.empty_axes for kind in (*_downgrades.REDUCTIONS, "Sum")},
    **dict.fromkeys(("DequantizeLinear", "QuantizeLinear"), _state("axis", 1)),
    **dict.fromkeys(("RandomNormalLike", "RandomUniformLike"), _own_shape),
    "Gather": _positive_indices,
    "GatherElements": _positive_indices,
    "Pad": _downgrades.pad_axes,
    "Resize": _downgrades.resize_axes,
    "RoiAlign": _state("sampling_ratio", 0),
    "ScatterElements": _plain_scatter,
    "ScatterND": _plain_scatter,
    "Shape": _downgrades.shape_part,
    "Split": _downgrades.split_sizes,
    "TopK": _largest,
    "Trilu": _state("upper", 1),
}
