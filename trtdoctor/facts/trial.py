"""What a real TensorRT did with the model, in a child process."""

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from msgspec import Struct, field

from trtdoctor.common.text import counted
from trtdoctor.facts import Fact
from trtdoctor.facts.build import ShapeRange
from trtdoctor.findings import Word

if TYPE_CHECKING:
    from numpy.typing import NDArray

DEFAULT_TIMEOUT = 600.0
"""Seconds."""
TRIAL_LOG = "trial log"
"""The place of evidence that is quoted from it."""

# TensorRT's words when sizes do not fit each other or the profile.
_ABOUT_SHAPES = re.compile(r"reshap|broadcast|dimension|profile|shape|volume|out of bounds|negative", re.IGNORECASE)


class Outcome(Word):
    BUILT = "built"
    PARSED = "parsed"
    """Only the parser was asked."""
    REFUSED = "refused"
    CRASHED = "crashed"
    TIMED_OUT = "timed-out"
    OUT_OF_MEMORY = "out-of-memory"
    KILLED = "killed"
    """From outside; most often by the kernel, for lack of memory."""
    UNAVAILABLE = "unavailable"
    """TensorRT could not be driven, so the trial says nothing about the model."""


class Stage(Word):
    START = "start"
    PARSE = "parse"
    CALIBRATE = "calibrate"
    BUILD = "build"
    RUN = "run"

    @property
    def doing(self) -> str:
        return {
            "start": "starting",
            "parse": "parsing the model",
            "calibrate": "calibrating",
            "build": "building the engine",
            "run": "running the engine",
        }[self.value]


class ParserError(Struct, frozen=True):
    node: str | None
    """The node's label."""
    message: str
    line: str
    """The whole error, as it stands in the log."""


class Calibration(Struct, frozen=True):
    made_up: bool
    """The batches were random numbers."""
    batches: int
    cache_given: bool
    cache: bytes | None
    """What TensorRT handed back to be written."""

    def story(self, *, accepted: bool) -> str:
        if accepted:
            return "the cache was accepted, and no batch was read"
        if not self.batches:
            return "no batch was read"
        data = "made-up data, which proves the build but not its accuracy" if self.made_up else "your data"
        refused = "the cache was not used; " if self.cache_given else ""
        written = "; TensorRT wrote a cache" if self.cache and not self.made_up else ""
        return f"{refused}calibrated on {counted(self.batches, 'batch', 'batches')} of {data}{written}"


class Trial(Fact, frozen=True):
    absent = "no trial ran"

    version: str
    outcome: Outcome
    stage: Stage
    seconds: float
    log: tuple[str, ...] = ()
    """Its start and its end, when it is long."""
    detail: str = ""
    """The signal, the limit or the exception that ended it."""
    node: str | None = None
    """The label of the node that the parser was at, if the process died there."""
    parser_errors: tuple[ParserError, ...] = ()
    calibration: Calibration | None = None
    layer_precisions: Mapping[str, int] = field(default_factory=dict)
    """How many of the engine's layers run in `INT8`, `FP16`, `FP32` and so on; empty if it cannot tell."""
    peak_memory: int = 0
    guessed: tuple[str, ...] = ()
    """Inputs whose shapes, or whose values as shapes, were guessed."""
    outputs: "tuple[Mapping[str, NDArray[Any]], ...]" = ()
    """The engine's, for each sample that it was asked to run."""
    loaded: bool = False
    """It ran the user's engine, and built none."""
    ranges: Mapping[str, ShapeRange] = field(default_factory=dict)
    """That engine's profile."""
    failed_shapes: Mapping[str, Sequence[int]] | None = None
    """Of the inputs on which the engine refused to run."""
    measurements: Mapping[str, bytes] = field(default_factory=dict)
    """Files in trtexec's formats."""

    @property
    def built(self) -> bool:
        """True also when the engine then failed to run."""
        return self.outcome is Outcome.BUILT or self.stage is Stage.RUN

    @property
    def error_lines(self) -> tuple[str, ...]:
        return tuple(line for line in self.log if re.match(r"\[TRT\] \[[EF]\]|\[TensorRT\] (INTERNAL )?ERROR", line))

    @property
    def shapes_in_doubt(self) -> bool:
        """The builder refused, and the guessed shapes may be to blame rather than the model."""
        refused = self.outcome is Outcome.REFUSED and self.stage is not Stage.PARSE
        return refused and bool(self.guessed) and any(map(_ABOUT_SHAPES.search, self.error_lines[:3]))

    @property
    def cache_accepted(self) -> bool:
        return bool(self.calibration and self.calibration.cache_given and not self.calibration.batches and self.built)

    @property
    def status(self) -> tuple[tuple[str, str], ...]:
        if self.outcome is Outcome.UNAVAILABLE or self.loaded:
            return ()
        ended = "built" if self.built else f"{self.outcome.replace('-', ' ')} while {self.stage.doing},"
        lines = [("trial", f"{ended} after {self.seconds:.1f} s, with {self.version}")]
        int8 = [self.calibration.story(accepted=self.cache_accepted)] if self.calibration else []
        if self.layer_precisions and (int8 or "INT8" in self.layer_precisions):
            layers = counted(sum(self.layer_precisions.values()), "layer")
            int8.append(f"{self.layer_precisions.get('INT8', 0)} of the engine's {layers} run in INT8")
        return (*lines, ("INT8", "; ".join(int8))) if int8 else tuple(lines)
