"""Work in progress. Jobs belong to the engine, so they outlive the client that asked."""

import asyncio
import logging
import secrets
from collections.abc import Awaitable, Callable, Collection
from dataclasses import asdict, dataclass, field
from typing import Any

from qsync_tui.config.model import Subject
from qsync_tui.errors import QsyncError, UsageError
from qsync_tui.pull.context import Context
from qsync_tui.times import MINUTE

_log = logging.getLogger(__name__)
_KEPT_FOR = MINUTE  # a finished job's result, for a client that is slow to ask


@dataclass
class Job:
    title: str
    context: Context
    subjects: Collection[Subject]
    background: bool = False  # only keeps a screen current
    id: str = field(default_factory=lambda: secrets.token_hex(6))
    started: int = 0
    finished: int | None = None
    state: str = "running"
    result: Any = None
    error: dict[str, Any] | None = None
    task: asyncio.Task[None] = field(init=False)

    def describe(self, *, with_result: bool = False) -> dict[str, Any]:
        progress = {name: asdict(part) for name, part in list(self.context.progress.items())}
        shown = {"id": self.id, "title": self.title, "actor": self.context.actor, "state": self.state}
        timing = {"elapsed": (self.finished or self.context.clock.now()) - self.started, "progress": progress}
        return {**shown, **timing, "error": self.error, "result": self.result if with_result else None}


def describe_error(error: BaseException, context: str, mask: Callable[[str], str]) -> dict[str, Any]:
    if isinstance(error, QsyncError):
        return {"message": mask(str(error)), "exit_status": error.exit_status}
    _log.error("%s broke down", context, exc_info=error)
    message = f"Internal error in {context}: {type(error).__name__}: {error}. The engine's log has the details."
    return {"message": mask(message), "exit_status": QsyncError.exit_status}


class Jobs:
    def __init__(self) -> None:
        self._jobs: dict[str, Job] = {}
        self.changes = 0

    @property
    def running(self) -> list[Job]:
        return [job for job in list(self._jobs.values()) if job.state == "running"]

    @property
    def last_finished(self) -> int:
        return max((job.finished or 0 for job in self._jobs.values()), default=0)

    def busy_subjects(self) -> set[Subject]:
        return {subject for job in self.running if not job.background for subject in job.subjects}

    def start(self, job: Job, work: Callable[[], Awaitable[Any]]) -> Job:
        job.started = now = job.context.clock.now()
        self._jobs = {id: old for id, old in self._jobs.items() if not old.finished or now < old.finished + _KEPT_FOR}
        self._jobs[job.id] = job
        job.task = asyncio.create_task(self._run(job, work))
        job.task.add_done_callback(lambda _: self._end(job))
        self.changes += 1
        return job

    def get(self, id: str) -> Job:
        if id not in self._jobs:
            raise QsyncError("The engine was replaced while this ran. Finished windows are kept; run it again.")
        return self._jobs[id]

    def cancel(self, id: str) -> None:
        if self.get(id).state != "running":
            raise UsageError("That job has already ended.")
        self.get(id).task.cancel()

    async def cancel_all(self) -> None:
        tasks = [job.task for job in self.running]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _run(self, job: Job, work: Callable[[], Awaitable[Any]]) -> None:
        try:
            job.result = await work()
        except Exception as error:
            job.error = describe_error(error, job.title, job.context.secrets.mask)

    def _end(self, job: Job) -> None:
        job.state = "cancelled" if job.task.cancelled() else "failed" if job.error else "done"
        if job.task.cancelled():
            job.error = {"message": "Cancelled. What had finished is kept.", "exit_status": QsyncError.exit_status}
        job.finished = job.context.clock.now()
        self.changes += 1
        if not job.background:
            _log.info("%s, by %s: %s", job.title, job.context.actor, job.error["message"] if job.error else job.state)
