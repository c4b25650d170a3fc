"""The loop of check, repair and proof. A repair is kept only if its finding goes away and the outputs stay."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from trtdoctor.common.progress import Progress
from trtdoctor.diagnosis.models import with_model
from trtdoctor.diagnosis.repairs import declarations, problem_of, repair_for
from trtdoctor.facts import Facts
from trtdoctor.facts.build import Build
from trtdoctor.facts.model import Model
from trtdoctor.facts.repair import CannotRepair, Declaration, Problem
from trtdoctor.facts.simulation import Simulation
from trtdoctor.facts.target import Target
from trtdoctor.facts.verification import Precision
from trtdoctor.findings import Claim, Confidence, Finding, Repair, Severity
from trtdoctor.options.request import Request
from trtdoctor.remedies.fix._editing import Done, Job, annotate, tidy
from trtdoctor.remedies.fix._rewrites import rewrite
from trtdoctor.remedies.proof import Comparison, Proof, Restore, checker_complaint
from trtdoctor.remedies.workbench import Draft, Workbench
from trtdoctor.report import Report, Verdict

MOST_STEPS = 64
_COARSEST_FIRST: tuple[Precision, ...] = ("int8", "bf16", "fp16")


class Step(Struct, frozen=True):
    repair: str
    cause: str
    """A rule's id, or the option that asked for it."""
    story: str
    """What was done; or, for a repair that was dropped, why."""
    notes: tuple[str, ...] = ()
    lossy: Precision | None = None
    restore: Restore | None = None


class Stage(Struct, frozen=True):
    """The model after some steps, with its proof."""

    draft: Draft
    complaint: str | None
    """The ONNX checker's."""
    comparison: Comparison | None = None
    step: Step | None = None


def must_be_repaired(finding: Finding) -> bool:
    """An error, or a warning that the engine will be wrong, or that some nodes will probably not build or run."""
    if finding.severity is not Severity.WARNING:
        return finding.severity is Severity.ERROR
    fails = finding.claim in (Claim.BUILD_FAILS, Claim.RUN_FAILS) and finding.confidence is not Confidence.LOW
    return finding.claim is Claim.WRONG_RESULTS or (fails and bool(finding.nodes))


class RepairLoop:
    def __init__(self, bench: Workbench, original: Draft, request: Request, target: Target, progress: Progress) -> None:
        self._bench, self._request, self._target, self._progress = bench, request, target, progress
        self._original = original
        self._reports: dict[tuple[Draft, bool], Report] = {}
        self._shapes = {name: each.opt for name, each in request.shapes.items() if each.min == each.max}
        self._simulation: Simulation | None = None
        self._facts: tuple[Draft, Facts] | None = None
        self._tried: set[object] = set()
        self.dropped: dict[tuple[str, str], Step] = {}
        self.stages = [Stage(original, checker_complaint(bench.show(original)))]

    @property
    def current(self) -> Draft:
        return self.stages[-1].draft

    @cached_property
    def proof(self) -> Proof:
        self._progress("running the original in ONNX Runtime")
        self._bench.show(self._original)
        return Proof(self._original.facts, self._request)

    def report(self, draft: Draft, *, trial: bool = True) -> Report:
        if (draft, trial) not in self._reports:
            request = self._request if trial else replace(self._request, trial=False)
            self._reports[draft, trial] = self._bench.check(draft, replace(request, data=None), self._simulation)
        return self._reports[draft, trial]

    def ask(self, request: Request, simulation: Simulation | None) -> None:
        """From here on, drafts are checked for this build, of which `simulation` tells."""
        self._request, self._reports, self._simulation = request, {}, simulation

    def apply(self, name: str, option: str, keep_fp32: tuple[str, ...] = ()) -> None:
        """A repair that the user asked for."""
        problem = self._problem(None)
        problem = replace(problem, build=replace(problem.build, keep_fp32=(*self._request.keep_fp32, *keep_fp32)))
        repair = self._declared(declarations()[name], problem, option)
        if repair and not self.allows(repair):
            if option not in repair.options:
                self._drop(Step(name, option, f"it needs {' '.join(repair.options)}"))
        elif repair and (attempt := self._attempt(repair, option)):
            self._keep_if_proved(*attempt)

    def allows(self, repair: Repair) -> bool:
        """Whether the user gave the options that the repair waits for."""
        request = self._request
        given = {
            "--shapes": self._shapes,
            "--pin": request.pin,
            "--change-outputs": request.change_outputs,
            "--max-length": request.max_length,
        }
        return all(given.get(word, True) for word in repair.options)

    def run(self) -> None:
        # A real TensorRT outranks the predictions, so what it builds needs no repair of an error.
        built = self.report(self.current).verdict is Verdict.BUILDS
        while len(self.stages) <= MOST_STEPS and any(self._try(*each) for each in self._options(built=built)):
            pass
        while self._only_moved_the_fault():
            self.stages.pop()

    def _only_moved_the_fault(self) -> bool:
        """The last step replaced failing nodes with others that fail too, and mended nothing."""
        step = self.stages[-1].step
        if step is None or step.repair != "expand-operators" or step.cause.startswith("--"):
            return False
        before, after = (stage.draft.facts.by_label for stage in self.stages[-2:])
        errors = [each for each in self.report(self.current).findings if each.severity is Severity.ERROR]
        failing = [label for each in errors for label in each.nodes if label not in before]
        return all(any(label.startswith(f"{gone}/") for label in failing) for gone in before.keys() - after.keys())

    def _options(self, *, built: bool) -> Iterator[tuple[Repair, Finding, bool]]:
        """Predictions come first, because judging a repair by a trial can take minutes."""
        for trial in (False, True):
            findings = self.report(self.current, trial=trial).findings
            if built and not trial:
                findings = tuple(each for each in findings if each.claim is not Claim.BUILD_FAILS)
            offered = ((repair, each) for each in findings for repair in each.repairs)
            guessed = ((repair, each) for each in findings for repair in self._last_resorts(each))
            for repair, finding in chain(offered, guessed):
                key = (self.current, repair, frozenset(_problems(finding)))
                if self.allows(repair) and key not in self._tried:
                    self._tried.add(key)
                    yield repair, finding, trial

    def _last_resorts(self, finding: Finding) -> Iterator[Repair]:
        """Asks again the declarations that made no offer, too, so that their reasons are shown."""
        if not must_be_repaired(finding):
            return
        problem = self._problem(finding)
        nodes = problem.nodes
        if not nodes:  # the builder names an operator rather than a node
            words = re.findall(r"\w+", " ".join(evidence.text for evidence in finding.evidence))
            nodes = problem.model.find(*dict.fromkeys(words))
        for each in declarations().values():
            if finding.rule in each.rules:
                self._declared(each, problem, finding.rule)
            if each.last_resort:
                with suppress(CannotRepair):
                    if repair := repair_for(each, replace(problem, nodes=nodes, guessing=True)):
                        yield repair

    def _problem(self, finding: Finding | None) -> Problem:
        request = self._request
        build = Build(shapes=request.shapes, fp16=request.fp16, bf16=request.bf16, int8=request.int8)
        if self._facts is None or self._facts[0] is not self.current:
            self._facts = self.current, with_model(Facts().plus(self._target, build), self._bench.show(self.current))
        return problem_of(finding, self._facts[1].plus(build))

    def _declared(self, declaration: Declaration, problem: Problem, cause: str) -> Repair | None:
        try:
            return repair_for(declaration, problem)
        except CannotRepair as obstacle:
            self._drop(Step(declaration.name, cause, str(obstacle)))
            return None

    def _try(self, repair: Repair, finding: Finding, trial: bool) -> bool:
        attempt = self._attempt(repair, finding.rule)
        if attempt is None:
            return False
        after = self.report(attempt[0], trial=trial)
        before = self.report(self.current, trial=trial)
        breaks = finding.severity is not Severity.ERROR and not _errors(after) <= _errors(before)
        if breaks or (trial and not after.complete):
            return False
        left = {problem for each in after.findings if each.severity is finding.severity for problem in _problems(each)}
        return not _problems(finding) <= left and self._keep_if_proved(*attempt)

    def _attempt(self, repair: Repair, cause: str) -> tuple[Draft, Step] | None:
        self._progress(f"trying {repair.name}")
        facts, model = self.current.facts, self._bench.load(self.current)
        annotate(model.graph, facts.graph)
        name, labels = repair.name, set(repair.nodes)
        nodes = [node for node in model.graph.all_nodes() if node.name in labels]
        if model.functions and len(nodes) < len(labels):  # they lie inside functions
            name = "inline-functions"
        try:
            done = rewrite(name)(
                Job(
                    model,
                    nodes,
                    self._target,
                    facts,
                    self._shapes,
                    self._request.pin,
                    self._request.change_outputs,
                    self._request.max_length,
                )
            )
            if done is None:
                return None
            done = Done(done) if isinstance(done, str) else done
            tidy(model)
            notes = (*done.notes, repair.cost) if repair.cost else done.notes
            return self._bench.draft(model), Step(name, cause, done.story, notes, done.lossy, done.restore)
        except OSError:
            raise
        except Exception as error:  # on a model that breaks ONNX's rules, the libraries raise whatever they meet
            reason = (
                str(error) if isinstance(error, CannotRepair) else f"it failed with {type(error).__name__}: {error}"
            )
            self._drop(Step(name, cause, reason[:400]))
            return None

    def _keep_if_proved(self, draft: Draft, step: Step) -> bool:
        proof, path = self.proof, self._bench.show(draft)
        self._progress(f"proving {step.repair}")
        complaint = checker_complaint(path)
        losses = {step.lossy, *(stage.step.lossy for stage in self.stages if stage.step)}
        lossy = next((each for each in _COARSEST_FIRST if each in losses), None)
        restore = step.restore or next(
            (stage.step.restore for stage in self.stages if stage.step and stage.step.restore), None
        )
        comparison = None if proof.obstacle else proof.compare(draft.facts, lossy=lossy, restore=restore)
        before, after = _edges(self.current.facts, self._request), _edges(draft.facts, self._request)
        if before[0] != after[0] or (before[1] != after[1] and not step.restore):
            self._drop(replace(step, story="it renames an input or an output"))
        elif complaint and not self.stages[-1].complaint:
            self._drop(replace(step, story=f"the ONNX checker refuses the result: {complaint}"))
        elif comparison and not comparison.same:
            self._drop(replace(step, story=comparison.story))
        else:
            self.stages.append(Stage(draft, complaint, comparison, step))
            self.dropped.pop((step.repair, step.cause), None)
            return True
        return False

    def _drop(self, step: Step) -> None:
        self.dropped[step.repair, step.cause] = step


def _problems(finding: Finding) -> set[tuple[str, str]]:
    return {(finding.rule, label) for label in finding.nodes or [re.sub(r"\d+", "", finding.what)]}


def _errors(report: Report) -> set[str]:
    return {finding.rule for finding in report.findings if finding.severity is Severity.ERROR}


def _edges(model: Model, request: Request) -> tuple[list[str], list[str]]:
    inputs = [tensor.name for tensor in model.graph.inputs if tensor.name not in request.pin]
    return inputs, [tensor.name for tensor in model.graph.outputs]
