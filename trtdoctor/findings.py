"""What a rule says."""

from enum import Enum

from msgspec import Struct


class Word(str, Enum):
    """An enumeration whose members print and compare as their JSON spelling."""

    def __str__(self) -> str:
        return str(self.value)


class Severity(Word):
    ERROR = "error"
    WARNING = "warning"
    INFO = "info"

    @property
    def rank(self) -> int:
        """Lower is worse."""
        return list(Severity).index(self)


class Confidence(Word):
    HIGH = "high"
    MEDIUM = "medium"
    LOW = "low"


class Source(Word):
    """Whether a finding is foreseen from files and tables, or was said by a real TensorRT."""

    PREDICTION = "prediction"
    TRIAL = "trial"
    LOG = "log"


class Evidence(Struct, frozen=True):
    place: str
    text: str
    file: str | None = None
    line: int | None = None

    @classmethod
    def at_line(cls, file: object, line: int, text: str) -> "Evidence":
        return cls(f"{file}:{line}", text, str(file), line)


class Change(Struct, frozen=True):
    """A change to the user's build: a `BuildChange` for any tool, or an `Edit` of the words of their command."""


class Repair(Struct, frozen=True):
    """A change to the model, which `trtdoctor fix` makes."""

    name: str
    nodes: tuple[str, ...] = ()
    """The labels of the nodes to change; none for a repair of the model as a whole."""
    options: tuple[str, ...] = ()
    """What the user must add to `fix` to allow it, such as `--change-outputs`. Until then it is only offered."""
    cost: str = ""


class Claim(Word):
    """What a finding says will happen, and so what a real TensorRT can disprove."""

    BUILD_FAILS = "build-fails"
    RUN_FAILS = "run-fails"
    """The engine builds, so only a run of it can disprove this."""
    CACHE_REFUSED = "cache-refused"
    FILE_UNUSABLE = "file-unusable"
    """Seen in the file itself, so it is no prediction."""
    WRONG_RESULTS = "wrong-results"
    """The engine builds and computes something else."""
    TOO_SLOW = "too-slow"
    """It fails a gate on speed, and says nothing against the build."""


class Finding(Struct, frozen=True, kw_only=True):
    severity: Severity
    what: str
    """The problem in one lower-case line; never the fix."""
    evidence: tuple[Evidence, ...]
    why: str
    fix: str
    """Prose. A line that starts with two spaces is a command or code, and is never wrapped."""
    confidence: Confidence
    basis: str
    """Where the confidence comes from."""
    rule: str = ""
    """Filled in from the rule's file name."""
    nodes: tuple[str, ...] = ()
    """The label of every node with this cause."""
    source: Source = Source.PREDICTION
    explains: tuple[str, ...] = ()
    """Rules whose findings follow from this one, and become its evidence."""
    solved_in: str | None = None
    """The oldest newer release without this problem. Worked out for predictions about a model."""
    upgrade: str | None = None
    """What `solved_in` means for this target, as a sentence."""
    repair: str | None = None
    """The `trtdoctor fix` command that repairs it."""
    claim: Claim | None = None
    stake: float = 0
    """For a cause of slowness, the share of the time that mending it could save at most."""
    repairs: tuple[Repair, ...] = ()
    """In the order in which `fix` tries them."""
    changes: tuple[Change, ...] = ()
    """What the build must gain or lose. The report's closing command and `trtdoctor build` apply them."""

    @property
    def is_fault(self) -> bool:
        """An error, and more than a missed gate on speed."""
        return self.severity is Severity.ERROR and self.claim is not Claim.TOO_SLOW
