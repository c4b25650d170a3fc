"""What a model should compute: ONNX Runtime's outputs on chosen inputs."""

import copy
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from trtdoctor.facts.model import Model
from trtdoctor.facts.verification import Difference
from trtdoctor.numeric import Sample
from trtdoctor.numeric.compare import Comparer
from trtdoctor.numeric.draws import draws_random_numbers
from trtdoctor.numeric.inputs import Probe, story_of
from trtdoctor.numeric.layouts import layouts
from trtdoctor.numeric.runtime import CannotRun, Runner, refuse_mishandled


class Reference:
    """Raises CannotRun. `run` computes the outputs where ONNX Runtime alone would not do."""

    def __init__(self, model: Model, probes: Sequence[Probe], run: Callable[[Sample], Sample] | None = None) -> None:
        refuse_mishandled(model)
        self.model, self.layouts = model, layouts(model)
        self.random = draws_random_numbers(model)
        run = run or Runner(model.path).run
        pairs: list[tuple[Probe, Sample]] = []
        refused: list[tuple[Probe, CannotRun]] = []
        for probe in probes:
            try:
                pairs.append((probe, run(probe.sample)))
            except CannotRun as error:  # made-up numbers may be no valid sizes or indices
                refused.append((probe, error))
        if all(probe.only_finite for probe, _ in pairs):
            raise refused[0][1] if refused else CannotRun("there are no inputs to run it on")
        defined = [(probe, outputs) for probe, outputs in pairs if not _is_senseless(probe, outputs)]
        pairs = pairs if all(probe.only_finite for probe, _ in defined) else defined
        self.probes = [probe for probe, _ in pairs]
        self.outputs = [outputs for _, outputs in pairs]
        self.left_out = [size for size in ("smallest", "largest") if _has(probes, size) and not _has(self.probes, size)]
        """The ends of the range of shapes at which the model itself fails."""

    @property
    def samples(self) -> list[Sample]:
        return [probe.sample for probe in self.probes]

    @property
    def made_up(self) -> bool:
        return self.probes[0].made_up

    @property
    def story(self) -> str:
        missing = f" (ONNX Runtime fails at the {' and '.join(self.left_out)} shapes)" if self.left_out else ""
        return story_of(self.probes) + missing

    def differences(self, outputs: Iterable[Sample], *, exact: bool = False) -> tuple[Difference, ...]:
        """`outputs` has one sample for each of `samples`."""
        return self.compare(zip(self.outputs, outputs, strict=True), exact=exact)

    def compare(self, pairs: Iterable[tuple[Sample, Sample]], *, exact: bool = False) -> tuple[Difference, ...]:
        """`pairs` has the expected and the actual outputs for each of `samples`."""
        comparer = Comparer(self.layouts, exact=exact)
        for probe, (expected, actual) in zip(self.probes, pairs, strict=True):
            (comparer.add_finite if probe.only_finite else comparer.add)(expected, actual)
        return comparer.differences()

    def only(self, positions: Sequence[int]) -> "Reference":
        part = copy.copy(self)
        part.probes, part.outputs = [self.probes[at] for at in positions], [self.outputs[at] for at in positions]
        return part


def _has(probes: Iterable[Probe], size: str) -> bool:
    return any(probe.size == size for probe in probes)


def _is_senseless(probe: Probe, outputs: Sample) -> bool:
    """An input of our own making that the model answers with NaN."""
    ours = probe.made_up or probe.size != "usual"
    return ours and any(each.dtype.kind == "f" and np.isnan(each).any() for each in outputs.values())
