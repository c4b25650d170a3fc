"""Says how a trial ended, from what the worker reported and how its process stopped."""

import re

from trtdoctor.common.text import byte_size
from trtdoctor.facts.trial import Outcome, Stage
from trtdoctor.trial.guard import Ending, describe_status
from trtdoctor.trial.job import Job
from trtdoctor.trial.transcript import Transcript

_KILLED = -9
_NO_CUDA = re.compile(r"CUDA initialization failure with error:? \d+", re.IGNORECASE)


def outcome_of(job: Job, transcript: Transcript, ending: Ending) -> tuple[Outcome, str]:
    no_cuda = next(filter(None, map(_NO_CUDA.search, transcript.log)), None)
    if no_cuda and transcript.stage is Stage.START:
        return Outcome.UNAVAILABLE, f"{no_cuda[0]}; it needs a GPU and its driver"
    if transcript.outcome == "raised":
        return _after_exception(transcript), transcript.detail
    if transcript.outcome:
        return Outcome(transcript.outcome), transcript.detail
    if ending.stopped_for == "time":
        return Outcome.TIMED_OUT, f"{job.timeout:g} s"
    if ending.stopped_for == "limit":
        return Outcome.OUT_OF_MEMORY, f"it passed the limit of {byte_size(job.max_memory or 0)}"
    if ending.stopped_for == "machine":
        return Outcome.OUT_OF_MEMORY, "this machine had no memory or swap left"
    if ending.status == _KILLED:
        return Outcome.KILLED, describe_status(ending.status)
    if any("std::bad_alloc" in line for line in transcript.log[-5:]):
        return Outcome.OUT_OF_MEMORY, "an allocation failed"
    return Outcome.CRASHED, describe_status(ending.status)


def _after_exception(transcript: Transcript) -> Outcome:
    if transcript.stage is Stage.RUN:
        return Outcome.BUILT
    # TensorRT refuses by returning nothing. An exception is ours, unless TensorRT logged why or lacks a library.
    refused = any("[E]" in line or "ERROR" in line for line in transcript.log) or transcript.lacks_library
    return Outcome.REFUSED if refused and transcript.stage is not Stage.START else Outcome.UNAVAILABLE
