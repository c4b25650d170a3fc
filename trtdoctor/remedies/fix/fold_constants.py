"""Computes what depends only on constants and fixed shapes. Old parsers want the result as an initializer."""

import numpy as np
import onnx_ir as ir
from onnx_ir.passes import common as passes
from onnxscript import optimizer

from trtdoctor.common.text import counted
from trtdoctor.remedies.fix._editing import Job

_MOST_ELEMENTS = 1 << 22
"""A folded tensor may grow the model by this many elements."""
_MOST_ROUNDS = 8


def repair(job: Job) -> str | None:
    before = _size(job.model)
    fold(job.model)
    gone = before - _size(job.model)
    return f"folded {counted(gone, 'node')} of constant and shape arithmetic" if gone > 0 else None


def fold_fully(model: ir.Model) -> None:
    """Also behind If and Loop, through which the folder infers no shapes."""
    fold(model)
    passes.ShapeInferencePass(strict_mode=False)(model)
    fold(model)


def fold(model: ir.Model) -> None:
    passes.RemoveInitializersFromInputsPass()(model)
    for _ in range(_MOST_ROUNDS):
        with np.errstate(all="ignore"):  # a model may take the logarithm of zero, and then mask it
            result = optimizer.fold_constants_ir(
                model,
                onnx_shape_inference=True,
                input_size_limit=_MOST_ELEMENTS,
                output_size_limit=_MOST_ELEMENTS,
                should_fold=_should_fold,
            )
        passes.RemoveUnusedNodesPass()(model)
        if not result.modified:
            break
    passes.LiftConstantsToInitializersPass(lift_all_constants=True, size_limit=0)(model)
    for graph in model.graphs():
        for value in graph.initializers.values():
            value.metadata_props.pop(optimizer.FOLDED_FROM_KEY, None)
        for node in graph:
            for value in node.outputs:
                value.metadata_props.pop(optimizer.FOLDED_FROM_KEY, None)


def _should_fold(node: ir.Node) -> bool | None:
    """None leaves it to onnxscript, which keeps Q/DQ nodes."""
    if node.op_type in ("Bernoulli", "Dropout"):
        return False
    shape = node.outputs[0].shape
    if shape is not None and shape.is_static():
        size = 1
        for axis in shape.numpy():
            size *= axis
        if size > _MOST_ELEMENTS:  # onnxscript would compute it first, and refuse it then
            return False
        if node.op_type == "ConstantOfShape":
            return True
    return None


def _size(model: ir.Model) -> int:
    return sum(node.op_type != "Constant" for node in model.graph.all_nodes())
