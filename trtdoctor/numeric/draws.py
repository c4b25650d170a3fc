"""Makes a model's random numbers repeatable, so that two models can be given the same draws."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from trtdoctor.facts.model import Model
from trtdoctor.numeric import Sample
from trtdoctor.numeric.runtime import CannotRun, Runner, refuse_mishandled
from trtdoctor.numeric.skeleton import load_skeleton

_NORMAL = ("RandomNormal", "RandomNormalLike")
_UNIFORM = ("RandomUniform", "RandomUniformLike")
_SEEDED = ("Bernoulli", "Multinomial")
_POOL = 65521
"""A prime, so that the draws do not repeat from one row to the next."""
_FIRST_OPSET_WITH_RANGE = 11
_OTHER_GAINS = (0.5, 1000.0, -1000.0)
"""The large ones trip a gate that few draws would. The mild one comes first, since a draw may size a tensor."""


def draws_random_numbers(model: Model) -> bool:
    return bool(model.find(*_NORMAL, *_UNIFORM, *_SEEDED))


def draws_matter(model: Model, samples: Sequence[Sample]) -> bool:
    """Whether the outputs on these inputs may depend on the draws. They do not where the noise is scaled to zero."""
    if not draws_random_numbers(model):
        return False
    if model.find(*_SEEDED) or (model.opset or 0) < _FIRST_OPSET_WITH_RANGE:
        return True

    def outputs(gain: float) -> Iterator[NDArray[Any]]:
        runner = repeatable_runner(model, gain)
        return (each for sample in samples for each in runner.run(sample).values())

    try:
        usual = list(outputs(1.0))
        return not all(all(map(np.array_equal, usual, outputs(gain))) for gain in _OTHER_GAINS)
    except CannotRun:
        return True


def repeatable_runner(model: Model, gain: float = 1.0) -> Runner:
    refuse_mishandled(model)
    if not draws_random_numbers(model):
        return Runner(model.path)
    proto, folder = load_skeleton(model)
    fix_draws(proto, gain)
    return Runner(proto, folder)


def fix_draws(model: onnx.ModelProto, gain: float = 1.0) -> None:
    """In place. A draw then depends on nothing but its flat position in its tensor, and is multiplied by `gain`."""
    opset = next((each.version for each in model.opset_import if each.domain in ("", "ai.onnx")), 0)
    _fix_nodes(model.graph, opset, gain)
    for function in model.functions:
        _fix_nodes(function, opset, gain)


def _fix_nodes(holder: onnx.GraphProto | onnx.FunctionProto, opset: int, gain: float) -> None:
    for position in reversed(range(len(holder.node))):
        node = holder.node[position]
        for attribute in node.attribute:
            if attribute.HasField("g"):
                _fix_nodes(attribute.g, opset, gain)
        if node.op_type in _NORMAL + _UNIFORM and opset >= _FIRST_OPSET_WITH_RANGE:
            lookup = list(_lookup(node, opset, gain))
            del holder.node[position]
            for each in reversed(lookup):
                holder.node.insert(position, each)
        elif node.op_type in _NORMAL + _UNIFORM + _SEEDED and all(each.name != "seed" for each in node.attribute):
            node.attribute.append(helper.make_attribute("seed", 1.0))


def _lookup(node: onnx.NodeProto, opset: int, gain: float) -> Iterator[onnx.NodeProto]:
    """Nodes that read the draws from a table."""
    given = {each.name: helper.get_attribute_value(each) for each in node.attribute}
    random = np.random.default_rng(0)
    if node.op_type in _NORMAL:
        pool = random.normal(given.get("mean", 0), given.get("scale", 1), _POOL)
    else:
        pool = random.uniform(given.get("low", 0), given.get("high", 1), _POOL)
    result = node.output[0]

    def step(op: str, inputs: list[str], output: str, **attributes: object) -> onnx.NodeProto:
        return helper.make_node(op, [f"{result}/{each}" for each in inputs], [f"{result}/{output}"], **attributes)  # type: ignore[arg-type]

    constants = {"pool": np.float32(pool * gain), "zero": np.int64(0), "one": np.int64(1), "size": np.int64(_POOL)}
    for name, value in constants.items():
        yield step("Constant", [], name, value=numpy_helper.from_array(np.asarray(value)))
    if node.input:
        yield helper.make_node("Shape", node.input, [f"{result}/shape"])
    else:
        yield step("Constant", [], "shape", value=numpy_helper.from_array(np.array(given["shape"], np.int64)))
    yield step("ReduceProd", ["shape"], "count", keepdims=0)
    yield step("Range", ["zero", "count", "one"], "positions")
    yield step("Mod", ["positions", "size"], "places")
    yield step("Gather", ["pool", "places"], "flat")
    yield step("Reshape", ["flat", "shape"], "draws")
    if node.input and "dtype" not in given and onnx.defs.has("CastLike", opset):
        yield helper.make_node("CastLike", [f"{result}/draws", node.input[0]], [result])
    else:
        yield helper.make_node("Cast", [f"{result}/draws"], [result], to=given.get("dtype", TensorProto.FLOAT))
