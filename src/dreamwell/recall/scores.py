"""Each claim's track record and freshness, as the last dream left them."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from math import log2

from sqlalchemy import delete, insert, select

from dreamwell.database.connection import Database
from dreamwell.database.schema.scores import scores
from dreamwell.notes.claims import claim_key

__all__ = ["Score", "claim_key", "save_scores", "scores_of"]


@dataclass(frozen=True)
class Score:
    """Counts of independent sessions since the claim was learned. A session is in one of four at most."""

    worked: int = 0
    """Followed, and it worked."""
    failed: int = 0
    """Followed, and it failed."""
    ignored: int = 0
    """Shown, and the session did otherwise."""
    unused: int = 0
    """It never came up."""
    reads: int = 0
    """Sessions that were shown it, whatever they did then."""
    checked: float | None = None
    """When the record last bore it out, by event time."""
    due: bool = False
    """It should be checked again before it is trusted."""
    basis: str = ""
    """A hash of the files that it depends on, as they were when it was last checked."""

    @property
    def came_up(self) -> int:
        return self.worked + self.failed + self.ignored

    @property
    def weight(self) -> float:
        """Higher goes earlier in the briefing. A claim without a record has 0."""
        # A rule for a rare task still earns its place, so disuse counts against its uses.
        idle = log2(1 + self.unused / (1 + self.came_up)) / 4
        return 2 * log2(1 + self.ignored) + log2(1 + self.worked) / 2 - log2(1 + self.failed) - idle


def scores_of(database: Database, store: str) -> dict[str, Score]:
    """By `claim_key`. A claim of which nothing is known is left out."""
    query = select(scores.c.claim, *(scores.c[field.name] for field in fields(Score)))
    with database.read() as connection:
        return {row[0]: Score(*row[1:]) for row in connection.execute(query.where(scores.c.store == store))}


def save_scores(database: Database, store: str, found: Mapping[str, Score]) -> None:
    """They replace the store's scores, so counting the same sessions again adds nothing."""
    with database.write() as connection:
        connection.execute(delete(scores).where(scores.c.store == store))
        if found:
            rows = [{"store": store, "claim": key, **asdict(score)} for key, score in found.items()]
            connection.execute(insert(scores), rows)
