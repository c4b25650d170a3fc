"""What a repair is given, and the edits that repairs share."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import onnx
import onnx_ir as ir
from msgspec import Struct, field
from numpy.typing import NDArray
from onnx_ir.passes import common as passes

from trtdoctor.common.text import counted, listed
from trtdoctor.facts.build import Sizes
from trtdoctor.facts.model import Graph, Model, Origin, Tensor
from trtdoctor.facts.repair import CannotRepair as CannotRepair
from trtdoctor.facts.target import Target
from trtdoctor.facts.verification import Precision
from trtdoctor.remedies.proof import Restore
from trtdoctor.remedies.unused import remove_unused


class Job(Struct, frozen=True, dict=True):
    """What a rewrite is given."""

    model: ir.Model
    """To be changed in place."""
    nodes: Sequence[ir.Node]
    """Those that the repair's declaration chose; none for a repair of the whole model."""
    target: Target
    facts: Model
    """What the model reader worked out."""
    shapes: Mapping[str, Sizes] = field(default_factory=dict)
    """The input shapes that the user fixed."""
    pin: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    change_outputs: bool = False
    max_length: int | None = None

    @cached_property
    def known(self) -> Mapping[str, Tensor]:
        return {tensor.name: tensor for tensor in self.facts.tensors}

    def is_constant(self, value: ir.Value | None) -> bool:
        tensor = self.known.get(value.name or "") if value else None
        if tensor is not None and (tensor.origin <= Origin.FOLDED or _all_numbers(tensor)):
            return True
        return value is not None and ir.convenience.get_const_tensor(value) is not None

    def constant(self, value: ir.Value | None) -> NDArray[Any]:
        """The value of a constant, or of arithmetic on constants and fixed sizes."""
        if (array := array_of(value)) is not None:
            return array
        if value is None or not self.is_constant(value):
            raise CannotRepair(f"the value of {value.name if value else 'an input'} is not known")
        if (tensor := self.known[value.name or ""]) and _all_numbers(tensor) and value.dtype:
            return np.array(tensor.values, value.dtype.numpy()).reshape(shape_of(value).numpy())
        from onnx.reference import ReferenceEvaluator

        node = maker(value)
        inputs = {str(each.name): self.constant(each) for each in node.inputs if each}
        evaluator = ReferenceEvaluator(ir.to_proto(node), opsets=dict(self.model.opset_imports))
        with np.errstate(all="ignore"):
            return np.asarray(evaluator.run([value.name], inputs)[0])  # type: ignore[index]


def _all_numbers(tensor: Tensor) -> bool:
    return tensor.values is not None and all(isinstance(each, int | float) for each in tensor.values)


class Done(Struct, frozen=True):
    """What a rewrite did, where a story alone is not enough."""

    story: str
    notes: tuple[str, ...] = ()
    """What the user must know, such as what the repair costs."""
    lossy: Precision | None = None
    """Set if the result can only come close to the original. It is then held to the tolerance of that precision."""
    restore: Restore | None = None
    """For a repair that changes the outputs: how the proof gets the original's from the new ones."""


def opset_of(model: ir.Model) -> int:
    return model.opset_imports.get("", 1)


def schema_of(op: str, opset: int) -> onnx.defs.OpSchema | None:
    return onnx.defs.get_schema(op, opset) if onnx.defs.has(op, opset) else None


def input_of(node: ir.Node, position: int) -> ir.Value | None:
    return node.inputs[position] if position < len(node.inputs) else None


def attribute(node: ir.Node, name: str, default: Any = None) -> Any:
    return node.attributes[name].value if name in node.attributes else default


def set_attribute(node: ir.Node, name: str, value: Any) -> None:
    node.attributes[name] = ir.convenience.convert_attribute(name, value)


def array_of(value: ir.Value | None) -> NDArray[Any] | None:
    tensor = ir.convenience.get_const_tensor(value) if value else None
    return None if tensor is None else tensor.numpy()


def shape_of(value: ir.Value | None) -> ir.Shape:
    if value is None or value.shape is None:
        raise CannotRepair(f"the rank of {value.name if value else 'an input'} is not known")
    return value.shape


def rank_of(value: ir.Value | None) -> int:
    return len(shape_of(value))


def maker(value: ir.Value | None) -> ir.Node:
    """For a value that the repair's declaration saw come out of a node."""
    node = value.producer() if value else None
    assert node is not None
    return node


def is_used(value: ir.Value) -> bool:
    return bool(value.uses()) or value.is_graph_output()


def census(nodes: Iterable[ir.Node]) -> str:
    """`3 Gelu nodes`."""
    operators = [node.op_type for node in nodes]
    return counted(len(operators), f"{listed(operators, most=4)} node")


class Builder:
    """Adds nodes in front of one node, named after it."""

    def __init__(self, model: ir.Model, node: ir.Node) -> None:
        assert node.graph is not None
        self.node, self.graph, self.opset = node, node.graph, opset_of(model)
        self._count = 0

    def _name(self, kind: str) -> str:
        self._count += 1
        return f"{self.node.name}/{kind}_{self._count}"

    def __call__(self, op: str, *inputs: ir.Value | None, **attributes: Any) -> ir.Value:
        """`axes` becomes an input where the opset has it so."""
        schema = schema_of(op, self.opset)
        if "axes" in attributes and schema and "axes" not in schema.attributes:
            inputs = (*inputs, self.constant(np.array(attributes.pop("axes"), np.int64)))
        made = ir.node(op, inputs, attributes, name=self._name(op))
        made.outputs[0].name = f"{made.name}_output"
        self.graph.insert_before(self.node, made)
        return made.outputs[0]

    def several(self, op: str, *inputs: ir.Value | None, outputs: int, **attributes: Any) -> Sequence[ir.Value]:
        made = ir.node(op, inputs, attributes, num_outputs=outputs, name=self._name(op))
        for position, value in enumerate(made.outputs):
            value.name = f"{made.name}_output_{position}"
        self.graph.insert_before(self.node, made)
        return made.outputs

    def constant(self, array: NDArray[Any] | ir.TensorProtocol) -> ir.Value:
        name = self._name("constant")
        while name in self.graph.initializers:
            name = self._name("constant")
        tensor = ir.tensor(array, name=name) if isinstance(array, np.ndarray) else array
        shape = ir.Shape(tensor.shape.numpy())
        value = ir.Value(name=name, type=ir.TensorType(tensor.dtype), shape=shape, const_value=tensor)
        self.graph.register_initializer(value)
        return value

    def number(self, number: float, like: ir.Value | None) -> ir.Value:
        if like is None or like.dtype is None:
            raise CannotRepair(f"the type of the input of {self.node.name} is not known")
        return self.constant(np.array(number, like.dtype.numpy()))

    def cast(self, value: ir.Value, dtype: ir.DataType) -> ir.Value:
        if value.dtype == dtype:
            return value
        cast = self("Cast", value, to=int(dtype))
        cast.dtype, cast.shape = dtype, value.shape
        return cast

    def replace(self, *outputs: ir.Value | None) -> None:
        """Removes the node. Its outputs' names, types and shapes pass to `outputs`."""
        for old, new in zip(self.node.outputs, outputs, strict=False):
            if new is None or not is_used(old):
                continue
            if new.producer() is None or is_used(new):
                new = self("Identity", new)
            new.name, new.type, new.shape = old.name, old.type, old.shape
            old.replace_all_uses_with(new, replace_graph_outputs=True)
        self.graph.remove(self.node, safe=True)


def cast_back(value: ir.Value, old: ir.DataType, new: ir.DataType) -> ir.Value:
    """For a node's output that now has the type `new`: a twin of the old type takes over its name and readers."""
    node = value.producer()
    assert node is not None
    assert node.graph is not None
    cast = ir.node("Cast", [None], {"to": int(old)}, name=f"{value.name}/Cast")
    twin = cast.outputs[0]
    twin.name, twin.dtype, twin.shape = value.name, old, value.shape
    value.name, value.type = f"{value.name}/{new.name.lower()}", ir.TensorType(new)
    node.graph.insert_after(node, cast)
    value.replace_all_uses_with(twin, replace_graph_outputs=True)
    cast.replace_input_with(0, value)
    return twin


def annotate(graph: ir.Graph, facts: Graph) -> None:
    """Adds the types and ranks that the model reader worked out and the file does not state."""
    known = {tensor.name: tensor for node in facts.nodes for tensor in node.outputs if tensor}
    bodies = {node.label: node.bodies for node in facts.nodes}
    for node in graph:
        for value in node.outputs:
            tensor = known.get(value.name or "")
            if tensor is None or tensor.container or tensor.dtype is None:
                continue
            if value.type is None:
                onnx_name = {"float32": "FLOAT", "float64": "DOUBLE"}.get(tensor.dtype, tensor.dtype.upper())
                value.dtype = ir.DataType[onnx_name]
            if tensor.shape is not None and (value.shape is None or tensor.volume is not None):
                value.shape = ir.Shape([size if isinstance(size, int) else None for size in tensor.shape])
        for name, body in bodies.get(node.name or "", {}).items():
            if name in node.attributes:
                annotate(node.attributes[name].as_graph(), body)


def tidy(model: ir.Model) -> None:
    """Removes what a repair left unused, and makes names unique."""
    if model.ir_version < 4:  # which wants every initializer to be an input too
        model.ir_version = 4
    passes.RemoveInitializersFromInputsPass()(model)  # TensorRT treats them as weights anyway
    passes.NameFixPass()(model)
    remove_unused(model)
    passes.RemoveUnusedFunctionsPass()(model)  # type: ignore[no-untyped-call]
    passes.RemoveUnusedOpsetsPass()(model)
    for graph in model.graph.subgraphs():
        for name in [name for name, value in graph.initializers.items() if not is_used(value)]:
            del graph.initializers[name]
