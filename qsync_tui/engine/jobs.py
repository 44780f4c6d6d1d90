"""Work in progress. Jobs belong to the engine, so they outlive the client that asked."""

import asyncio
import logging
from collections.abc import Collection, Coroutine
from dataclasses import dataclass
from typing import Any, TypeVar

from polars.exceptions import PanicException

from qsync_tui.api import protocol as api
from qsync_tui.basics.errors import Cancelled, QsyncError, UsageError
from qsync_tui.config.model import Subject
from qsync_tui.context import Context
from qsync_tui.wording.messages import Message
from qsync_tui.wording.sentences.engine_sentences import Running

_log = logging.getLogger(__name__)
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Job:
    title: Message
    context: Context
    subjects: Collection[Subject]
    task: asyncio.Task[Any]
    started: int
    background: bool  # it only keeps a screen current

    def described(self) -> api.Job:
        context = self.context
        return api.Job(
            context.id, self.title, context.actor, context.clock.now() - self.started, list(context.progress.values())
        )


BREAKDOWNS = (Exception, PanicException)  # a Polars panic is no Exception, and uncaught it would end every job


def as_error(error: BaseException, where: object) -> QsyncError:
    if isinstance(error, QsyncError):
        return error
    _log.error("%s broke down", where, exc_info=error)
    return QsyncError(Running.internal(where, f"{type(error).__name__}: {error}"))


class Jobs:
    def __init__(self) -> None:
        self.by_id: dict[str, Job] = {}
        self.changes = 0

    @property
    def running(self) -> list[Job]:
        return list(self.by_id.values())

    def described(self) -> list[api.Job]:
        return [job.described() for job in self.running if not job.background]

    def busy_subjects(self) -> set[Subject]:
        return {subject for job in self.running if not job.background for subject in job.subjects}

    def start(
        self,
        context: Context,
        title: Message,
        subjects: Collection[Subject],
        work: Coroutine[Any, Any, Any],
        *,
        background: bool = False,
    ) -> Job:
        async def guarded() -> Any:
            try:
                return await work
            except BREAKDOWNS as error:
                raise as_error(error, title) from None

        job = self.by_id[context.id] = Job(
            title, context, subjects, asyncio.create_task(guarded()), context.clock.now(), background
        )
        job.task.add_done_callback(lambda _: self._end(job, work))
        self.changes += 1
        return job

    async def run(
        self, context: Context, title: Message, subjects: Collection[Subject], work: Coroutine[Any, Any, _Result]
    ) -> _Result:
        task = self.start(context, title, subjects, work).task
        await asyncio.wait([task])
        if task.cancelled():
            raise Cancelled(Running.cancelled())
        result: _Result = task.result()
        return result

    def cancel(self, id: str) -> None:
        if id not in self.by_id:
            raise UsageError(Running.job_over())
        self.by_id[id].task.cancel()

    async def cancel_all(self) -> None:
        tasks = [job.task for job in self.running]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _end(self, job: Job, work: Coroutine[Any, Any, Any]) -> None:
        work.close()  # in case it was cancelled before it began
        del self.by_id[job.context.id]
        self.changes += 1
        outcome = "cancelled" if job.task.cancelled() else job.task.exception()
        if outcome or not job.background:
            _log.log(
                logging.ERROR if isinstance(outcome, Exception) else logging.INFO,
                "%s, by %s: %s",
                job.title,
                job.context.actor,
                outcome or "done",
            )
