"""An ONNX model, with the types, shapes and small values that can be worked out without running it."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from enum import IntEnum
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from msgspec import Struct, field

from trtdoctor.common.text import byte_size, counted, dimensions
from trtdoctor.facts import Fact
from trtdoctor.facts.build import ShapeRange
from trtdoctor.findings import Evidence

if TYPE_CHECKING:
    from numpy.typing import NDArray

Shape = tuple[int | str | None, ...]
"""Each axis is a size, the name of a dynamic size, or None."""

Ignored = frozenset[tuple[str, str | int]]
"""Parts of nodes that a parser skips: an operator, and the name of an attribute or the position of an input."""

SHAPE_CONFLICT = "[ShapeInferenceError]"
"""How a node's `conflict` starts when it is about shapes."""

MOST_QUOTED_NODES = 3


class Origin(IntEnum):
    """How early a tensor's value is known. A node's outputs are as late as its latest input."""

    INITIALIZER = 0
    CONSTANT = 1
    """The output of a Constant node."""
    FOLDED = 2
    """Computed from constants alone."""
    SHAPE = 3
    """Computed from constants and the shapes of tensors."""
    RUNTIME = 4


class Weights(Protocol):
    """A constant's data, left on disk until it is asked for."""

    @property
    def size(self) -> int:
        """Bytes."""

    def chunks(self) -> "Iterator[NDArray[Any]]":
        """The elements, flat and a few megabytes at a time."""


class Tensor(Struct, frozen=True, eq=False):
    name: str
    dtype: str | None
    """ONNX's name in lower case, but `float32` and `float64`: `int64`, `bool`, `bfloat16`, `int4`."""
    shape: Shape | None
    origin: Origin = Origin.RUNTIME
    container: str | None = None
    """`sequence`, `optional`, `map` or `sparse_tensor`, for a value that is no plain tensor."""
    values: tuple[Any, ...] | None = None
    """The flat elements of a small tensor. Those from dynamic sizes are names or None, as in a shape."""
    weights: Weights | None = None

    @property
    def rank(self) -> int | None:
        return None if self.shape is None else len(self.shape)

    @property
    def volume(self) -> int | None:
        """None unless every axis has a fixed size."""
        sizes = [size for size in self.shape or () if isinstance(size, int)]
        return math.prod(sizes) if len(sizes) == self.rank else None

    @property
    def dynamic(self) -> bool:
        return self.shape is not None and self.volume is None

    @property
    def evidence(self) -> Evidence:
        return Evidence(f"tensor {self.name}", f"{self.dtype or 'untyped'} {dimensions(self.shape)}")


class Call(Struct, frozen=True):
    """How a node stands to the local function that it calls."""

    drops_inputs: bool
    """The node omits one of the function's inputs, or leaves it blank."""
    drops_outputs: bool
    has_namesake: bool
    """The first function of that name, in any domain or overload, computes something else."""
    fits_operator: bool
    """False where ONNX has an operator of that name, which needs more inputs."""


class Node(Struct, frozen=True, eq=False):
    label: str
    """Unique in the model: the node's name, or else such as `Relu#3` or `my_if/then_branch/Relu#0`."""
    name: str
    op: str
    domain: str
    """Empty for ONNX's own operators."""
    opset: int | None
    index: int
    """Its position in its graph, as the file has it."""
    scope: str
    """Empty in the main graph."""
    inputs: tuple[Tensor | None, ...]
    outputs: tuple[Tensor | None, ...]
    attributes: Mapping[str, Any]
    """As written, without defaults: numbers, strings, tuples of them, or a Tensor."""
    bodies: "Mapping[str, Graph]" = field(default_factory=dict)
    """By attribute. A call of a local function has that function, with its arguments, as `function`."""
    conflict: str | None = None
    """Why ONNX itself finds this node or its input shapes invalid."""
    standard: bool = False
    """Whether ONNX defines an operator of this name in this domain."""
    module: str = ""
    """The PyTorch module that it was exported from, where the exporter says."""
    trace: str = ""
    """The exporter's record of the Python calls that made it."""
    call: Call | None = None

    def input(self, position: int) -> Tensor | None:
        return self.inputs[position] if position < len(self.inputs) else None

    def output(self, position: int) -> Tensor | None:
        return self.outputs[position] if position < len(self.outputs) else None

    def evidence(self, detail: str = "") -> Evidence:
        return Evidence(f"node {self.label}", f"{self.op}: {detail}" if detail else self.op)


class Graph(Struct, frozen=True, eq=False):
    inputs: tuple[Tensor, ...]
    """Without those that have an initializer."""
    outputs: tuple[Tensor, ...]
    initializers: tuple[Tensor, ...]
    nodes: tuple[Node, ...]
    """Producers before consumers."""
    written_shapes: Mapping[str, Shape | None] = field(default_factory=dict)
    """Of the outputs, as the file has them. Their tensors also hold what could be worked out."""

    def walk(self) -> "Iterator[Graph]":
        yield self
        for node in self.nodes:
            for body in node.bodies.values():
                yield from body.walk()


class ExternalFile(Struct, frozen=True):
    location: str
    """As the model spells it."""
    needed: int
    """The least size, in bytes, that holds every tensor said to be in it."""
    size: int | None
    """None when it cannot be read."""
    outside: bool = False
    """The location leaves the model's folder, so the file is never opened."""

    @property
    def whole(self) -> bool:
        return self.size is not None and self.size >= self.needed


class Model(Fact, frozen=True, eq=False, dict=True):
    absent = "no model was given"

    path: Path
    ir_version: int
    opsets: Mapping[str, int]
    producer: str
    producer_version: str
    metadata: Mapping[str, str]
    node_metadata_keys: frozenset[str]
    """Exporters sign their work here: PyTorch's dynamo exporter writes `pkg.torch.*`."""
    graph: Graph
    external_files: tuple[ExternalFile, ...] = ()
    undefined: tuple[str, ...] = ()
    """Names that are used but that nothing defines."""

    @property
    def opset(self) -> int | None:
        return self.opsets.get("")

    @property
    def status(self) -> tuple[tuple[str, str], ...]:
        parts = [f"opset {self.opset}"] if self.opset else []
        parts += [counted(len(self.nodes), "node"), f"{byte_size(self.weight_bytes)} of weights"]
        parts += [f"from {self.producer} {self.producer_version}".rstrip()] if self.producer else []
        return (("model", ", ".join(parts)),)

    @cached_property
    def weight_bytes(self) -> int:
        return sum(tensor.weights.size for tensor in self.tensors if tensor.weights)

    @cached_property
    def nodes(self) -> tuple[Node, ...]:
        """Those inside If, Loop and Scan bodies and called functions too."""
        return tuple(node for graph in self.graph.walk() for node in graph.nodes)

    @cached_property
    def tensors(self) -> tuple[Tensor, ...]:
        declared = [tensor for graph in self.graph.walk() for tensor in (*graph.inputs, *graph.initializers)]
        return tuple(dict.fromkeys([*declared, *self.producers]))

    @cached_property
    def producers(self) -> Mapping[Tensor, Node]:
        return {tensor: node for node in self.nodes for tensor in node.outputs if tensor}

    @cached_property
    def consumers(self) -> Mapping[Tensor, list[Node]]:
        found = defaultdict(list)
        for node in self.nodes:
            for tensor in filter(None, dict.fromkeys(node.inputs)):
                found[tensor].append(node)
        return dict(found)

    @cached_property
    def by_label(self) -> Mapping[str, Node]:
        return {node.label: node for node in self.nodes}

    @cached_property
    def by_operator(self) -> Mapping[str, list[Node]]:
        """By name alone, as TensorRT's parser looks them up."""
        found = defaultdict(list)
        for node in self.nodes:
            found[node.op].append(node)
        return dict(found)

    @cached_property
    def with_bodies(self) -> tuple[Node, ...]:
        """If, Loop and Scan nodes, and calls of local functions."""
        return tuple(node for node in self.nodes if node.bodies)

    @cached_property
    def live(self) -> frozenset[Node]:
        """The nodes that an output depends on. TensorRT parses the others too, but does not build them."""
        found: set[Node] = set()
        waiting: list[Tensor | None] = list(self.graph.outputs)
        while waiting:
            tensor = waiting.pop()
            if tensor and (node := self.producers.get(tensor)) and node not in found:
                found.add(node)
                waiting += [*node.inputs, *(output for body in node.bodies.values() for output in body.outputs)]
        return frozenset(found)

    def users(self, node: Node) -> list[Node]:
        return [user for tensor in node.outputs if tensor for user in self.consumers.get(tensor, ())]

    def find(self, *operators: str) -> list[Node]:
        return [node for operator in operators for node in self.by_operator.get(operator, ())]

    @property
    def has_qdq(self) -> bool:
        return bool(self.find("QuantizeLinear", "DequantizeLinear"))


class Profile(Fact, frozen=True):
    """A range for each dynamic input: the user's where they gave one, and a guess for the rest."""

    absent = "no model was given"

    shapes: Mapping[str, ShapeRange]
    guessed: tuple[str, ...] = ()
    """Inputs whose range is trtdoctor's guess."""


class SizedModel(Fact, frozen=True):
    """The model with every input at its largest shape. It exists when no shape had to be guessed."""

    absent = "the model has dynamic inputs and no --shapes"

    model: Model


def quote_nodes(nodes: Iterable[Node], detail: str = "") -> tuple[Evidence, ...]:
    """Evidence from the first few of many nodes with one cause."""
    return tuple(node.evidence(detail) for node, _ in zip(nodes, range(MOST_QUOTED_NODES), strict=False))


def labels(nodes: Iterable[Node]) -> tuple[str, ...]:
    return tuple(node.label for node in nodes)
