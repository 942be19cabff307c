"""Sharing dreams, and each dream's model tasks, among processes through DBOS queues on PostgreSQL.

DBOS does not notice a dead worker, so each writes a heartbeat and any other takes back a silent one's work.
The queues carry ids alone. All text stays in our tables, where `forget` finds it.
"""

import importlib
import logging
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event

import msgspec
from dbos import DBOS, DBOSPortableJSONSerializer, SetWorkflowID
from sqlalchemy import Double, cast, delete, func, select, update

from dreamwell.database.connection import Database, upsert
from dreamwell.database.schema.server import fleet_tasks, fleet_workers
from dreamwell.server.audit import is_outage, log, log_fault
from dreamwell.server.dreaming import carry_out
from dreamwell.server.jobs import next_in_turn
from dreamwell.server.repeating import LOOK_SECONDS, repeat
from dreamwell.settings import Settings
from dreamwell.tasks.backends import SERVERS
from dreamwell.tasks.call import CANCELED, Request
from dreamwell.tasks.run import TaskOutcome, run_request

_QUEUE_FORMAT = "1"
"""DBOS would otherwise go by a hash of the source, and an upgrade would strand what is queued."""
_NOW = cast(func.extract("epoch", func.now()), Double)
"""The database's clock, which all hosts share."""
_tasks = fleet_tasks.c


@contextmanager
def joined(database: Database, settings: Settings) -> Iterator[Event]:
    """Work as one of the fleet, and yield the event that stops this worker."""
    providers = {name.partition(":")[0] for name in settings.server.models.values()}
    for provider in providers.intersection(SERVERS):
        # It takes seconds, for which a worker should not be holding tasks.
        client = "anthropic" if provider == "anthropic" else "openai"
        importlib.import_module(f"pydantic_ai.models.{client}")
    worker = _Worker(database, settings)
    stop = Event()
    worker.send_heartbeat()
    repeat(stop, min(5, settings.server.worker_timeout_seconds / 6), worker.send_heartbeat)
    worker.launch()
    log({"event": "joined", "worker": worker.id})
    repeat(stop, LOOK_SECONDS, worker.offer_dreams)
    repeat(stop, LOOK_SECONDS / 2, worker.wake_waiters)
    repeat(stop, min(5, settings.server.worker_timeout_seconds / 3), worker.recover)
    try:
        yield stop
    finally:
        stop.set()
        with database.write() as connection:
            connection.execute(update(fleet_workers).where(fleet_workers.c.id == worker.id).values(seen=0))


class _Worker:
    def __init__(self, database: Database, settings: Settings) -> None:
        self.id = f"worker_{secrets.token_hex(8)}"
        self._database, self._settings = database, settings
        self._offered: set[str] = set()
        self._awaited: dict[str, Event] = {}
        """Tasks of this process's dreams. The event is set once one is answered or withdrawn."""
        self._running: dict[str, Event] = {}
        """Tasks that this process runs. The event is set if one is withdrawn."""

    def launch(self) -> None:
        server = self._settings.server
        DBOS(
            config={
                "name": "dreamwell",
                "system_database_url": self._database.engine.url.render_as_string(hide_password=False),
                "sys_db_pool_size": 5,
                "application_version": _QUEUE_FORMAT,
                "executor_id": self.id,
                "serializer": DBOSPortableJSONSerializer(),
                "log_level": "ERROR",
            }
        )
        logging.getLogger("dbos").handlers.clear()
        logging.getLogger("dbos").propagate = True

        @DBOS.workflow(name="dream")
        def dream(id: str) -> None:
            try:
                carry_out(self._database, id, self._hand_over)
            except Exception as error:  # noqa: BLE001 (DBOS would store its message; `recover` offers it again)
                log_fault(error, dream=id)

        @DBOS.workflow(name="task")
        def task(id: str) -> None:
            try:
                self._answer(id)
            except Exception as error:  # noqa: BLE001 (as above)
                log_fault(error, task=id)
            DBOS.wake_queue("tasks")

        DBOS.launch()
        self._workflows = {"dreams": dream, "tasks": task}
        self._queues = {
            name: DBOS.register_queue(name, worker_concurrency=most, polling_interval_sec=LOOK_SECONDS)
            for name, most in (("dreams", server.parallel_dreams), ("tasks", self._settings.parallel_tasks))
        }

    def _offer(self, queue: str, id: str) -> None:
        """Put an id in a queue, unless it is queued or running already."""
        with SetWorkflowID(id):
            self._queues[queue].enqueue(self._workflows[queue], id)

    def offer_dreams(self) -> None:
        for id in next_in_turn(self._database):
            if id not in self._offered:
                self._offer("dreams", id)
                self._offered.add(id)

    def send_heartbeat(self) -> None:
        with self._database.write() as connection:
            row = upsert(connection, fleet_workers).values(id=self.id, seen=_NOW)
            connection.execute(row.on_conflict_do_update(index_elements=["id"], set_={"seen": _NOW}))

    def recover(self) -> None:
        """Take back the work of silent workers, and offer again whatever ended without a result."""
        silent = fleet_workers.c.seen < _NOW - self._settings.server.worker_timeout_seconds
        with self._database.read() as connection:
            dead = list(connection.scalars(select(fleet_workers.c.id).where(silent)))
        if dead:
            log({"event": "recovered", "workers": dead, "jobs": len(DBOS.recover_workflows(dead))})
            with self._database.write() as connection:
                connection.execute(delete(fleet_workers).where(silent, fleet_workers.c.id.in_(dead)))
        over = ["SUCCESS", "ERROR", "CANCELLED", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]
        ended = DBOS.list_workflows(status=over, limit=5000, load_input=False, load_output=False)
        if ids := [workflow.workflow_id for workflow in ended]:
            DBOS.delete_workflows(ids)
        queued = {workflow.workflow_id for workflow in DBOS.list_queued_workflows(load_input=False)}
        self._offered &= queued
        for id in self._awaited.copy().keys() - queued:
            self._offer("tasks", id)

    def wake_waiters(self) -> None:
        """Set the event of each task that has been answered or withdrawn, with one query for them all."""
        watched = [*self._awaited.copy().items(), *self._running.copy().items()]
        if not watched:
            return
        ids = [id for id, _ in watched]
        query = select(_tasks.id).where(_tasks.id.in_(ids), _tasks.outcome.is_(None))
        with self._database.read() as connection:
            unanswered = set(connection.scalars(query))
        for id, event in watched:
            if id not in unanswered:
                event.set()

    def _hand_over(self, request: Request, stop: Event) -> TaskOutcome:
        """Queue a task for any worker, and wait for its outcome or for `stop`.

        A dream that is resumed finds its tasks where they were, so none is sent twice.
        """
        row = {"store": request.store, "job": request.job, "key": request.key}
        with self._database.write() as connection:
            new = upsert(connection, fleet_tasks).values(
                id=f"task_{secrets.token_hex(12)}", request=msgspec.json.encode(request), **row
            )
            kept = new.on_conflict_do_update(index_elements=["job", "key"], set_={"job": request.job})
            id = connection.scalar(kept.returning(_tasks.id)) or ""
        self._offer("tasks", id)
        ended = self._awaited[id] = Event()
        try:
            while not (ended.wait(1) or stop.is_set()):
                pass
        finally:
            self._awaited.pop(id, None)
        with self._database.read() as connection:
            outcome = connection.scalar(select(_tasks.outcome).where(_tasks.id == id))
        if outcome:
            return msgspec.json.decode(outcome, type=TaskOutcome)
        stop.set()
        return TaskOutcome(reason=CANCELED, cause="canceled")

    def _answer(self, id: str) -> None:
        """Run a queued task and save its outcome, unless it has one or has been withdrawn."""
        with self._database.read() as connection:
            stored = connection.scalar(
                select(_tasks.request).where(_tasks.id == id, _tasks.outcome.is_(None))
            )
        if stored is None:
            return
        withdrawn = self._running[id] = Event()
        try:
            outcome = run_request(
                self._database, msgspec.json.decode(stored, type=Request), self._settings, withdrawn
            )
        except Exception as error:
            if is_outage(error):
                raise
            log_fault(error, task=id)
            outcome = TaskOutcome(reason="a worker failed; its log says why")
        finally:
            self._running.pop(id, None)
        with self._database.write() as connection:
            connection.execute(
                update(fleet_tasks).where(_tasks.id == id).values(outcome=msgspec.json.encode(outcome))
            )
