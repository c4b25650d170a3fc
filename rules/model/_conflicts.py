"""Nodes whose input shapes do not fit each other."""

from collections.abc import Iterable

from msgspec.structs import replace

from trtdoctor.common.text import dimensions, listed
from trtdoctor.facts.model import MOST_QUOTED_NODES, SHAPE_CONFLICT, Graph, Node
from trtdoctor.facts.reinferred import Reinferred
from trtdoctor.facts.target import Target
from trtdoctor.findings import Claim, Evidence, Finding, Severity
from trtdoctor.tables.graph_limits import graph_limits

from ._parser import holds, unconditional


def conflicts(graph: Graph, target: Target) -> list[Node]:
    checked = graph_limits().shape_checks.names
    return [
        node
        for node in unconditional(graph, target)
        if node.conflict and node.conflict.startswith(SHAPE_CONFLICT) and node.op in checked
    ]


def sure_conflicts(again: Reinferred, target: Target) -> list[Node]:
    """Those that remain without the shapes that the file declares, which may be stale and which TensorRT skips."""
    return conflicts(again.largest, target) if again.largest else []


def unless_it_builds(finding: Finding, again: Reinferred, target: Target) -> Finding:
    """A warning, where only the largest shapes are at fault and the target does not check those."""
    smaller_fit = again.smaller and not any(node.conflict for graph in again.smaller for node in graph.nodes)
    if not smaller_fit or not holds(graph_limits().builds_with_unfit_largest_shapes, target):
        return finding
    why = f"{target.label} builds the engine all the same, but the model cannot run on such inputs"
    what = f"at the largest shapes, {finding.what}"
    return replace(finding, severity=Severity.WARNING, claim=Claim.RUN_FAILS, what=what, why=why)


def quote_conflicts(nodes: Iterable[Node]) -> tuple[Evidence, ...]:
    return tuple(node.evidence(describe(node)) for node in list(nodes)[:MOST_QUOTED_NODES])


def describe(node: Node) -> str:
    reason = (node.conflict or "").removeprefix(SHAPE_CONFLICT).strip()
    if node.op == "Reshape" and reason.startswith("cannot"):
        return reason
    shapes = listed(f"{tensor.name} is {dimensions(tensor.shape)}" for tensor in node.inputs if tensor)
    return f"{shapes}: {reason}" if reason else shapes
