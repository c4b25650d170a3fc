"""Gives a repaired model its 16-bit precision in the target's form, with the nodes that need it kept in FP32."""

from msgspec import Struct
from msgspec.structs import replace

from trtdoctor.common.progress import Progress
from trtdoctor.common.text import counted, listed
from trtdoctor.diagnosis.models import with_data, with_model
from trtdoctor.diagnosis.simulations import study_of
from trtdoctor.facts import Facts
from trtdoctor.facts.build import Build
from trtdoctor.facts.layers import named_nodes
from trtdoctor.facts.model import Model, labels
from trtdoctor.facts.narrowing import Half, risky_nodes
from trtdoctor.facts.simulation import Simulation
from trtdoctor.facts.target import Target
from trtdoctor.facts.verification import precision_of, tolerance_for
from trtdoctor.numeric.runtime import CannotRun
from trtdoctor.options.request import Request
from trtdoctor.remedies.fix._loop import RepairLoop
from trtdoctor.remedies.workbench import Workbench
from trtdoctor.tables.results import trait


class Choice(Struct, frozen=True):
    request: Request
    """The build that the result needs: without precision flags if its types say it all, or with `keep_fp32`."""
    notes: tuple[str, ...]
    simulation: Simulation | None

    @property
    def blame(self) -> tuple[str, ...]:
        return tuple(
            f"{counted(len(each.nodes), 'node')} in FP32, with {each.share:.0%} of the error: {listed(each.nodes)}"
            for each in (self.simulation.culprits if self.simulation else ())
        )


def choose_precision(
    loop: RepairLoop, bench: Workbench, request: Request, target: Target, progress: Progress
) -> Choice:
    kind: Half = "fp16" if request.fp16 else "bf16"
    option, must_type = f"--{kind}", not target.release.precision_flags
    if target.matches(*trait("strong-types").span):
        loop.apply("inline-functions", option)
    loop.apply("tabulate-buckets", option)
    if kind == "fp16" and must_type:
        loop.apply("clamp-masks", "fp16-constant-overflow")
    build = Build(shapes=request.shapes, fp16=request.fp16, int8=request.int8, bf16=not request.fp16)
    facts = with_data(with_model(Facts().plus(build, target), bench.show(loop.current)), request.data, progress)
    model = facts[Model]
    kept, notes, simulation = named_nodes(request.keep_fp32, model), [], None
    if request.data is None and kind == "fp16":
        kept += risky_nodes(model) if must_type else []
        notes.append("made-up inputs may miss what real ones do in FP16; give --data to be sure")
    try:
        tolerance = tolerance_for(precision_of(model, build), request.tolerance)
        simulation = study_of(facts, request, progress).in_half(kind, tolerance, set(kept))
        kept += [model.by_label[label] for label in simulation.guilty]
    except CannotRun as error:
        kept += risky_nodes(model)
        notes.append(f"{kind.upper()} was not simulated, so the nodes to keep in FP32 are guessed ({error})")
    keep = tuple(dict.fromkeys(labels(kept)))
    can_type = target.matches(*trait("strong-types").span) and not request.dla and (model.has_qdq or not request.int8)
    if must_type or (keep and can_type):
        stages = len(loop.stages)
        loop.apply(f"convert-to-{kind}", option, keep)
        if len(loop.stages) > stages or must_type:
            typed = f"build it with --stronglyTyped and without {option}, since a weakly typed build ignores Casts"
            plain = replace(request, fp16=False, bf16=False, int8=request.int8 and must_type, keep_fp32=())
            return Choice(plain, (*notes, *[typed] * (not must_type)), simulation)
    notes.append(
        f"the model's types stay as they are, because {target.label} takes {kind.upper()} as a flag of the build"
    )
    if keep:
        notes.append(
            f"{option} alone gives wrong outputs, and ignores Casts: use the command below; "
            "only `trtdoctor build` proves it"
        )
    return Choice(replace(request, keep_fp32=keep), tuple(notes), simulation)
