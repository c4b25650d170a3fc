"""Prepares, builds and verifies, with safer settings each time, until an engine is right."""

import tempfile
from pathlib import Path

from msgspec.structs import replace

from trtdoctor.common.errors import file_error
from trtdoctor.common.files import staged
from trtdoctor.common.progress import Progress, silent
from trtdoctor.diagnosis.check import RULES_FOR, Checker
from trtdoctor.diagnosis.intent import read_intent
from trtdoctor.diagnosis.models import with_data, with_model, with_typing
from trtdoctor.diagnosis.own_data import with_own_data
from trtdoctor.diagnosis.reports import make_report
from trtdoctor.diagnosis.trials import Keep, with_trial
from trtdoctor.facts import Facts
from trtdoctor.facts.attempts import Attempts
from trtdoctor.facts.build import Build
from trtdoctor.facts.measurement import Baseline, Measurement
from trtdoctor.facts.model import Model
from trtdoctor.facts.target import Target
from trtdoctor.facts.trial import Outcome, Trial
from trtdoctor.facts.verification import Verification
from trtdoctor.options.request import Request
from trtdoctor.readers.cache import read_cache
from trtdoctor.remedies import storage
from trtdoctor.remedies.build.files import Files
from trtdoctor.remedies.build.preparation import Prepared, Preparer
from trtdoctor.remedies.build.recipes import Recipe, precisions, recipes
from trtdoctor.remedies.outputs import files_read, refuse_outputs
from trtdoctor.remedies.workbench import editable_model
from trtdoctor.report import Degree, Report

DEFAULT_TIMEOUT = 7200.0
"""Seconds for each build. At its full optimization level, a large model takes an hour on a Jetson."""


def build(path: Path, output: Path, request: Request, *, force: bool = False, progress: Progress = silent) -> Report:
    checker, files = Checker(progress), Files(output)
    machine = checker.machines(request).resolve(request.target)
    asked = replace(read_intent(request, Facts())[Build], tool="options", engine=output)
    if (model := editable_model(path)) is None:
        return _told(checker.check(str(path), replace(request, trial=False))[0], "no engine was saved")
    refuse_outputs(output, request=request, model=model, force=force, inputs=(asked.calib,))
    beside = (files.model, storage.data_file(files.model), files.cache, files.timing_cache)
    refuse_outputs(*beside, request=request, model=model, force=True, inputs=(asked.calib,))
    try:
        with tempfile.TemporaryDirectory(dir=output.parent, prefix=".trtdoctor-") as scratch:
            job = _Builder(model, request, machine, checker, files, Path(scratch), progress)
            return with_own_data(replace(job.run(asked), subject=str(path)), request.data)
    except OSError as error:
        raise file_error(output, error, "write") from error


class _Builder:
    def __init__(
        self,
        model: Model,
        request: Request,
        machine: Facts,
        checker: Checker,
        files: Files,
        scratch: Path,
        progress: Progress,
    ) -> None:
        self._original, self._request, self._machine, self._files = model, request, machine, files
        self._machines, self._progress = checker.machines(request), progress
        self._preparer = Preparer(request, machine[Target], files, scratch, progress)
        self._draft, self._timing_cache = scratch / "engine", scratch / "timing"

    def run(self, asked: Build) -> Report:
        repaired = self._preparer.repaired(self._original, asked, trial=False)
        facts, prepared = self._until_right(repaired, asked)
        if (trial := facts.get(Trial)) and trial.outcome in (Outcome.REFUSED, Outcome.CRASHED):
            again = self._preparer.repaired(self._original, asked, trial=True)
            if again.lines != repaired.lines:
                facts, prepared = self._until_right(again, asked)
        if self._request.time and facts.get(Measurement) and (lower := precisions(asked)):
            facts = facts.plus(self._baseline(repaired, asked, lower[0]))
        if not self._request.timed:  # timing comes free here, and is missed only if it was asked for
            facts = Facts(facts.known, {kind: why for kind, why in facts.reasons.items() if kind is not Measurement})
        if prepared.unproved:
            facts = facts.without(Verification, f"the repairs are {prepared.unproved.lower()}")
        report = make_report("", "model", facts, RULES_FOR["model"], ignore=self._request.ignore, insisted=True)
        kept = (
            [("wrote", f"{self._files.model}: the model that is built")]
            if facts[Model].path == self._files.model
            else []
        )
        report = replace(
            report, _details=replace(report._details, status=(*report._details.status, *prepared.lines, *kept))
        )
        return self._saved(report, facts)

    def _until_right(self, repaired: Prepared, asked: Build) -> tuple[Facts, Prepared]:
        """The last attempt."""
        failed: list[str] = []
        for recipe in recipes(asked, repaired.model):
            prepared = self._preparer.lowered(repaired, recipe)
            facts = self._attempt(prepared, repaired.model)
            if not (fault := _fault(facts, lowered=bool(precisions(recipe.build)))):
                break
            failed.append(f"an engine in {recipe.story}: {fault}")
        lost = [name for name in precisions(asked) if name not in precisions(recipe.build)]
        right = not fault and (trial := facts.get(Trial)) is not None and trial.built
        attempts = Attempts(tuple(failed), recipe.story, tuple(lost)) if right else Attempts(tuple(failed))
        return facts.plus(attempts), prepared

    def _baseline(self, repaired: Prepared, asked: Build, lower: str) -> Baseline | None:
        """Times the next higher precision, in an engine that is not kept."""
        higher = replace(asked, int8=False, calib=None, fp16=asked.int8, bf16=False, keep_fp32=())
        prepared = self._preparer.lowered(repaired, Recipe("", higher))
        facts = with_typing(with_model(self._machine.plus(prepared.build), prepared.model.path))
        measurement = with_trial(facts, replace(self._request, data=None), self._machines, self._progress).get(
            Measurement
        )
        return Baseline(measurement, ("FP16" if asked.int8 else "FP32", lower)) if measurement else None

    def _attempt(self, prepared: Prepared, truth: Model) -> Facts:
        path, build = self._original.path, prepared.build
        if prepared.model is not self._original:
            path = self._files.model
            self._progress(f"writing {path.name}")
            storage.save(storage.load(prepared.model), path, inputs=files_read(self._request, self._original))
        facts = self._machine.plus(build, read_cache(build.calib) if build.calib else None, prepared.simulation)
        facts = with_typing(with_data(with_model(facts, path), self._request.data, self._progress))
        self._draft.unlink(missing_ok=True)
        keep = Keep(self._draft, (self._files.timing_cache, self._timing_cache), truth)
        facts = with_trial(facts, replace(self._request, verify=True, time=True), self._machines, self._progress, keep)
        if self._timing_cache.exists():
            self._timing_cache.replace(self._files.timing_cache)
        return facts

    def _saved(self, report: Report, facts: Facts) -> Report:
        trial, verification = facts.get(Trial), facts.get(Verification)
        faults = [each for each in report.findings if each.is_fault]
        if faults or (verification and verification.wrong):  # --ignore hides a finding, and does not mend the engine
            return _told(replace(report, complete=bool(faults)), "no engine was saved")
        if not (trial and trial.built and trial.outcome is Outcome.BUILT and self._draft.exists()):
            return _told(
                replace(report, complete=False), "no engine was built; build it on the target with the command below"
            )
        with staged(self._files.engine) as draft:
            self._draft.replace(draft)
        verified = report.degree is Degree.VERIFIED
        report = replace(report, engine=str(self._files.engine), complete=report.complete and verified)
        return _told(report, f"saved {self._files.engine}{'' if verified else ', UNVERIFIED'}")


def _fault(facts: Facts, *, lowered: bool) -> str | None:
    """What safer settings may mend."""
    trial, verification = facts.get(Trial), facts.get(Verification)
    if verification and verification.wrong:
        return f"{verification.wrong[0].label} was {verification.wrong[0].story}"
    if (
        lowered
        and trial
        and trial.outcome in (Outcome.REFUSED, Outcome.CRASHED)
        and not trial.parser_errors
        and not trial.shapes_in_doubt
    ):
        return f"TensorRT {trial.outcome} while {trial.stage.doing}"
    return None


def _told(report: Report, outcome: str) -> Report:
    return replace(report, summary=f"{report.summary}; {outcome}")
