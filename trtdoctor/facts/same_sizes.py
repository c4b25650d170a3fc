"""Shows that two sizes are equal for every input, where neither is known: the same steps made both."""

from trtdoctor.facts.model import Model, Node, Origin, Tensor
from trtdoctor.tables.graph_limits import graph_limits

_SIZED_BY_DATA = ("Compress", "NonMaxSuppression", "NonZero", "Unique")
Pair = tuple[Tensor | None, Tensor | None, bool]
"""Two tensors, and whether their values must agree as well as their shapes."""


def outcome_of(condition: Tensor, model: Model) -> bool | None:
    """What a test of shapes gives for every input; None if that may vary."""
    if condition.values in ((True,), (False,)):
        return condition.values == (True,)
    test = model.producers.get(condition) if condition.origin is Origin.SHAPE else None
    if test and test.op in ("Cast", "Not") and (inner := test.input(0)):
        outcome = outcome_of(inner, model)
        return None if outcome is None else outcome != (test.op == "Not")
    return True if test and test.op == "Equal" and _agree((test.input(0), test.input(1), True), model) else None


def _agree(pair: Pair, model: Model) -> bool:
    waiting, seen = [pair], {pair}
    for first, second, by_value in waiting:
        if first is second or (first and second and _known_alike(first, second, by_value=by_value)):
            continue
        one, other = (model.producers.get(each) if each else None for each in (first, second))
        if not (one and other and _same_step(one, other) and one.outputs.index(first) == other.outputs.index(second)):
            return False
        for slot, (left, right) in enumerate(zip(one.inputs, other.inputs, strict=True)):
            needs_value = one.op not in ("Shape", "Size") and (by_value or _may_decide_a_size(one, slot))
            if (earlier := (left, right, needs_value)) not in seen:
                seen.add(earlier)
                waiting.append(earlier)
    return True


def _known_alike(first: Tensor, second: Tensor, *, by_value: bool) -> bool:
    parts = [(first.shape, second.shape), *([(first.values, second.values)] if by_value else [])]
    return all(one is not None and None not in one and one == other for one, other in parts)


def _same_step(one: Node, other: Node) -> bool:
    plain = one.standard and not (one.bodies or one.op in _SIZED_BY_DATA or one.op.startswith("Random"))
    first, second = ((node.op, node.domain, node.attributes, len(node.inputs)) for node in (one, other))
    return plain and first == second


def _may_decide_a_size(node: Node, slot: int) -> bool:
    """Sizes and axes are integers, except for a few such as the scales of a Resize."""
    tensor = node.input(slot)
    is_float = tensor is not None and "float" in (tensor.dtype or "")
    return not is_float or slot in graph_limits().shape_tensors.inputs.get(node.op, ())
