"""Runs TensorRT in a guarded child process. This process never imports it."""

import json
import os
import re
import secrets
import tempfile
from pathlib import Path

from trtdoctor.common.errors import UsageError
from trtdoctor.common.progress import Progress, silent
from trtdoctor.facts.build import ShapeRange
from trtdoctor.facts.trial import Calibration, Outcome, Stage, Trial
from trtdoctor.numeric.samples import made_up
from trtdoctor.trial import worker
from trtdoctor.trial.ending import outcome_of
from trtdoctor.trial.guard import guard
from trtdoctor.trial.job import Job
from trtdoctor.trial.samples import Feeder, receive, send
from trtdoctor.trial.transcript import Transcript
from trtdoctor.trial.worker.calibrator import GIVEN_CACHE, WRITTEN_CACHE
from trtdoctor.trial.worker.trial import INPUTS, JOB, LAYERS, OUTPUTS, PROFILE, TIMES

__all__ = ["Job", "run_trial"]

# 8.6.0 cannot read back a timing cache of a transformer, and goes on without it.
_OWN_TIMING_CACHE = re.compile(r"myelinCache\.h::deserialize|timing cache will not be used")


def run_trial(job: Job, progress: Progress = silent) -> Trial:
    try:
        with tempfile.TemporaryDirectory(prefix="trtdoctor-") as folder:
            return _run(job, Path(folder), progress)
    except OSError as error:
        return Trial(job.bindings.version or "", Outcome.UNAVAILABLE, Stage.START, 0, detail=str(error))


def _run(job: Job, folder: Path, progress: Progress) -> Trial:
    marker = f"trtdoctor-{secrets.token_hex(8)} "  # so that no name in a model can pass for an event
    _prepare(job, folder, marker)
    transcript = Transcript(marker, job.model)
    batches = made_up(job.model, job.profile) if job.batches is None else job.batches
    feeder = Feeder(batches if job.calibrates else ())

    def show(seconds: float) -> None:
        batch = f", batch {transcript.batches}" if transcript.stage is Stage.CALIBRATE else ""
        progress(f"trial of {job.model.path.name}: {transcript.stage.doing}{batch} ({seconds:.0f} s)")

    package = Path(worker.__file__).parent
    ending = guard(
        [job.bindings.python, "-B", str(package / "start.py"), str(package), str(folder)],
        {**os.environ, **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(folder))},
        timeout=job.timeout,
        max_memory=job.max_memory,
        feed=feeder,
        on_line=transcript.add,
        on_tick=show,
    )
    if feeder.error and transcript.calibrates:
        raise UsageError(f"cannot make calibration batches: {feeder.error}") from feeder.error
    outcome, detail = outcome_of(job, transcript, ending)
    errors = tuple(transcript.parser_errors())
    node = transcript.last_node if transcript.stage is Stage.PARSE and not transcript.lacks_library else None
    written, outputs = folder / WRITTEN_CACHE, []
    if outcome is Outcome.BUILT and not detail and (folder / OUTPUTS).exists():
        with (folder / OUTPUTS).open("rb") as stream:
            outputs = list(receive(stream))
    cache = written.read_bytes() if written.exists() else None
    calibration = Calibration(job.batches is None, transcript.batches, job.cache is not None, cache)
    return Trial(
        version=job.bindings.version or "",
        outcome=outcome,
        stage=transcript.stage,
        seconds=ending.seconds,
        log=(
            *(line for line in transcript.log if not _OWN_TIMING_CACHE.search(line)),
            *(error.line for error in errors),
            *([detail] if outcome is Outcome.REFUSED and detail else []),
        ),
        detail=detail,
        node=node.label if node else None,
        parser_errors=errors,
        calibration=calibration if transcript.calibrates else None,
        layer_precisions=transcript.layers,
        peak_memory=ending.peak_memory,
        guessed=tuple(dict.fromkeys([*job.profile.guessed, *sorted(transcript.guessed)])),
        outputs=tuple(outputs),
        loaded=job.load is not None,
        ranges={name: ShapeRange(*map(tuple, ends)) for name, ends in transcript.ranges.items() if ends},
        failed_shapes=transcript.failed_shapes,
        measurements={
            name: (folder / name).read_bytes()
            for name in (TIMES, PROFILE, LAYERS)
            if (folder / name).exists() and job.time
        },
    )


def _prepare(job: Job, folder: Path, marker: str) -> None:
    (folder / JOB).write_text(json.dumps(job.for_worker(marker)), encoding="utf-8")
    if job.cache is not None:
        (folder / GIVEN_CACHE).write_bytes(job.cache)
    for sample in job.inputs:
        with (folder / INPUTS).open("ab") as stream:
            send(stream, sample)
