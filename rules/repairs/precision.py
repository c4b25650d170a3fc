"""Keeps a model right in a lower precision."""

from trtdoctor.facts.buckets import bucket_chains
from trtdoctor.facts.layers import named_nodes
from trtdoctor.facts.model import Node
from trtdoctor.facts.narrowing import narrowable
from trtdoctor.facts.repair import Offer, Problem, Reach, repairs


@repairs("fp16-constant-overflow", on_info=True, last_resort=True)
def clamp_masks(problem: Problem) -> Offer | None:
    """Measured: ONNX Runtime gives the same outputs."""
    if problem.guessing:
        return Offer() if problem.rule in ("", "fp16-constant-overflow") else None
    is_mask = problem.model.find("Softmax", "Attention") and not problem.find("Conv", "Gemm", "MatMul")
    return Offer() if is_mask else None


@repairs("fp16-moves-buckets")
def tabulate_buckets(problem: Problem) -> list[Node]:
    """`fix --fp16` asks for it on every release, since only integers are safe from a fused kernel's rounding."""
    return list(bucket_chains(problem.model)) if (problem.model.opset or 0) >= 12 else []


@repairs(reach=Reach.MODEL)
def convert_to_fp16(problem: Problem) -> list[Node]:
    """`fix --fp16` asks for it, once the simulation has said which nodes to keep."""
    return _not_kept(problem)


@repairs(reach=Reach.MODEL)
def convert_to_bf16(problem: Problem) -> list[Node]:
    return _not_kept(problem)


def _not_kept(problem: Problem) -> list[Node]:
    kept = set(named_nodes(problem.build.keep_fp32, problem.model))
    return [node for node in narrowable(problem.model) if node not in kept]
