"""Buckets of positions, which T5 and its kin work out as the whole part of a scaled logarithm."""

import struct

from trtdoctor.facts.model import Model, Node, Origin, Tensor
from trtdoctor.facts.narrowing import narrowable
from trtdoctor.facts.verification import FP16_MAX

_ON_THE_WAY = ("Abs", "Add", "Cast", "Div", "Identity", "Log", "Max", "Min", "Mul", "Neg", "Sub")


def bucket_chains(model: Model) -> dict[Node, list[Node]]:
    """By the node that takes the whole part: the nodes from the Cast of the positions to it.

    Only chains with a constant that FP16 rounds. Powers of two lie exactly on a step, so that moves them.
    """
    if not model.find("Log"):
        return {}
    chains = {step: _chain(step, model) for step in model.find("Cast", "Ceil", "Floor")}
    fragile = {step: chain for step, chain in chains.items() if any(map(_reads_a_rounded_constant, chain))}
    narrow = set(narrowable(model)) if fragile else set()
    return {step: chain for step, chain in fragile.items() if any(n.op == "Log" and n in narrow for n in chain)}


def _chain(step: Node, model: Model) -> list[Node]:
    if step.op == "Cast" and not _is_integer(step.output(0)):
        return []
    chain = [step]
    while (read := _only_variable(chain[0])) and read.dtype == "float32":
        if (maker := model.producers.get(read)) is None or maker.op not in _ON_THE_WAY:
            return []
        chain.insert(0, maker)
    return chain if len(chain) > 1 and read and _is_integer(read) and read.origin is Origin.SHAPE else []


def _only_variable(node: Node) -> Tensor | None:
    """The one input that is no scalar constant."""
    others = [each for each in node.inputs if each and not (each.origin <= Origin.FOLDED and each.rank == 0)]
    return others[0] if len(others) == 1 and node.standard else None


def _is_integer(tensor: Tensor | None) -> bool:
    return tensor is not None and tensor.dtype in ("int32", "int64")


def _reads_a_rounded_constant(node: Node) -> bool:
    constants = [each for each in node.inputs if each and each.origin <= Origin.FOLDED]
    return not all(each.values and _survives_fp16(each.values[0]) for each in constants)


def _survives_fp16(number: float) -> bool:
    return abs(number) <= FP16_MAX and struct.unpack("e", struct.pack("e", number)) == (number,)
