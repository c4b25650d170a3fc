"""Operators that TensorRT lacks, and that a formula writes with those that it has."""

import math

from trtdoctor.common.text import byte_size
from trtdoctor.facts.data_sizes import data_sized
from trtdoctor.facts.model import Node, Tensor
from trtdoctor.facts.narrowing import HALVES
from trtdoctor.facts.repair import REFUSALS, CannotRepair, Offer, Problem, Reach, repairs

from ._values import is_known

MOST_BYTES = 256 << 20
"""Of one matrix or table that a repair adds."""
_WORTH_SAYING = 1 << 20
_RANGE_OPSET = 11
_LARGEST_MATRIX = 6
"""The steps of a determinant double with each row."""


@repairs(
    *REFUSALS,
    "ignored-by-parser",
    "parser-misreads-node",
    "deformable-attention-miscompiled",
    reach=Reach.OPERATOR,
    last_resort=True,
)
def write_out_operators(problem: Problem) -> Offer | None:
    """Measured against ONNX Runtime, and built on TensorRT-RTX 1.7; `docs/fix-and-reduce.md` says which ran on 8.6."""
    nodes = [node for node in problem.nodes if not node.domain and _has_formula(node)]
    if not problem.target.imports("NonZero"):
        waiting = data_sized(problem.model)  # fix-sizes comes first, and cannot see through a formula
        nodes = [node for node in nodes if waiting.isdisjoint(node.inputs)]
    if not nodes or (problem.model.opset or 0) < _RANGE_OPSET:
        return None
    tables = {node: _table(problem.largest(node)) for node in nodes}
    worst = max(nodes, key=lambda node: math.inf if tables[node] is None else tables[node] or 0)
    if (size := tables[worst]) is None:
        return Offer(nodes, cost=f"{worst.op} becomes a table that grows with the square of a size that is dynamic")
    cost = f"{worst.op} {worst.label} becomes a table of {byte_size(size)}, which every run reads"
    if size > MOST_BYTES:
        raise CannotRepair(f"{cost}; the limit is {byte_size(MOST_BYTES)}")
    return Offer(nodes, cost=cost if size >= _WORTH_SAYING else "")


def _has_formula(node: Node) -> bool:
    data, second, third = node.input(0), node.input(1), node.input(2)
    if data is None or not all(each.rank is not None and each.dtype for each in node.inputs if each):
        return False
    floating = "float" in (data.dtype or "")
    match node.op:
        case "DFT":
            return _is_fixed(data, -1) and (third is None or is_known(third))
        case "STFT":
            return data.rank == 2 or _is_fixed(data, -1)
        case "Col2Im":
            return is_known(third) and bool(second and second.volume)
        case "AffineGrid" | "DeformConv":
            return bool(second and second.volume)
        case "GridSample":
            return floating
        case "Resize":
            return floating and all(each.volume is not None for each in node.inputs[1:] if each)
        case "Einsum" | "EyeLike":
            return True
        case "Mean":
            return data.dtype in HALVES
        case "Det":
            return _size(data, -1) in range(1, _LARGEST_MATRIX + 1)
        case "MaxPool":
            plain = node.attributes.get("auto_pad", "NOTSET") in ("NOTSET", "VALID")
            special = node.output(1) or max(node.attributes.get("dilations", (1,))) > 1
            return bool(floating and plain and special and not node.attributes.get("storage_order"))
        case "MaxUnpool":
            return third is None or third.volume is not None
        case "Pad":
            known = is_known(second) and (node.input(3) is None or is_known(node.input(3)))
            return node.attributes.get("mode") == "wrap" and known and min((second and second.values) or (-1,)) >= 0
        case "ScatterElements" if not _reduces(node):
            slots, count = (_size(each, node.attributes.get("axis", 0)) for each in (data, second))
            return slots is not None and count is not None and count > slots
        case "ScatterElements" | "ScatterND":
            return _reduces(node) and data.dtype != "bool" and (node.op == "ScatterElements" or _is_fixed(second, -1))
    return False


def _reduces(node: Node) -> bool:
    return bool(node.attributes.get("reduction", "none") != "none")


def _size(tensor: Tensor | None, axis: int) -> int | None:
    return size if tensor and tensor.shape and isinstance(size := tensor.shape[axis], int) else None


def _is_fixed(tensor: Tensor | None, axis: int) -> bool:
    return _size(tensor, axis) is not None


def _table(node: Node) -> int | None:
    """The bytes of the largest matrix in the formula; None where a size that it depends on is unknown."""
    data, second, third, result = node.input(0), node.input(1), node.input(2), node.output(0)
    assert data is not None
    shape, made = data.shape or (), (result and result.shape) or (None,) * 4
    sizes: tuple[object, ...] = (0,)
    if node.op == "DFT":
        axis = (
            third.values[0]
            if third and third.values
            else node.attributes.get("axis", 1 if (node.opset or 0) < 20 else -2)
        )
        sizes = (shape[axis], shape[-1], made[axis] if len(made) == len(shape) else None, 2)
    elif node.op == "STFT":
        length = node.input(3)
        frame = length.values[0] if length and length.values else third.volume if third else shape[1]
        sizes = (frame, frame, 1 if node.attributes.get("onesided", 1) else 2)
    elif _reduces(node) and second and third:
        sizes = _scatter_table(node, data, second, third)
    return 4 * math.prod(sizes) if all(isinstance(size, int) for size in sizes) else None  # type: ignore[arg-type]


def _scatter_table(node: Node, data: Tensor, indices: Tensor, updates: Tensor) -> tuple[object, ...]:
    """Places by updates, and by the width of a row where a matrix product cannot do the work."""
    if data.volume is None or indices.volume is None or not updates.volume:
        return (None,)
    if node.op == "ScatterND":
        count = indices.volume // int((indices.shape or (1,))[-1] or 1)
        slots, width = data.volume * count // updates.volume, updates.volume // count
        return min(slots, count), count, 1 if node.attributes["reduction"] == "add" else width
    axis = node.attributes.get("axis", 0)
    slots, count = (int((each.shape or ())[axis] or 1) for each in (data, updates))
    return min(slots, count), updates.volume
