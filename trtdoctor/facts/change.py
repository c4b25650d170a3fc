"""What a build must gain or lose, whichever tool makes it."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from msgspec import UNSET, UnsetType
from msgspec.structs import asdict, replace

from trtdoctor.facts.build import Build, ShapeRange
from trtdoctor.facts.data_sizes import decides_a_shape
from trtdoctor.facts.model import Model, Profile, Tensor
from trtdoctor.findings import Change


class BuildChange(Change, frozen=True, kw_only=True):
    """New values for fields of `Build`. One that is left out stays as it is."""

    model: Path | None = None
    """Another file to build, which the finding's fix writes."""
    keep_fp32: tuple[str, ...] = ()
    """The labels of nodes, to add to those already kept."""
    shapes: Mapping[str, ShapeRange] | UnsetType = UNSET
    fp16: bool | UnsetType = UNSET
    bf16: bool | UnsetType = UNSET
    int8: bool | UnsetType = UNSET
    strongly_typed: bool | UnsetType = UNSET
    calib: Path | UnsetType | None = UNSET
    dla_core: int | UnsetType | None = UNSET
    gpu_fallback: bool | UnsetType = UNSET
    workspace: int | UnsetType | None = UNSET
    level: int | UnsetType | None = UNSET


def changed(build: Build, changes: Iterable[Change]) -> Build:
    """Of two values for one field, the first counts."""
    settings: dict[str, object] = {}
    kept = list(build.keep_fp32)
    for change in changes:
        if isinstance(change, BuildChange):
            kept += change.keep_fp32
            given = {name: value for name, value in asdict(change).items() if value is not UNSET and name != "model"}
            settings = {**given, **settings}
    return replace(build, **{**settings, "keep_fp32": tuple(dict.fromkeys(kept))})


def may_hold_shape(tensor: Tensor) -> bool:
    return tensor.dtype in ("int32", "int64") and tensor.rank in (0, 1) and not tensor.dynamic


def profile_shapes(build: Build, model: Model, profile: Profile) -> dict[str, ShapeRange]:
    """What an optimization profile needs: the ranges of dynamic inputs, and the values of inputs that hold sizes."""
    values = {
        tensor.name: sizes
        for tensor in model.graph.inputs
        if may_hold_shape(tensor) and (sizes := build.shapes.get(tensor.name))
        if sizes.max != tensor.shape or decides_a_shape(tensor, model)
    }
    return {**profile.shapes, **values}
