"""`fix`: writes a model with the repairs that it needs on one target, and proves that it computes the same.

A repair is declared in `rules/repairs/`, which says which findings call for it and which nodes it can mend. Its rewrite
is the module of the same name here, whose function `repair(job)` edits the model and says what it did.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from trtdoctor.common.errors import UsageError
from trtdoctor.common.progress import Progress, silent
from trtdoctor.common.text import did_you_mean, dimensions, listed
from trtdoctor.diagnosis.check import Checker
from trtdoctor.diagnosis.origins import with_origin
from trtdoctor.diagnosis.repairs import declarations
from trtdoctor.facts import Facts
from trtdoctor.facts.model import Model
from trtdoctor.facts.simulation import Simulation
from trtdoctor.facts.target import Target
from trtdoctor.facts.verification import worst
from trtdoctor.findings import Finding
from trtdoctor.options.request import Request
from trtdoctor.readers.model.profile import fits
from trtdoctor.remedies import storage
from trtdoctor.remedies.fix._loop import RepairLoop, Step, must_be_repaired
from trtdoctor.remedies.fix._precision import Choice, choose_precision
from trtdoctor.remedies.outputs import files_read
from trtdoctor.remedies.workbench import editable_model, forget_stale_shapes, name_nodes, workbench
from trtdoctor.report import Report

__all__ = ["FixResult", "Step", "fix"]


class FixResult(Struct, frozen=True, kw_only=True):
    report: Report
    """On the output; on the original if nothing was written."""
    written: tuple[Path, ...] = ()
    applied: tuple[Step, ...] = ()
    dropped: tuple[Step, ...] = ()
    caveats: tuple[str, ...] = ()
    """What the caller of the engine must know, such as a changed input type."""
    notes: tuple[str, ...] = ()
    """How the precision was chosen, and how to build with it."""
    proof: tuple[str, ...] = ()
    proved: bool = True
    """False when the outputs could not be compared with the original's."""
    request: Request | None = None
    """The build that the result needs."""
    simulation: Simulation | None = None
    """Of that build."""
    blame: tuple[str, ...] = ()
    """Which nodes stay in FP32, and why."""

    @property
    def unrepaired(self) -> tuple[Finding, ...]:
        return tuple(filter(must_be_repaired, self.report.findings))

    @property
    def succeeded(self) -> bool:
        """Nothing is left, and what the options asked for was done."""
        return not self.unrepaired and not any(step.cause.startswith("--") for step in self.dropped)


def fix(
    path: Path,
    output: Path,
    request: Request,
    *,
    also: Sequence[str] = (),
    force: bool = False,
    only_repairs: bool = False,
    progress: Progress = silent,
) -> FixResult:
    """`also` names repairs to apply although no finding calls for them.

    With `only_repairs`, shapes are pinned only where a finding calls for it, and an unchanged model is not copied.
    """
    for name in also:
        if name not in declarations():
            raise UsageError(f"there is no repair {name}{did_you_mean(name, declarations())}")
    checker = Checker(progress)
    target = checker.machines(request).resolve(request.target)[Target]
    facts = editable_model(path)
    if facts is None:
        return FixResult(report=checker.check(str(path), request)[0])
    storage.refuse_bad_output(output, facts, request, force=force)
    _refuse_bad_shapes(facts, request)
    _refuse_bad_pins(facts, request)
    with workbench(output, checker) as bench:
        progress(f"loading {path.name}")
        model = storage.load(facts)
        name_nodes(model.graph, facts.graph)
        forget_stale_shapes(model, facts)
        loop = RepairLoop(bench, bench.draft(model), request, target, progress)
        del model
        if request.data is not None:
            _ = loop.proof  # unfit data is refused before the long work
        if request.shapes and not only_repairs:
            loop.apply("pin-shapes", "--shapes")
        if request.pin:
            loop.apply("pin-inputs", "--pin")
        for _ in range(2):  # what is asked for may apply only to what other repairs leave
            made = {stage.step.repair for stage in loop.stages if stage.step}
            for name in (name for name in also if name not in made):
                loop.apply(name, "--also")
            loop.run()
        choice = Choice(request, (), None)
        if request.fp16 or request.bf16:
            choice = choose_precision(loop, bench, request, target, progress)
            loop.ask(choice.request, choice.simulation and choice.simulation.cured)
            loop.run()
        result = _result(loop, facts, choice)
        blank = [node.label for node in facts.nodes if node.outputs and node.outputs[-1] is None]
        worth_writing = result.applied or (
            result.succeeded and (not only_repairs or _is_refused_for(blank, path, request, checker))
        )
        if not worth_writing:
            return replace(result, report=bench.relocated(result.report, path))
        progress(f"writing {output.name}")
        written = storage.save(bench.load(loop.current), output, inputs=files_read(request, facts))
        if blank:
            caveat = f"saving leaves out the blank last output of {listed(blank, most=3)}"
            result = replace(result, caveats=(*result.caveats, caveat))
        return replace(result, written=written, report=bench.relocated(result.report, output))


def _is_refused_for(nodes: Sequence[str], path: Path, request: Request, checker: Checker) -> bool:
    """Asks about the file itself, since a draft has already lost what saving leaves out."""
    if not nodes:
        return False
    [report] = checker.check(str(path), replace(request, trial=False, data=None), simulate=False)
    return any(must_be_repaired(each) and not set(each.nodes).isdisjoint(nodes) for each in report.findings)


def _refuse_bad_shapes(model: Model, request: Request) -> None:
    inputs = {tensor.name: tensor for tensor in model.graph.inputs}
    for name, shapes in request.shapes.items():
        if name not in inputs:
            raise UsageError(f"--shapes names {name}, but the model's inputs are {listed(inputs, most=8) or 'none'}")
        if inputs[name].shape is not None and not fits(inputs[name], shapes):
            raise UsageError(
                f"the shape given for {name} does not fit that input, which is {dimensions(inputs[name].shape)}"
            )


def _refuse_bad_pins(model: Model, request: Request) -> None:
    inputs = {tensor.name: tensor for tensor in model.graph.inputs}
    for name, values in request.pin.items():
        if name not in inputs:
            raise UsageError(f"--pin names {name}, but the model's inputs are {listed(inputs, most=8) or 'none'}")
        if (volume := inputs[name].volume) is None:
            raise UsageError(f"--pin needs an input of a fixed shape, and {name} is {dimensions(inputs[name].shape)}")
        if len(values) not in (1, volume):
            raise UsageError(f"--pin gives {name} {len(values)} values, and it holds {volume}")
        if "float" not in (inputs[name].dtype or "") and any(value % 1 for value in values):
            raise UsageError(f"--pin gives {name} a fraction, and it is {inputs[name].dtype}")


def _result(loop: RepairLoop, original: Model, choice: Choice) -> FixResult:
    report = loop.report(loop.current)
    left = {finding.rule for finding in report.findings}
    dropped = [step for step in loop.dropped.values() if step.cause in left or step.cause.startswith("--")]
    applied = tuple(stage.step for stage in loop.stages if stage.step)
    notes = [*(note for step in applied for note in step.notes), *_changed_types(original, loop.current.facts)]
    proof = []
    complaint, comparison = loop.stages[-1].complaint, loop.stages[-1].comparison
    if applied:
        proof.append(
            f"the ONNX checker refuses it, like the original: {complaint}" if complaint else "the ONNX checker passes"
        )
        proof.append(f"outputs are {comparison.story}" if comparison else f"NOT PROVED: {loop.proof.obstacle}")
    if (simulation := choice.simulation) and choice.request.fp16 | choice.request.bf16:
        off = worst(simulation.cured.differences)
        proof += [f"simulated with those flags on {simulation.inputs}, {off.label} is {off.story}"] if off else []
    return FixResult(
        report=replace(report, findings=tuple(_without_tried_repairs(each, loop) for each in report.findings)),
        applied=applied,
        dropped=tuple({step.story: step for step in reversed(dropped)}.values())[::-1],
        caveats=tuple(notes),
        notes=choice.notes,
        request=choice.request,
        simulation=choice.simulation and choice.simulation.cured,
        blame=choice.blame,
        proof=tuple(proof),
        proved=not applied or comparison is not None,
    )


def _without_tried_repairs(finding: Finding, loop: RepairLoop) -> Finding:
    """Only a repair that waits for an option is still worth offering."""
    waits = finding.repairs and not loop.allows(finding.repairs[0])
    if waits or not finding.repair:
        return finding
    return with_origin(replace(finding, repair=None, repairs=()), Facts().plus(loop.current.facts))


def _changed_types(before: Model, after: Model) -> Iterator[str]:
    sides = (
        ("input", "feed", before.graph.inputs, after.graph.inputs),
        ("output", "read", before.graph.outputs, after.graph.outputs),
    )
    for side, verb, old_tensors, new_tensors in sides:
        by_name = {tensor.name: tensor for tensor in new_tensors}
        for old in old_tensors:
            if (new := by_name.get(old.name)) and old.dtype and old.dtype != new.dtype:
                yield f"the {side} {new.name} is now {new.dtype} instead of {old.dtype}; {verb} it as {new.dtype}"
