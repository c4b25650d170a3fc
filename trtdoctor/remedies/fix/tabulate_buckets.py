"""Looks the buckets of positions up in a table of integers, which no precision of the build can change."""

from collections.abc import Sequence

import numpy as np
import onnx_ir as ir
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from trtdoctor.common.text import counted
from trtdoctor.facts.buckets import bucket_chains
from trtdoctor.numeric.runtime import Runner
from trtdoctor.remedies.fix._editing import Done, Job, opset_of
from trtdoctor.remedies.fix.operators.terms import FLOAT, INT64, Shared, Writer

_FARTHEST = 65536
_ENDLESS = 1 << 30
"""Stands for the logarithm of zero or less, which models compute and then discard. It fits INT32."""


def repair(job: Job) -> Done:
    named = {node.name: node for node in job.model.graph.all_nodes()}
    chains = {step.label: chain for step, chain in bucket_chains(job.facts).items()}
    shared: Shared = {}
    for step in job.nodes:
        chain = [named[node.label] for node in chains[str(step.name)]]
        table = _table(job, chain)
        first = max(int(np.argmax(table != table[0])) - 1, 0)  # the clip answers for an even stretch at the start
        write, lowest = Writer(job.model, step, None, shared), first - _FARTHEST
        rows = write.of(chain[0].inputs[0]).cast(INT64).clip(lowest, _FARTHEST) - lowest
        write.build.replace(write.term(table[first:]).gather(rows).cast(step.outputs[0].dtype or FLOAT).value)
    note = f"positions beyond {_FARTHEST:,} get the bucket of that position"
    return Done(f"replaced {counted(len(job.nodes), 'logarithm')} of positions with a table of buckets", (note,))


def _table(job: Job, chain: Sequence[ir.Node]) -> NDArray[np.int32]:
    """From ONNX Runtime, whose logarithm decides on which side of a step the original falls."""
    steps = chain[1:-1] if chain[-1].op_type == "Cast" else chain[1:]
    read = {value for node in steps for value in node.inputs if value and job.is_constant(value)}
    source, result = (
        helper.make_tensor_value_info(str(node.outputs[0].name), FLOAT, [None]) for node in (chain[0], steps[-1])
    )
    constants = [numpy_helper.from_array(job.constant(value), value.name) for value in read]
    graph = helper.make_graph([ir.to_proto(node) for node in steps], "buckets", [source], [result], constants)
    model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", opset_of(job.model))])
    positions = np.arange(-_FARTHEST, _FARTHEST + 1, dtype=np.float32)
    levels = Runner(model).run({source.name: positions})[result.name]
    return np.asarray(np.nan_to_num(levels, nan=-_ENDLESS).clip(-_ENDLESS, _ENDLESS), np.int32)
