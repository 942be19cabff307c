"""One budget over an evaluation's questions and all of its dreams."""

from dataclasses import dataclass

from sqlalchemy import select

from dreamwell.database.connection import Database
from dreamwell.database.schema.tasks import jobs
from dreamwell.settings import Settings
from dreamwell.tasks import ledger
from dreamwell.tasks.task import Usage


@dataclass(frozen=True)
class Budget:
    """The questions are one job and each dream is another, so a job is allowed what the others have left."""

    database: Database
    settings: Settings
    dollars: float | None
    """For the whole evaluation. None follows the settings."""

    def spent(self, *, without_job: str = "") -> Usage:
        """Return what the evaluation's jobs have spent."""
        with self.database.read() as connection:
            job_ids = connection.scalars(select(jobs.c.id).where(jobs.c.id != without_job)).all()
        return sum((ledger.job_usage(self.database, job_id) for job_id in job_ids), Usage())

    def left_for(self, job_id: str) -> float:
        """Return the dollars that the other jobs have left. Without prices, their share of tokens counts."""
        dollars, tokens = ledger.limits(self.dollars, self.settings)
        others = self.spent(without_job=job_id)
        if others.cost_usd is not None:
            return max(0, dollars - others.cost_usd)
        return max(0, dollars * (1 - (others.input_tokens + others.output_tokens) / (tokens or 1)))

    def allow(self, store_id: str, job_id: str) -> None:
        """Set a job's own budget to what is left for it."""
        ledger.open_job(self.database, store_id, job_id, self.left_for(job_id))
