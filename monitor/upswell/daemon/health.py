"""Whether the daemon is getting on, and if not, why."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from upswell.daemon.logs import describe, log
from upswell.daemon.metrics import Instruments
from upswell.store.state import Overtaken

# How many times `stall_seconds` a task may go without progress. A recount is one long step.
_PATIENCE = {"ingest": 1, "evaluate": 10}
_NEEDED = ("start", "kafka", "ingest")


class Health:
    """Any thread may call it. A problem is logged when it begins, changes and ends."""

    def __init__(
        self,
        stall_seconds: float,
        instruments: Instruments,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._stall_seconds, self._failures, self._clock = (
            stall_seconds,
            instruments.failures,
            clock,
        )
        self._progressed = dict.fromkeys(_PATIENCE, clock())
        self._problems = {"start": "starting"}
        self._causes: dict[str, str] = {}  # each task's last failure since it made progress

    def progressed(self, task: str) -> None:
        """The task has done some work, or found that it has none."""
        self._progressed[task] = self._clock()
        self._causes.pop(task, None)

    def started(self) -> None:
        self._problems.pop("start", None)

    def report(self, part: str, problem: str | None) -> None:
        if problem is None:
            if self._problems.pop(part, None):
                log.info("recovered", part=part)
        elif self._problems.get(part) != problem:
            self._problems[part] = problem
            log.warning("held up", part=part, problem=problem)

    @contextmanager
    def attempt(self, task: str) -> Iterator[None]:
        """Note and swallow a failure, for the caller to try again later."""
        try:
            yield
        except Overtaken as error:
            log.info("overtaken", part=task, detail=str(error))
        except BaseException as error:  # Polars' panics are no Exception
            self._failures.labels(task).inc()
            self._causes[task] = cause = describe(error)
            self.report(task, cause)
        else:
            self.report(task, None)

    @property
    def problems(self) -> dict[str, str]:
        return dict(self._problems)

    @property
    def stalled(self) -> list[str]:
        now, problems = self._clock(), self.problems
        return [
            task
            for task, patience in _PATIENCE.items()
            if now - self._progressed[task]
            > self._stall_seconds * (1 if task in problems else patience)
        ]

    @property
    def outages(self) -> dict[str, str]:
        """What has stopped, of `kafka`, `ingest` and `evaluate`, and why."""
        problems = self.problems
        if "kafka" in problems:  # which explains the rest
            return {"kafka": problems["kafka"]}
        causes = {"ingest": problems.get("partitions")} | self._causes
        return {task: causes.get(task) or "It makes no progress" for task in self.stalled}

    @property
    def ready(self) -> bool:
        return not self.stalled and not self.problems.keys() & _NEEDED
