"""Holds an engine's outputs against ONNX Runtime's."""

from trtdoctor.diagnosis.probes import INT8_BATCHES, probes_for
from trtdoctor.facts import Facts
from trtdoctor.facts.build import Build
from trtdoctor.facts.model import Model, Profile
from trtdoctor.facts.trial import Trial
from trtdoctor.facts.verification import Verification, precision_of, tolerance_for
from trtdoctor.numeric.draws import draws_matter
from trtdoctor.numeric.inputs import MOST_BATCHES
from trtdoctor.numeric.reference import Reference
from trtdoctor.numeric.runtime import CannotRun
from trtdoctor.numeric.simulator import exact_runner
from trtdoctor.options.request import Request


class Verifier:
    """`truth` is the model whose outputs count, if the one that is built was made from it."""

    def __init__(self, facts: Facts, request: Request, truth: Model | None = None) -> None:
        model, build = facts[Model], facts[Build]
        precision = precision_of(model, build)
        self._tolerance = tolerance_for(precision, build.tolerance)
        most = INT8_BATCHES if precision == "int8" else MOST_BATCHES
        probes = probes_for(model, facts[Profile], request, most)
        self.samples = [probe.sample for probe in probes[:1]]
        """To run the engine on. The first has the usual shapes."""
        self._reference: Reference | str
        try:
            self._reference = Reference(truth or model, probes, exact_runner(truth or model))
            self.samples = self._reference.samples
        except CannotRun as error:
            self._reference = f"ONNX Runtime cannot run the model: {error}"
        if isinstance(self._reference, Reference) and draws_matter(truth or model, self.samples):
            self._reference = (
                "the model draws random numbers, and an engine cannot be given the same draws; "
                "if an input scales the noise, set it to zero in --data"
            )

    def judged(self, facts: Facts, trial: Trial) -> Facts:
        reference = self._reference
        if isinstance(reference, str):
            return facts.lacking(Verification, reference)
        if not trial.outputs:
            return facts.lacking(Verification, trial.detail or "the engine gave no outputs")
        if trial.calibration and trial.calibration.made_up and trial.calibration.batches:
            return facts.lacking(
                Verification, "an engine calibrated on made-up data says nothing of accuracy; give --data"
            )
        if reference.left_out:
            return facts.lacking(Verification, f"ONNX Runtime fails at the {' and '.join(reference.left_out)} shapes")
        found = reference.differences(trial.outputs)
        inputs = reference.story + ", on which the model's random numbers have no effect" * reference.random
        return facts.plus(Verification(found, reference.made_up, inputs, self._tolerance))
