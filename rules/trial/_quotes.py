"""Evidence from the trial's log."""

from trtdoctor.facts.trial import TRIAL_LOG, Trial
from trtdoctor.findings import Evidence

_LAST_LINES = 4


def last_lines(trial: Trial) -> tuple[Evidence, ...]:
    at = (Evidence(f"node {trial.node}", "the last node that the parser began"),) if trial.node else ()
    return (*at, *(Evidence(TRIAL_LOG, line) for line in trial.log[-_LAST_LINES:]))


def first_errors(trial: Trial) -> tuple[Evidence, ...]:
    return tuple(Evidence(TRIAL_LOG, line) for line in trial.error_lines[:3]) or last_lines(trial)
