"""`trtdoctor fix`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from trtdoctor.cli import options as opt
from trtdoctor.cli.console import ExitStatus, say, showing_progress
from trtdoctor.common.text import listed, printable
from trtdoctor.options.settings import Settings, request_from
from trtdoctor.report.formats import Format, render

if TYPE_CHECKING:
    from trtdoctor.remedies.fix import FixResult


def run(
    given: Settings,
    model: Annotated[Path, Argument(metavar="MODEL", help="The ONNX model, or a DeepStream or Triton configuration.")],
    output: Annotated[Path, Option("-o", "--output", metavar="FILE", help="Write the repaired model here.")],
    also: Annotated[
        list[str] | None,
        Option("--also", metavar="REPAIR", help="Apply this repair although no finding calls for it. Repeatable."),
    ] = None,
    force: opt.Force = False,
) -> None:
    """Write a repaired model, and prove that it computes the same."""
    from trtdoctor.diagnosis.deployments import as_model
    from trtdoctor.remedies.fix import fix

    model, request = as_model(model, request_from(given))
    with showing_progress() as progress:
        result = fix(model, output, request, also=also or (), force=force, progress=progress)
    say("".join(f"{label:<10}  {printable(text)}\n" for label, text in _summary(result)))
    say(f"\n{render([result.report], Format.TEXT)}")
    if not result.succeeded:
        raise typer.Exit(ExitStatus.FOUND)
    raise typer.Exit(ExitStatus.CLEAN if result.proved and result.report.complete else ExitStatus.INCOMPLETE)


def _summary(result: "FixResult") -> Iterator[tuple[str, str]]:
    yield from (("repaired", f"{step.story} [{step.cause}]") for step in result.applied)
    yield from (("dropped", f"{step.repair}: {step.story} [{step.cause}]") for step in result.dropped)
    yield from (("kept", line) for line in result.blame)
    yield from (("note", note) for note in (*result.caveats, *result.notes))
    yield from (("proof", line) for line in result.proof)
    yield from (("unrepaired", f"{finding.what} [{finding.rule}]") for finding in result.unrepaired)
    if not result.written:
        yield "wrote", "nothing, because no repair helped"
    else:
        changed = result.applied or result.caveats
        yield "wrote", f"{listed(result.written)}{'' if changed else ', a copy: the model needs no repair'}"
