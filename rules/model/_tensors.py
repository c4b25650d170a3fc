"""What can be said for sure about a tensor's origin and elements."""

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from trtdoctor.facts.model import Model, Node, Origin, Tensor


class Found(NamedTuple):
    """The value that met a condition, and a description of where it is."""

    value: object = ""
    detail: str = ""
    inner: tuple[Node, ...] = ()
    """Nodes in its bodies that the parser blames instead."""


def behind(tensor: Tensor, through: Collection[str], model: Model) -> Tensor:
    """The first tensor upstream that is not made by one of these operators."""
    while (node := model.producers.get(tensor)) and node.op in through and (earlier := node.input(0)):
        tensor = earlier
    return tensor


def any_dynamic(sizes: Iterable[object], model: Model) -> bool:
    """Only a size named by an input is sure to be dynamic. Any other may be a gap in someone's inference."""
    names = (size for size in sizes if isinstance(size, str))
    return any(name in (tensor.shape or ()) for name in names for tensor in model.graph.inputs)


def has_origin(tensor: Tensor, origin: str, model: Model) -> bool:
    if origin == "weights":
        return tensor.origin <= Origin.CONSTANT
    if tensor.name in model.undefined:
        return False
    if origin == "computed":
        return tensor.origin > Origin.CONSTANT
    return tensor.origin is Origin.RUNTIME or any_dynamic(tensor.values or (), model)


def comes_from(tensor: Tensor, model: Model) -> str:
    producer = model.producers.get(tensor)
    return f"{tensor.name} {f'comes from a {producer.op} node' if producer else 'is an input'}"


def elements(tensor: Tensor) -> Iterable[Any]:
    """Every known element of a small tensor, and the extremes of a large one."""
    if tensor.values is not None:
        return [value for value in tensor.values if value is not None and not isinstance(value, str)]
    chunks = tensor.weights.chunks() if tensor.weights else ()
    return (extreme.item() for chunk in chunks if chunk.size for extreme in (chunk.min(), chunk.max()))
