"""One value for "that TensorRT"."""

from typing import Literal

from msgspec import Struct
from packaging.version import Version

from trtdoctor.facts import Fact
from trtdoctor.tables.dla import dla
from trtdoctor.tables.jetpacks import JetPack
from trtdoctor.tables.operators import Route, operators
from trtdoctor.tables.releases import Release, Span, in_span, release_of


class Gpu(Struct, frozen=True):
    name: str
    capability: tuple[int, int] | None = None
    memory: int | None = None
    """Bytes."""
    free_memory: int | None = None
    shares_memory: bool = False
    """True on a Jetson, where `memory` is the system's."""


class Target(Fact, frozen=True):
    absent = "the TensorRT release is not known"

    name: str
    """As the user gave it, or as `--target` would spell it."""
    version: Version
    """With as many parts as are known: `8.6`, or `8.6.2.3`."""
    release: Release
    """The row of the tables that this version is judged by."""
    origin: Literal["name", "snapshot", "host", "log", "default"] = "name"
    jetpack: JetPack | None = None
    gpu: Gpu | None = None
    dla_cores: int | None = None
    """None where the hardware is not known."""
    windows: bool = False
    image: str | None = None
    """The monthly tag of NVIDIA's images, or the release of DeepStream, that the version was taken from."""
    notes: tuple[str, ...] = ()
    """What was assumed in reading the name."""

    @property
    def rtx(self) -> bool:
        return self.release.rtx

    @property
    def label(self) -> str:
        """`TensorRT 8.6.2` or `TensorRT-RTX 1.7`, for sentences."""
        return f"TensorRT{'-RTX' if self.rtx else ''} {'.'.join(map(str, self.version.release[:3]))}"

    @property
    def dla_takes_qdq(self) -> bool:
        """Where it does not, only a calibration cache gives a DLA its INT8 ranges."""
        return self.matches(dla().releases_with("QuantizeLinear"))

    def matches(self, span: str, rtx: str | None = None) -> bool:
        """Whether the target is in a span of mainline releases such as `>=8.0,<8.5` (or `all`, `none`).

        TensorRT-RTX is held against the span `rtx`, or else counts as the release that its parser is like.
        """
        if self.rtx:
            return in_span(self.release.parser_like, span) if rtx is None else in_span(self.version, rtx)
        return in_span(self.version, span)

    def may_match(self, row: Span) -> bool:
        """Whether a row of a table holds for the target, or is likely to."""
        return self.matches(*row.span) or (not self.rtx and in_span(self.version, row.likely))

    def imports(self, op: str, route: Route = "native") -> bool:
        """Whether its parser has an importer for the operator, or ships a plugin for it."""
        row = operators(route).get(op)
        return row is not None and self.matches(*row.span)


def version_target(version: Version, *, rtx: bool) -> Target:
    """For a version that was found on a host, in a log or in a table."""
    short = ".".join(map(str, version.release[:3]))
    return Target(f"rtx-{short}" if rtx else short, version, release_of(version, rtx=rtx))


def jetpack_target(jetpack: JetPack) -> Target:
    release = release_of(jetpack.tensorrt, rtx=False)
    older = f"TensorRT {jetpack.tensorrt} is older than trtdoctor's tables, and is judged like {release.name}"
    notes = (older,) if jetpack.tensorrt < release.version else ()
    return Target(f"jetpack-{jetpack.version}", jetpack.tensorrt, release, jetpack=jetpack, notes=notes)
