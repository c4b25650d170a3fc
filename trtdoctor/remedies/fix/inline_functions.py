"""Replaces the calls of a model's own functions with their bodies."""

from onnx_ir.passes import common as passes

from trtdoctor.common.text import counted, listed
from trtdoctor.remedies.fix._editing import Job


def repair(job: Job) -> str | None:
    model = job.model
    names = [function.name for function in model.functions.values()]
    if not names:
        return None
    for function in model.functions.values():
        # ONNX lets the opsets differ only where the operators in use are the same in both.
        for domain in function.opset_imports.keys() & model.opset_imports.keys():
            function.opset_imports[domain] = model.opset_imports[domain]
    for graph in (model.graph, *(function.graph for function in model.functions.values())):
        for node in graph.all_nodes():  # the inliner wants every output, even one that the call leaves out
            if (called := model.functions.get(node.op_identifier())) is not None:
                node.resize_outputs(max(len(node.outputs), len(called.outputs)))
    passes.InlinePass()(model)
    return f"inlined {counted(len(names), 'function')}: {listed(names)}"
