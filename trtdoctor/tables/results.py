"""What releases do to a model that they accept: what they skip, narrow or trip on."""

from collections.abc import Mapping
from functools import cache

from msgspec import Struct, field
from packaging.version import Version

from trtdoctor.tables.releases import Span
from trtdoctor.tables.schema import ReleaseSpan, Row, Sources, Table


class Trait(Row, frozen=True, kw_only=True):
    releases: ReleaseSpan
    rtx: ReleaseSpan | None = None
    sources: Sources = field(name="source")
    opset: int | None = None
    fixed_in: Version | None = None

    @property
    def span(self) -> tuple[ReleaseSpan, ReleaseSpan | None]:
        return self.releases, self.rtx

    @property
    def source(self) -> str:
        return str(self.sources)


class Ignored(Span, frozen=True, kw_only=True):
    """The header of `ignored.toml` describes the fields."""

    id: str
    operators: tuple[str, ...]
    test: str
    unless_after: tuple[str, ...] = ()
    ignores: str
    does: str
    opset: int | None = None
    torchscript_opset: int | None = None
    rewrite: str | None = None

    def __post_init__(self) -> None:
        if (self.opset is None) == (self.rewrite is None):
            raise ValueError("a row needs either an opset or a rewrite")


class MemorySizes(Struct, frozen=True):
    """In bytes."""

    large_gpu: int
    system_reserve: int
    largest_module: Mapping[str, int]
    """By family of Jetson modules."""


class _Gibibytes(Row, frozen=True, kw_only=True):
    large_gpu: int
    system_reserve: float
    largest_module: Mapping[str, int]
    source: Sources


class _Results(Row, frozen=True, kw_only=True):
    traits: Mapping[str, Trait]
    memory: _Gibibytes


class _IgnoredFile(Row, frozen=True, kw_only=True):
    ignored: tuple[Ignored, ...]


RESULTS = Table("results", _Results)
IGNORED = Table("ignored", _IgnoredFile)


def trait(name: str) -> Trait:
    return RESULTS.content.traits[name]


def ignored() -> tuple[Ignored, ...]:
    return IGNORED.content.ignored


@cache
def memory_sizes() -> MemorySizes:
    row, gib = RESULTS.content.memory, 1 << 30
    modules = {chip: size * gib for chip, size in row.largest_module.items()}
    return MemorySizes(row.large_gpu * gib, int(row.system_reserve * gib), modules)
