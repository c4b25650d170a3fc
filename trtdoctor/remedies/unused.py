"""Removes what nothing reads from a model, and leaves it in a form that every parser takes."""

from collections.abc import Iterable
from itertools import chain

import onnx_ir as ir
from onnx_ir.passes import common as passes

from trtdoctor.facts.attributes import RECURRENT


def remove_unused(model: ir.Model) -> None:
    passes.RemoveUnusedNodesPass()(model)
    # That pass blanks the unread outputs, and before 10.6 the parser cannot sort a graph with two blanks.
    nodes = chain(model.graph.all_nodes(), *(function.all_nodes() for function in model.functions.values()))
    name_blank_outputs(node for node in nodes if node.op_type in RECURRENT)


def name_blank_outputs(nodes: Iterable[ir.Node]) -> None:
    for node in nodes:
        stem = next((value.name for value in node.outputs if value.name), node.name)
        for position, value in enumerate(node.outputs):
            value.name = value.name or f"{stem}/unused{position}"
