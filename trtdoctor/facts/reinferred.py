"""A model's shapes as TensorRT works them out: from its inputs alone, and with what an old parser skips left out."""

from collections.abc import Mapping

from msgspec import field

from trtdoctor.facts import Fact
from trtdoctor.facts.model import Graph, Ignored, Model, Node
from trtdoctor.facts.target import Target
from trtdoctor.tables.graph_limits import Misread, graph_limits


class Reinferred(Fact, frozen=True):
    """Each graph costs another pass over the model, so it is there only where it can change a finding."""

    absent = "no model was given"

    largest: Graph | None = None
    """At the largest given shapes. Only where the model has a conflict, since its declared shapes may be stale."""
    smaller: tuple[Graph, ...] = ()
    """At the smallest and the usual shapes. Only where `largest` has a conflict."""
    usual: Mapping[Ignored, Graph] = field(default_factory=dict)
    """At the usual shapes, by what a parser skips. Only where the target skips part of some node."""


def misreadings(target: Target) -> list[Misread]:
    return [row for row in graph_limits().misread if target.may_match(row)]


def misread_parts(model: Model, target: Target) -> Mapping[tuple[str, str | int], list[Node]]:
    """The parts of this model that decide a shape and that the target's parser skips, with the nodes that have them."""
    found: dict[tuple[str, str | int], list[Node]] = {}
    for row in misreadings(target):
        for op, positions in row.inputs.items():
            found |= {(op, at): [node for node in model.find(op) if node.input(at)] for at in positions}
        for op, names in row.attributes.items():
            found |= {(op, name): [node for node in model.find(op) if name in node.attributes] for name in names}
    return {part: nodes for part, nodes in found.items() if nodes}
