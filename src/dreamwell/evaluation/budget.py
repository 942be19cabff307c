"""One budget over an evaluation's questions and all of its dreams, and what each task took."""

import msgspec
from sqlalchemy import select

from dreamwell.database.schema.tasks import calls, jobs
from dreamwell.tasks import ledger
from dreamwell.tasks.asker import Asker
from dreamwell.tasks.task import Task, Usage


class Budget(Asker):
    """A dream is a job of its own, so each job is allowed what the others have left."""

    def total(self, but: str = "") -> Usage:
        with self._database.read() as connection:
            ids = connection.scalars(select(jobs.c.id).where(jobs.c.id != but)).all()
        return sum((ledger.job_usage(self._database, id) for id in ids), Usage())

    def left_for(self, job: str, budget: float | None) -> float:
        dollars, tokens = ledger.limits(budget, self._settings)
        others = self.total(but=job)
        if others.cost_usd is not None:
            return max(0, dollars - others.cost_usd)
        return max(0, dollars * (1 - (others.input_tokens + others.output_tokens) / (tokens or 1)))

    def limit(self, budget: float | None) -> None:
        ledger.open_job(self._database, self._store, self._job, self.left_for(self._job, budget))

    def usage_of(self, task: Task[msgspec.Struct]) -> Usage:
        """Retries included."""
        columns = (calls.c.input_tokens, calls.c.output_tokens, calls.c.cost_usd)
        with self._database.read() as connection:
            rows = connection.execute(select(*columns).where(calls.c.key == self._request(task).key)).all()
        return sum((Usage(1, read, written, cost_usd=cost) for read, written, cost in rows), Usage())
