"""Asking a model many tasks side by side, and paying for none of them twice.

A caller is deterministic and is simply run again to resume: what was answered comes back from the database.
"""

import hashlib
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Event, Thread

import msgspec

from dreamwell.database.connection import Database
from dreamwell.progress import Progress, silent
from dreamwell.redaction import redact
from dreamwell.settings import Settings, load_settings
from dreamwell.tasks import agent, ledger
from dreamwell.tasks.backends import AGENT, model_name
from dreamwell.tasks.call import Request
from dreamwell.tasks.run import TaskOutcome, run_request
from dreamwell.tasks.schemas import schema_of
from dreamwell.tasks.task import Answer, Function, Model, Task, Unanswered, Usage, Waiting

_GRACE_SECONDS = 2
_HANDED_OVER = 128
"""Tasks that are with other processes at once. Those have `parallel_tasks` each."""


class Asker:
    """The models of one job, such as a dream, under that job's budget.

    `budget` is the job's whole allowance in dollars, earlier runs included; None keeps the one that it has,
    or follows the settings. `run` takes the place of `run_request`, to hand requests to other processes.
    A job has one asker at a time: a new one takes the calls in flight for lost, and gives failed tasks
    new tries.
    """

    def __init__(
        self,
        database: Database,
        store_id: str,
        job_id: str,
        model: Model,
        organiser_model: Model | None = None,
        budget: float | None = None,
        settings: Settings | None = None,
        progress: Progress = silent,
        run: Callable[[Request], TaskOutcome] | None = None,
    ) -> None:
        self.failures: list[Unanswered] = []
        """Each way in which a task went unanswered, once. Waiting is none."""
        self._database, self._store, self._job = database, store_id, job_id
        self._settings = settings or load_settings(database.home)
        self._models = {False: model, True: organiser_model or model}
        self._names = {strong: model_name(used, self._settings) for strong, used in self._models.items()}
        self._progress, self._run = progress, run
        self._functions: dict[str, Function] = {}
        self._unusable: dict[str, TaskOutcome] = {}
        self._rejections: set[str] = set()
        self._warm: set[tuple[str, str]] = set()
        self._stop = Event()
        ledger.open_job(database, store_id, job_id, budget)
        ledger.start_run(database, job_id)
        if AGENT not in self._names.values():
            agent.cancel_tasks(database, job_id)

    @property
    def usage(self) -> Usage:
        """What the job has spent, in this run and earlier ones."""
        return ledger.job_usage(self._database, self._job)

    @property
    def problems(self) -> list[str]:
        """The reasons of `failures`."""
        return [failure.reason for failure in self.failures]

    def usage_of(self, task: Task[Answer]) -> Usage:
        """Return what one task has cost, retries included."""
        return ledger.task_usage(self._database, self._request(task).key)

    def cancel(self) -> None:
        """From any thread: drop the calls in flight and make no more."""
        self._stop.set()

    def ask_all(self, tasks: Sequence[Task[Answer]]) -> list[Answer | None]:
        """Return each task's answer, or None where it failed. Raises `Waiting` if an agent owes any."""
        if not tasks:
            return []
        answers = self.ask(tasks)
        if any(isinstance(answer, Unanswered) and answer.waiting for answer in answers):
            raise Waiting
        return [None if isinstance(answer, Unanswered) else answer for answer in answers]

    def ask(self, tasks: Sequence[Task[Answer]]) -> list[Answer | Unanswered]:
        """Return an answer or a reason for each task, in order. On Ctrl-C, what has arrived is kept."""
        requests = [self._request(task) for task in tasks]
        distinct = {request.key: request for request in requests}
        found: dict[str, str | Unanswered] = {**ledger.saved_answers(self._database, self._store, distinct)}

        def report() -> None:
            self._progress(tasks[0].name, len(found), len(distinct))

        unsaved = [request for request in distinct.values() if request.key not in found]
        if for_agent := [request for request in unsaved if request.model == AGENT]:
            found |= agent.post(self._database, for_agent, self._settings)
        if to_send := [request for request in unsaved if request.model != AGENT]:
            report()
            for batch in self._batches(to_send):
                self._side_by_side(batch, found, report)

        results: list[Answer | Unanswered] = []
        for task, request in zip(tasks, requests, strict=True):
            result = _decode(found[request.key], task.answer)
            if isinstance(result, Unanswered) and not result.waiting and result not in self.failures:
                self.failures.append(result)
            results.append(result)
        return results

    def _request(self, task: Task[Answer]) -> Request:
        """Return the task as it is sent: redacted, and with the key under which its answer is saved."""
        model, name = self._models[task.strong], self._names[task.strong]
        instructions, prompt = (self._clean(text) for text in (task.instructions, task.prompt))
        schema = schema_of(task.answer)
        # A function's name does not say what it is, so its answers serve this job alone.
        identity = [name] if isinstance(model, str) else [name, self._job, task.strong]
        whole = msgspec.json.encode([identity, task.name, instructions, prompt, schema, task.salt])
        key = hashlib.sha256(whole).hexdigest()
        if not isinstance(model, str):
            self._functions[key] = model
        return Request(
            store=self._store,
            job=self._job,
            key=key,
            model=name,
            instructions=instructions,
            prompt=prompt,
            schema=schema,
            output_tokens=task.output_tokens,
        )

    def _clean(self, text: str) -> str:
        # Neither JSON in UTF-8 nor PostgreSQL can carry a lone surrogate or a NUL.
        return redact(text.encode("utf-8", "replace").decode().replace("\0", " "), self._settings.redact)

    def _batches(self, requests: list[Request]) -> list[list[Request]]:
        """Split off one request for each set of instructions to go ahead, and fill the provider's cache."""
        first: list[Request] = []
        rest: list[Request] = []
        for request in requests:
            shared = (request.model, request.instructions)
            if shared in self._warm:
                rest.append(request)
            else:
                first.append(request)
                self._warm.add(shared)
        return [first, rest]

    def _side_by_side(
        self, requests: list[Request], found: dict[str, str | Unanswered], report: Callable[[], None]
    ) -> None:
        """Run the requests in threads, and put each result in `found` as it arrives."""
        waiting = deque(requests)
        arrived: SimpleQueue[tuple[str, TaskOutcome] | BaseException] = SimpleQueue()

        def work() -> None:
            try:
                while (request := _take(waiting)) is not None:
                    arrived.put((request.key, self._outcome(request)))
            except BaseException as error:  # noqa: BLE001 (raised again in the caller's thread)
                arrived.put(error)

        width = _HANDED_OVER if self._run else self._settings.parallel_tasks
        # Daemons, because a pool's threads would keep the process alive until their calls ended.
        threads = [Thread(target=work, daemon=True) for _ in requests[:width]]
        try:
            for thread in threads:
                thread.start()
            for _ in requests:
                key, outcome = _next(arrived)
                found[key] = outcome.answer or Unanswered(outcome.reason, outcome.cause)
                report()
        except BaseException:
            waiting.clear()
            self._stop.set()
            deadline = time.monotonic() + _GRACE_SECONDS
            for thread in filter(Thread.is_alive, threads):
                thread.join(max(0, deadline - time.monotonic()))
            raise

    def _outcome(self, request: Request) -> TaskOutcome:
        """Run one request here or hand it over, unless its model has proved unusable."""
        if request.model in self._unusable:
            return self._unusable[request.model]
        function = self._functions.get(request.key)
        if self._run and not function and not self._stop.is_set():
            outcome = self._run(request)
        else:
            outcome = run_request(self._database, request, self._settings, self._stop, function)
        final = outcome.final
        if outcome.final_if_repeated:
            final = outcome.reason in self._rejections
            self._rejections.add(outcome.reason)
        return self._unusable.setdefault(request.model, outcome) if final else outcome


def _take(waiting: deque[Request]) -> Request | None:
    try:
        return waiting.popleft()
    except IndexError:
        return None


def _next(arrived: SimpleQueue[tuple[str, TaskOutcome] | BaseException]) -> tuple[str, TaskOutcome]:
    """Wait for the next outcome. Raises what a thread raised."""
    while True:
        # On Windows, Ctrl-C does not end a wait that has no time limit.
        with suppress(Empty):
            item = arrived.get(timeout=0.2)
            break
    if isinstance(item, BaseException):
        raise item
    return item


def _decode(found: str | Unanswered, answer: type[Answer]) -> Answer | Unanswered:
    if isinstance(found, Unanswered):
        return found
    try:
        return msgspec.json.decode(found, type=answer, strict=False)
    except msgspec.DecodeError as error:
        return Unanswered(f"the answer cannot be used: {error}")
