"""Turns the rows of the operator tables into findings: one for each row that any node meets."""

from collections.abc import Callable, Iterator, Sequence

from trtdoctor.common.text import listed
from trtdoctor.facts.model import MOST_QUOTED_NODES, Model, Node, labels
from trtdoctor.facts.target import Target
from trtdoctor.findings import Finding
from trtdoctor.tables.limits import Limit, all_limits, limits

from ._conditions import match
from ._export import exporter_for, opset_to_export
from ._parser import Refusal, holds, may_hold, reached


def refusals(
    rule: str,
    model: Model,
    target: Target,
    why: str,
    *,
    fix: Callable[[Sequence[Node]], str] | None = None,
    explains: tuple[str, ...] = (),
) -> Iterator[Finding]:
    """`why` and `fix` serve the rows that have none of their own."""
    for limit in limits(rule):
        present = [op for op in limit.operators if op in model.by_operator]
        if not present or not may_hold(limit, target):
            continue
        named = model.find(*(op for op in present if target.imports(op)))
        candidates = [node for node in named if not node.call]  # local-function-unsupported answers for calls
        found = {node: met for node in candidates if (met := match(limit.when, node, model))}
        nodes = [node for node in reached(found, model, target) if not limit.builder or node in model.live]
        if not nodes:
            continue
        problem = limit.problem.format(
            op=listed(node.op for node in nodes), found=listed((found[node][0] for node in nodes), last="or")
        )
        yield Refusal(
            what=f"{target.label} {problem}",
            evidence=tuple(node.evidence(found[node][1]) for node in nodes[:MOST_QUOTED_NODES]),
            why=limit.why or why,
            fix=_fix(limit, model, target) or (fix(nodes) if fix else ""),
            nodes=labels([*nodes, *(inner for node in nodes for inner in found[node].inner)]),
            explains=explains,
        ).on(target, limit)


def is_refused(node: Node, model: Model, target: Target) -> bool:
    rows = (limit for limit in all_limits() if node.op in limit.operators and not limit.builder)
    return any(holds(limit, target) and match(limit.when, node, model) for limit in rows)


def _fix(limit: Limit, model: Model, target: Target) -> str:
    exporter = exporter_for(model)
    ways = [limit.torch if limit.torch and exporter.pytorch else limit.fix]
    if export := limit.export:
        opset = export.opset and opset_to_export(export.opset, model, target)
        ways.append(exporter.advice(opset=opset, static=export.static, fold=export.fold))
    return "; or ".join(filter(None, ways))
