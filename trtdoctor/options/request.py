"""What the user asked for. Each field declares its option, for the command line, the configuration and the API."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from msgspec import Struct, field

from trtdoctor.facts.build import ShapeRange, Sizes, shape_ranges
from trtdoctor.facts.data import DataSource
from trtdoctor.facts.trial import DEFAULT_TIMEOUT
from trtdoctor.findings import Severity
from trtdoctor.options import values
from trtdoctor.options.option import Group, Option

_BUILDING = ("check", "build")
_CONVERTING = (*_BUILDING, "fix")
_WITH_DATA = (*_CONVERTING, "calibrate")
_WITH_MODEL = (*_WITH_DATA, "reduce")
_GATING = (*_BUILDING, "explain", "host")

_TARGET_HELP = (
    "8.6, 10.3.0, 11, rtx-1.7, jetpack-6.2, orin-nano, tensorrt:24.08, deepstream-7.1 or a snapshot file. "
    "Default: this machine's TensorRT."
)


def _shape_ranges(**ends: Mapping[str, Sizes]) -> dict[str, ShapeRange]:
    return shape_ranges(*(ends.get(end, {}) for end in ("min", "opt", "max")))


def _data_source(path: Path | None = None, **preparation: Any) -> DataSource | None:
    return DataSource(path, **preparation) if path else None


# fmt: off
class Request(Struct, frozen=True):
    targets: Annotated[tuple[str, ...], Option(
        "--target", values.TARGETS, (*_WITH_MODEL, "explain"), _TARGET_HELP,
        help_in={
            "check": f"{_TARGET_HELP} Repeatable.",
            "explain": "The TensorRT that wrote the log. Default: what the log says.",
        },
    )] = ()

    # The trial
    trial: Annotated[bool | None, Option(
        "--trial/--no-trial", values.SWITCH, ("check", "fix", "calibrate", "reduce"),
        "Insist on a trial build, or skip it. Default: when the target's TensorRT is at hand.",
    )] = None
    python: Annotated[Path | None, Option(
        "--python", values.path("PATH"), (*_WITH_MODEL, "host"), "The interpreter that has TensorRT.", runs_code=True,
    )] = None
    plugins: Annotated[tuple[Path, ...], Option(
        "--plugins", values.FILES, _WITH_MODEL, "A plugin library for the trial. Repeatable.", runs_code=True,
    )] = ()
    timeout: Annotated[float, Option(
        "--timeout", values.SECONDS, _WITH_MODEL, f"The trial's time limit. Default: {DEFAULT_TIMEOUT:g}.",
        help_in={"build": "The time limit of each build. Default: two hours."},
    )] = DEFAULT_TIMEOUT
    max_memory: Annotated[int | None, Option(
        "--max-memory", values.MEMORY, _WITH_MODEL, "The trial's memory limit, like 8G. Default: what is free.",
    )] = None

    # The intended build
    shapes: Annotated[Mapping[str, ShapeRange], Group(
        _shape_ranges,
        opt=Option(
            "--shapes --optShapes", values.SHAPES, _WITH_MODEL, "Input shapes, like input:1x3x224x224.",
            help_in={
                "fix": "Pin these shapes, like input:1x3x224x224. With --minShapes or --maxShapes they stay dynamic.",
            },
            describes_build=True,
        ),
        min=Option(
            "--minShapes", values.SHAPES, _WITH_MODEL, "The smallest shapes.", key="min_shapes", describes_build=True,
        ),
        max=Option(
            "--maxShapes", values.SHAPES, _WITH_MODEL, "The largest shapes.", key="max_shapes", describes_build=True,
        ),
    )] = field(default_factory=dict)
    fp16: Annotated[bool, Option(
        "--fp16", values.SWITCH, (*_WITH_MODEL, "host"), "The build uses FP16.",
        help_in={"fix": "The build uses FP16. For a strongly typed release, write an FP16 model."},
        describes_build=True,
    )] = False
    bf16: Annotated[bool, Option(
        "--bf16", values.SWITCH, _CONVERTING, "The build uses BF16.", describes_build=True,
    )] = False
    int8: Annotated[bool, Option(
        "--int8", values.SWITCH, (*_CONVERTING, "reduce", "host"), "The build uses INT8.", describes_build=True,
    )] = False
    keep_fp32: Annotated[tuple[str, ...], Option(
        "--keep-fp32", values.NODES, _WITH_DATA, "Keep this node in FP32; * stands for any text. Repeatable.",
        describes_build=True,
    )] = ()
    calib: Annotated[Path | None, Option(
        "--calib", values.path("FILE"), (*_BUILDING, "explain"), "The build's calibration cache.", describes_build=True,
    )] = None
    dla: Annotated[bool, Option(
        "--dla", values.SWITCH, (*_CONVERTING, "calibrate", "reduce", "host"), "The build runs on a DLA core.",
        describes_build=True,
    )] = False
    level: Annotated[int | None, Option(
        "--builderOptimizationLevel", values.LEVEL, _BUILDING, "The build's optimization level. Default: TensorRT's.",
        describes_build=True,
    )] = None
    command: Annotated[str | None, Option(
        "--command", values.TEXT, _BUILDING, "Your trtexec, Polygraphy or yolo command. It is read, never run.",
        describes_build=True,
    )] = None
    script: Annotated[Path | None, Option(
        "--script", values.path("FILE"), _BUILDING, "Your Python script. It is read, never run.",
        describes_build=True,
    )] = None

    # Sample inputs
    data: Annotated[DataSource | None, Group(
        _data_source,
        path=Option(
            "--data", values.path("PATH"), _WITH_DATA,
            ".npy, .npz, a folder of them or of images, a list of images, or a Polygraphy loader.",
        ),
        size=Option("--image-size", values.IMAGE_SIZE, _WITH_DATA, "Default: the model's.", key="image_size"),
        scale=Option(
            "--image-scale", values.FACTOR, _WITH_DATA, "Pixels are multiplied by this first. Default: 1/255.",
            key="image_scale",
        ),
        mean=Option("--image-mean", values.PER_CHANNEL, _WITH_DATA, "Then this is subtracted.", key="image_mean"),
        std=Option("--image-std", values.DIVISORS, _WITH_DATA, "Then they are divided by this.", key="image_std"),
        white=Option(
            "--image-max", values.amount("X"), _WITH_DATA,
            "The value of white in images of more than 8 bits, like 4095. Default: judged from the images.",
            key="image_max",
        ),
        channel_order=Option(
            "--channel-order", values.CHANNEL_ORDER, _WITH_DATA, "The model's channel order. Default: rgb.",
            key="channel_order",
        ),
        letterbox=Option(
            "--letterbox", values.SWITCH, _WITH_DATA, "Keep each image's proportions and pad it, as YOLO does.",
            key="letterbox",
        ),
    )] = None

    # What a repair may change
    pin: Annotated[Mapping[str, tuple[float, ...]], Option(
        "--pin", values.INPUT_VALUES, ("fix", "build"), "Make an input constant, like scales=0.6,1,0.8. Repeatable.",
    )] = field(default_factory=dict)
    change_outputs: Annotated[bool, Option(
        "--change-outputs", values.SWITCH, ("fix", "build"), "Let a repair change the model's outputs.",
    )] = False
    max_length: Annotated[int | None, Option(
        "--max-length", values.LENGTH, ("fix", "build"),
        "Let a repair put this limit on a length that the model computes, such as that of its speech.",
    )] = None

    # The gate
    verify: Annotated[bool, Option(
        "--verify", values.SWITCH, ("check",), "Run the engine, and compare its outputs with ONNX Runtime's.",
    )] = False
    tolerance: Annotated[float | None, Option(
        "--tolerance", values.amount("X"), _WITH_DATA,
        "The relative error that an output may have; 0.01 is 1%. The default depends on the precision.",
    )] = None
    time: Annotated[bool, Option(
        "--time", values.SWITCH, _BUILDING, "Time the engine, and say what slows it.",
        help_in={"build": "Also build and time the next higher precision."},
    )] = False
    max_latency: Annotated[float | None, Option(
        "--max-latency", values.amount("MS"), _BUILDING, "Time the engine, and exit with 1 if it is slower than this.",
    )] = None
    fail_on: Annotated[Severity, Option(
        "--fail-on", values.SEVERITY, _GATING, "Exit with 1 at or above this severity. Default: error.",
    )] = Severity.ERROR
    ignore: Annotated[frozenset[str], Option(
        "--ignore", values.RULES, _GATING, "Leave this rule out. Repeatable.",
    )] = frozenset()
    deployed: tuple[Path, ...] = ()
    """No option: the configuration that gave the model and the build, and the files that were read for it."""
    # fmt: on

    @property
    def target(self) -> str | None:
        """For a command that has one target. None is this machine."""
        return self.targets[0] if self.targets else None

    @property
    def timed(self) -> bool:
        return self.time or self.max_latency is not None

    @property
    def inputs(self) -> set[Path]:
        """Every file that the options name."""
        named = (*self.deployed, self.calib, self.script, self.python, self.data and self.data.path)
        return {Path(name) for name in (*named, *self.targets, *self.plugins) if name}
