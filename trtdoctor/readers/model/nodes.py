"""Puts ONNX's node messages in order, and in the form in which they take effect."""

from collections.abc import Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

from onnx import AttributeProto, FunctionProto, NodeProto, helper

from trtdoctor.facts.model import Ignored
from trtdoctor.readers.model.types import text


def with_arguments(node: NodeProto, arguments: Mapping[str, AttributeProto]) -> NodeProto:
    """Replaces references to a function's attributes with the caller's values."""
    if not any(each.ref_attr_name for each in node.attribute):
        return node
    bound = NodeProto()
    bound.CopyFrom(node)
    del bound.attribute[:]
    for each in node.attribute:
        if (value := arguments.get(each.ref_attr_name) if each.ref_attr_name else each) is not None:
            bound.attribute.append(value)
            bound.attribute[-1].name = text(each.name)
    return bound


def without(node: NodeProto, left_out: set[str]) -> NodeProto:
    """Blanks the optional inputs that a function's caller did not pass."""
    if left_out.isdisjoint(node.input):
        return node
    names = ["" if name in left_out else text(name) for name in node.input]
    blanked = helper.make_node("", [], [])
    blanked.CopyFrom(node)
    blanked.input[:] = names
    return blanked


def as_parsed(node: NodeProto, ignored: Ignored) -> NodeProto:
    """Drops the attributes and trailing inputs that a parser does not read."""
    parts = {part for op, part in ignored if op == node.op_type}
    if not parts:
        return node
    parsed = NodeProto()
    parsed.CopyFrom(node)
    del parsed.attribute[:]
    parsed.attribute.extend(each for each in node.attribute if each.name not in parts)
    if node.op_type == "Constant" and not parsed.attribute:  # a list that is not read is empty
        parsed.attribute.add(name="value_ints", type=AttributeProto.INTS)
    del parsed.input[min((part for part in parts if isinstance(part, int)), default=len(node.input)) :]
    return parsed


def _reads(node: NodeProto) -> Iterator[str]:
    yield from node.input
    for attribute in node.attribute:
        for inner in attribute.g.node:
            yield from _reads(inner)


def in_order(nodes: Sequence[NodeProto]) -> Sequence[int]:
    """ONNX asks for sorted nodes, but TensorRT's parser sorts them itself."""
    made_by = {name: index for index, node in enumerate(nodes) for name in node.output if name}
    if all(made_by.get(name, -1) < index for index, node in enumerate(nodes) for name in _reads(node)):
        return range(len(nodes))
    before = {
        index: {made_by[name] for name in _reads(node) if name in made_by} - {index} for index, node in enumerate(nodes)
    }
    try:
        return list(TopologicalSorter(before).static_order())
    except CycleError:  # the names on the cycle then count as undefined
        return range(len(nodes))


def same_steps(one: FunctionProto, other: FunctionProto) -> bool:
    """Whether two functions differ only in the names of their tensors and nodes."""
    return one is other or _steps(one) == _steps(other)


def _steps(function: FunctionProto) -> list[object]:
    numbers = {"": 0}

    def numbered(names: Sequence[str]) -> list[int]:
        return [numbers.setdefault(name, len(numbers)) for name in names]

    steps: list[object] = [numbered(function.input), list(function.attribute_proto)]
    steps += [
        (each.op_type, list(each.attribute), numbered(each.input), numbered(each.output)) for each in function.node
    ]
    return [*steps, numbered(function.output)]
