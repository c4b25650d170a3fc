"""Replaces an If by the one branch that is needed."""

from collections.abc import Iterable

import onnx_ir as ir

from trtdoctor.facts.data_sizes import needed_branch
from trtdoctor.remedies.fix._editing import Builder, Job, census


def repair(job: Job) -> str:
    inline(job, job.nodes)
    return f"replaced {census(job.nodes)} by the branch that is needed"


def inline(job: Job, nodes: Iterable[ir.Node]) -> None:
    for node in nodes:
        if branch := needed_branch(job.facts.by_label[node.name or ""], job.facts):
            _inline(Builder(job.model, node), node.attributes[branch].as_graph())


def _inline(build: Builder, body: ir.Graph) -> None:
    results, nodes = list(body.outputs), list(body)
    body.outputs.clear()
    for name in list(body.initializers):
        value = body.initializers.pop(name)
        value.name = f"{build.node.name}/{name}"
        build.graph.register_initializer(value)
    body.remove(nodes)
    build.graph.insert_before(build.node, nodes)
    build.replace(*results)
