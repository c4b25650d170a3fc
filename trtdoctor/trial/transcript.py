"""Follows the worker's output: its events, and a bounded copy of TensorRT's log."""

import json
import re
from collections import deque
from collections.abc import Iterator
from typing import Any

from trtdoctor.facts.model import Model, Node
from trtdoctor.facts.trial import ParserError, Stage

_KEPT_AT_EACH_END = 1000
_MOST_PARSER_ERRORS = 10_000
_TIME = re.compile(r"^\[\d\d/\d\d/\d{4}-[\d:]{8}\] ")
_VERBOSE = ("[TRT] [V]", "[TensorRT] VERBOSE")
_AT_NODE = re.compile(r"(?:Parsing|Static check for parsing) node: (?P<name>.*) \[(?P<op>[^\]]*)\]$")
_ERROR_DUMP = re.compile(
    r"^(?!\[(TRT|TensorRT)\])|While parsing node number|--- (Begin|End) node|In function \S+:$"
    r"|ModelImporter\.cpp:\d+: (input|output|name|op_type): "
)
_CACHE_ACCEPTED = "Generated calibration scales using calibration cache"
_NO_LIBRARY = "Unable to open library"


class Transcript:
    def __init__(self, marker: str, model: Model) -> None:
        self._marker = marker
        self._model = model
        self._head: list[str] = []
        self._tail: deque[str] = deque(maxlen=_KEPT_AT_EACH_END)
        self._at_node: tuple[str, str] | None = None
        self._errors: list[dict[str, Any]] = []
        self.stage = Stage.START
        self.calibrates = False
        self.batches = 0
        self.guessed: set[str] = set()
        self.layers: dict[str, int] = {}
        self.ranges: dict[str, list[list[int]]] = {}
        self.failed_shapes: dict[str, list[int]] | None = None
        self.outcome: str | None = None
        self.detail = ""

    def add(self, line: str) -> None:
        if line.startswith(self._marker):
            self._event(json.loads(line.removeprefix(self._marker)))
            return
        line = _TIME.sub("", line)
        if line.startswith(_VERBOSE):
            if found := _AT_NODE.search(line):
                self._at_node = found["name"], found["op"]
        elif line:
            if _CACHE_ACCEPTED in line:
                self.stage = Stage.BUILD
            (self._head if len(self._head) < _KEPT_AT_EACH_END else self._tail).append(line)

    def _event(self, event: dict[str, Any]) -> None:
        self.stage = Stage(event.get("stage", self.stage))
        self.calibrates |= self.stage is Stage.CALIBRATE
        self.batches += event.get("batch", 0)
        self.layers = event.get("layers", self.layers)
        self.ranges = event.get("ranges", self.ranges)
        self.failed_shapes = event.get("failed_shapes", self.failed_shapes)
        self.outcome, self.detail = event.get("outcome", self.outcome), event.get("detail", self.detail)
        if "guessed" in event:
            self.guessed.add(event["guessed"])
        if "parser_error" in event and len(self._errors) < _MOST_PARSER_ERRORS:
            self._errors.append(event["parser_error"])

    @property
    def log(self) -> tuple[str, ...]:
        """The parser prints each error over six lines, and in no one way; `parser_errors` has them instead."""
        lines = (*self._head, *self._tail)
        return tuple(line for line in lines if not _ERROR_DUMP.search(line)) if self._errors else lines

    @property
    def lacks_library(self) -> bool:
        """The parser opens plugin libraries after the last node, which is then not to blame."""
        return _NO_LIBRARY in self.detail

    @property
    def last_node(self) -> Node | None:
        """The node that the parser announced last."""
        return self._find(*self._at_node) if self._at_node else None

    def parser_errors(self) -> Iterator[ParserError]:
        for error in self._errors:
            node = self._blamed(error)
            name, op = (node.label, node.op) if node else (error["name"], error["op"])
            place = f"In node {error['index']} with name: {name} and operator: {op} " if op else ""
            message = " ".join(error["message"].split())
            line = f"[TRT] [E] {place}({error['function']}): {error['code']}: {message}"
            yield ParserError(node.label if node else None, message, line)

    def _blamed(self, error: dict[str, Any]) -> Node | None:
        if error["index"] < 0:
            return None
        if error["op"]:
            return self._find(error["name"], error["op"], error["index"])
        # Old parsers give only the index in the main graph, and stop at their first error.
        outer = next((node for node in self._model.graph.nodes if node.index == error["index"]), None)
        return (self.last_node or outer) if outer and outer.bodies else outer

    def _find(self, name: str, op: str, index: int | None = None) -> Node | None:
        named = self._model.by_label.get(name)
        if named and named.op == op and index in (None, named.index):
            return named
        candidates = self._model.find(op)
        # For a node without a name, parsers use `node_of_` and its first output, or the operator and a number.
        outputs = (name, name.removeprefix("node_of_"))
        matching = [
            node
            for node in candidates
            if node.name == name or any(each and each.name in outputs for each in node.outputs)
        ]
        placed = [node for node in matching or candidates if node.index == index]
        found = placed or matching or candidates
        return found[0] if placed or len(found) == 1 else None
