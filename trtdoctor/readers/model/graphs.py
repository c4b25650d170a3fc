"""Walks a model's graphs once, from inputs to outputs, and makes its nodes and tensors."""

from collections import ChainMap
from collections.abc import Mapping, MutableMapping, Sequence
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace
from onnx import AttributeProto, FunctionProto, GraphProto, ModelProto, NodeProto

from trtdoctor.common.errors import UsageError
from trtdoctor.facts.build import Sizes
from trtdoctor.facts.model import Call, Graph, Ignored, Node, Origin, Tensor
from trtdoctor.readers.model import control_flow
from trtdoctor.readers.model.constants import MOST_VALUES, Constants
from trtdoctor.readers.model.folding import fold
from trtdoctor.readers.model.inference import Inference, fewest_inputs, is_standard
from trtdoctor.readers.model.nodes import as_parsed, in_order, same_steps, with_arguments, without
from trtdoctor.readers.model.types import UNKNOWN, Type, dtype_name, merge, read_type, text

MOST_NODES = 2_000_000
"""With every call of a local function expanded."""
MOST_DEPTH = 64

_LITERALS = {
    "value_float": "float32", "value_floats": "float32", "value_int": "int64", "value_ints": "int64",
    "value_string": "string", "value_strings": "string",
}  # fmt: skip
_RANDOM = (
    "RandomNormal",
    "RandomNormalLike",
    "RandomUniform",
    "RandomUniformLike",
    "Bernoulli",
    "Multinomial",
)


def domain_name(domain: str) -> str:
    return "" if domain == "ai.onnx" else text(domain)


class _Scope(Struct):
    path: str
    depth: int
    opsets: Mapping[str, int]
    tensors: MutableMapping[str, Tensor] = field(default_factory=dict)
    declared: Mapping[str, Type] = field(default_factory=dict)
    arguments: Mapping[str, AttributeProto] = field(default_factory=dict)
    """The attributes of the function call that this scope is inside."""


class GraphReader:
    def __init__(
        self, model: ModelProto, constants: Constants, sizes: Mapping[str, Sizes], ignored: Ignored | None = None
    ) -> None:
        """With `ignored`, even an empty one, it reads as TensorRT does: without the declared types of inner tensors."""
        self._ignored = ignored
        self._model = model
        self._constants = constants
        self._sizes = sizes
        self._inference = Inference()
        self._functions = {(each.domain, each.name, each.overload): each for each in model.functions}
        first = {each.name: each for each in reversed(model.functions)}
        self._namesakes = {key for key, each in self._functions.items() if not same_steps(each, first[each.name])}
        self._call_sizes: dict[tuple[str, str, str], int] = {}
        self._labels: set[str] = set()
        self.opsets = {domain_name(each.domain): each.version for each in model.opset_import}
        self.undefined: dict[str, None] = {}
        self.metadata_keys: set[str] = set()

    def read(self) -> Graph:
        graph = self._model.graph
        if self._count(graph.node, 0) > MOST_NODES:
            raise UsageError(f"it has more than {MOST_NODES:,} nodes, which is the limit")
        given: list[Type] = [(None, self._sizes.get(each.name), None) for each in graph.input]
        return self._graph(graph, _Scope("", 0, self.opsets), given)

    def _count(self, nodes: Sequence[NodeProto], depth: int) -> int:
        if depth > MOST_DEPTH:
            raise UsageError(f"its functions and subgraphs nest more than {MOST_DEPTH} deep, which is the limit")
        total = len(nodes)
        for node in nodes if self._functions else ():
            total += sum(self._count(each.g.node, depth + 1) for each in node.attribute if each.HasField("g"))
            if (key := (node.domain, node.op_type, node.overload)) in self._functions:
                if key not in self._call_sizes:
                    self._call_sizes[key] = self._count(self._functions[key].node, depth + 1)
                total += self._call_sizes[key]
        return total

    def _graph(self, graph: GraphProto, scope: _Scope, given: Sequence[Type]) -> Graph:
        if self._ignored is None:
            scope.declared = {each.name: read_type(each.type) for each in (*graph.value_info, *graph.output)}
        initializers = {
            each.name: self._constants.tensor(each, text(each.name), Origin.INITIALIZER) for each in graph.initializer
        }
        for sparse in graph.sparse_initializer:
            name, dtype = sparse.values.name, dtype_name(sparse.values.data_type)
            initializers[name] = Tensor(text(name), dtype, tuple(sparse.dims), Origin.INITIALIZER, "sparse_tensor")
        inputs = {}
        for position, each in enumerate(graph.input):
            if each.name not in initializers:
                passed = given[position] if position < len(given) else UNKNOWN
                dtype, shape, container = merge(passed, read_type(each.type))
                inputs[each.name] = Tensor(text(each.name), dtype, shape, container=container)
        scope.tensors.update({**initializers, **inputs})
        nodes = self._nodes(graph.node, scope)
        outputs = tuple(self._look_up(each.name, scope) for each in graph.output)
        written = {text(each.name): read_type(each.type)[1] for each in graph.output}
        return Graph(tuple(inputs.values()), outputs, tuple(initializers.values()), nodes, written)

    def _nodes(self, protos: Sequence[NodeProto], scope: _Scope) -> tuple[Node, ...]:
        return tuple(self._node(protos[index], index, scope) for index in in_order(protos))

    def _look_up(self, name: str, scope: _Scope) -> Tensor:
        if name not in scope.tensors:
            self.undefined[text(name)] = None
            scope.tensors[name] = Tensor(text(name), None, None)
        return scope.tensors[name]

    def _node(self, proto: NodeProto, index: int, scope: _Scope) -> Node:
        proto = with_arguments(proto, scope.arguments)
        if self._ignored:
            proto = as_parsed(proto, self._ignored)
        op, domain = text(proto.op_type), domain_name(proto.domain)
        label = self._label(text(proto.name), f"{op}#{index}", scope.path)
        metadata = {text(entry.key): text(entry.value) for entry in proto.metadata_props}
        self.metadata_keys.update(metadata)
        inputs = tuple(self._look_up(name, scope) if name else None for name in proto.input)
        attributes = {text(each.name): self._attribute(each) for each in proto.attribute if not each.HasField("g")}
        opset, conflict = scope.opsets.get(domain), None
        bodies = self._bodies(proto, inputs, attributes, scope, label)
        if "function" in bodies:
            made: Sequence[Tensor] = bodies["function"].outputs
        elif bodies:
            made = control_flow.node_outputs(op, inputs, bodies)
        elif op == "Constant" and not domain:
            made = [_literal(name, value) for name, value in attributes.items()]
        else:
            inferred, conflict = self._inference.outputs(proto, domain, opset, inputs)
            origin = _origin(op, inputs)
            made = [Tensor("", dtype, shape, origin, container) for dtype, shape, container in inferred]
            if len(made) == 1 and not domain and not conflict and origin < Origin.RUNTIME:
                made = [replace(made[0], values=fold(op, inputs, attributes, made[0]))]
        outputs = tuple(
            _define(name, made[position] if position < len(made) else None, scope) if name else None
            for position, name in enumerate(proto.output)
        )
        return Node(
            label, text(proto.name), op, domain, opset, index, scope.path, inputs, outputs, attributes, bodies,
            conflict, is_standard(op, domain), metadata.get("namespace", ""),
            metadata.get("pkg.torch.onnx.stack_trace", ""), self._how_called(proto) if "function" in bodies else None,
        )  # fmt: skip

    def _how_called(self, call: NodeProto) -> Call:
        key = (call.domain, call.op_type, call.overload)
        function = self._functions[key]
        return Call(
            drops_inputs=any(at >= len(call.input) or not call.input[at] for at in range(len(function.input))),
            drops_outputs=len([*filter(None, call.output)]) < len(function.output),
            has_namesake=key in self._namesakes,
            fits_operator=len(call.input) >= fewest_inputs(text(call.op_type)),
        )

    def _label(self, name: str, position: str, path: str) -> str:
        choices = (name, f"{path}{name or position}", f"{path}{name}({position})")
        label = next((each for each in choices if each and each not in self._labels), None)
        label = label or f"{path}{position}({len(self._labels)})"
        self._labels.add(label)
        return label

    def _attribute(self, attribute: AttributeProto) -> Any:
        if attribute.type == AttributeProto.TENSOR:
            return self._constants.tensor(attribute.t, text(attribute.t.name), Origin.CONSTANT)
        if attribute.type == AttributeProto.STRING:
            return text(attribute.s)
        if attribute.type == AttributeProto.STRINGS:
            return tuple(map(text, attribute.strings))
        if attribute.type in (AttributeProto.INTS, AttributeProto.FLOATS):
            return tuple(attribute.ints or attribute.floats)
        return {AttributeProto.INT: attribute.i, AttributeProto.FLOAT: attribute.f}.get(attribute.type)

    def _bodies(
        self,
        proto: NodeProto,
        inputs: Sequence[Tensor | None],
        attributes: Mapping[str, Any],
        scope: _Scope,
        label: str,
    ) -> dict[str, Graph]:
        if function := self._functions.get((proto.domain, proto.op_type, proto.overload)):
            return {"function": self._call(function, proto, inputs, scope, label)}
        return {
            text(each.name): self._graph(
                each.g,
                replace(scope, path=f"{label}/{text(each.name)}/", tensors=ChainMap({}, scope.tensors)),
                control_flow.body_inputs(proto.op_type, inputs, attributes),
            )
            for each in proto.attribute
            if each.HasField("g")
        }

    def _call(
        self,
        function: FunctionProto,
        call: NodeProto,
        inputs: Sequence[Tensor | None],
        outer: _Scope,
        label: str,
    ) -> Graph:
        if outer.depth >= MOST_DEPTH:
            raise UsageError(f"its functions nest more than {MOST_DEPTH} deep, which is the limit")
        passed = {name: tensor for name, tensor in zip(function.input, inputs, strict=False) if tensor}
        scope = _Scope(
            f"{label}/",
            outer.depth + 1,
            {**outer.opsets, **{domain_name(each.domain): each.version for each in function.opset_import}},
            dict(passed),
            arguments={each.name: each for each in (*function.attribute_proto, *call.attribute)},
        )
        left_out = set(function.input) - passed.keys()
        nodes = self._nodes([without(node, left_out) for node in function.node], scope)
        return Graph(tuple(passed.values()), tuple(self._look_up(name, scope) for name in function.output), (), nodes)


def _define(name: str, made: Tensor | None, scope: _Scope) -> Tensor:
    made = made or Tensor("", None, None)
    dtype, shape, container = merge((made.dtype, made.shape, made.container), scope.declared.get(name, UNKNOWN))
    tensor = Tensor(text(name), dtype, shape, made.origin, container, made.values, made.weights)
    scope.tensors[name] = tensor
    return tensor


def _origin(op: str, inputs: Sequence[Tensor | None]) -> Origin:
    latest = max((tensor.origin for tensor in inputs if tensor), default=Origin.RUNTIME)
    if op in ("Shape", "Size"):
        return Origin.SHAPE
    return Origin.RUNTIME if op in _RANDOM else max(latest, Origin.FOLDED)


def _literal(attribute: str, value: Any) -> Tensor:
    """The output of a Constant node."""
    if isinstance(value, Tensor):
        return value
    dtype, many = _LITERALS.get(attribute), isinstance(value, tuple)
    values = value if many else (value,)
    kind = {"float32": float, "int64": int}.get(dtype or "")
    readable = kind and len(values) <= MOST_VALUES and all(isinstance(each, kind) for each in values)
    shape = None if dtype is None else (len(values),) if many else ()
    return Tensor("", dtype, shape, Origin.CONSTANT, values=values if readable else None)
