"""What `build` tried before it had a right engine."""

from trtdoctor.facts import Fact


class Attempts(Fact, frozen=True):
    absent = "`build` did not run"

    failed: tuple[str, ...]
    """For each engine that was thrown away, its settings and its fault."""
    last: str = ""
    """The settings of the last engine, if it was right."""
    given_up: tuple[str, ...] = ()
    """The precisions that were asked for and that the last engine lacks."""

    @property
    def status(self) -> tuple[tuple[str, str], ...]:
        settled = [("settled on", f"an engine in {self.last}")] if self.failed and self.last else []
        return (*(("discarded", story) for story in self.failed), *settled)
