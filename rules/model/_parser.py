"""Which nodes a release's parser reaches, and how sure a finding about them is."""

from collections.abc import Iterable

from msgspec import Struct

from trtdoctor.facts.model import Graph, Model, Node, Origin
from trtdoctor.facts.target import Target
from trtdoctor.findings import Claim, Confidence, Evidence, Finding, Severity
from trtdoctor.tables.graph_limits import graph_limits
from trtdoctor.tables.releases import Span


def holds(span: Span, target: Target) -> bool:
    return target.matches(*span.span)


def may_hold(span: Span, target: Target) -> bool:
    return target.may_match(span)


def knows(op: str, target: Target) -> bool:
    return target.imports(op) or target.imports(op, "plugin")


def skips_function(call: Node, target: Target) -> bool:
    """Whether the parser takes an operator or a shipped plugin of the function's name in its place."""
    limits = graph_limits()
    asked_for = "plugin_namespace" in call.attributes and holds(limits.plugin_by_namespace, target)
    plugin_first = asked_for or holds(limits.plugin_before_function, target) or holds(limits.local_functions, target)
    return target.imports(call.op) or (plugin_first and target.imports(call.op, "plugin"))


def skipped_graphs(model: Model, target: Target) -> list[Graph]:
    """The branch that a constant If does not take, and a function that the parser does not call."""
    skipped: list[Graph] = []
    for node in model.with_bodies:
        condition = node.input(0)
        if "function" in node.bodies:
            body = node.bodies["function"] if skips_function(node, target) else None
        elif node.op == "If" and condition and condition.origin <= Origin.CONSTANT and condition.values:
            body = node.bodies.get("else_branch" if condition.values[0] else "then_branch")
        else:
            body = None
        skipped += body.walk() if body else []
    return skipped


def reached(nodes: Iterable[Node], model: Model, target: Target) -> list[Node]:
    nodes = list(nodes)
    skipped = {node for graph in skipped_graphs(model, target) for node in graph.nodes} if nodes else set()
    return [node for node in nodes if node not in skipped]


def unconditional(graph: Graph, target: Target) -> Iterable[Node]:
    """Outside every If, Loop and Scan. A branch may hold shapes that fit only when it is taken."""
    for node in graph.nodes:
        yield node
        if "function" in node.bodies and not skips_function(node, target):
            yield from unconditional(node.bodies["function"], target)


class Refusal(Struct, frozen=True, kw_only=True):
    """A finding that still lacks its severity and confidence, which follow from the table's row and the target."""

    what: str
    evidence: tuple[Evidence, ...]
    why: str
    fix: str
    nodes: tuple[str, ...] = ()
    explains: tuple[str, ...] = ()

    def on(self, target: Target, span: Span) -> Finding:
        certain = holds(span, target)
        known_from = target.release.parser_known_from
        read_for_it = known_from == "source" and bool(span.source.code)
        carried_over = not certain or not (known_from == "measurement" or read_for_it)
        return Finding(
            severity=Severity.ERROR if certain else Severity.WARNING,
            what=self.what if certain else f"probably, {self.what}",
            evidence=self.evidence,
            why=self.why,
            fix=self.fix,
            confidence=Confidence.MEDIUM if carried_over else Confidence.HIGH,
            basis=f"{span.source}; not tried on {target.label}" if carried_over else str(span.source),
            nodes=self.nodes,
            explains=self.explains,
            claim=Claim.BUILD_FAILS,
        )
