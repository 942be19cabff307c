"""One turn's context, for every door: what a model should know to answer a question."""

from collections.abc import Sequence

from dreamwell.app.moments import When, read_moment
from dreamwell.database.connection import Database
from dreamwell.errors import BadInput
from dreamwell.notes.catalog import Store
from dreamwell.recall.context.assembly import Request, assemble
from dreamwell.recall.context.question import Question, texts_of
from dreamwell.recall.context.result import Context, Source
from dreamwell.recall.layers import Layer, layers_of
from dreamwell.recall.timing import today
from dreamwell.text import clip

__all__ = ["FEWEST_TOKENS", "MOST_TOKENS", "Context", "Question", "Source", "When", "context_for"]

FEWEST_TOKENS = 50
"""What a context needs for its markers, and to say that it is cut."""
MOST_TOKENS = 10_000_000


def context_for(
    database: Database,
    store: Store,
    question: Question,
    *,
    max_tokens: int = 2000,
    at: When | None = None,
    layers: Sequence[Layer] | None = None,
) -> Context:
    """Return a short profile, and the facts and turns that bear on a question, within `max_tokens`.

    `question` is a string, or a chat's last few messages. With `at`, the facts are those that held then, and
    later turns are left out. `layers` are those of the store that the caller may read, by default all.
    No model is called. Raises `BadInput` for a bad question, budget or date.
    """
    if type(max_tokens) is not int or not FEWEST_TOKENS <= max_tokens <= MOST_TOKENS:
        allowed = f"a whole number from {FEWEST_TOKENS} to {MOST_TOKENS:,}"
        raise BadInput(f"`max_tokens` must be {allowed}, not {clip(repr(max_tokens), 40)}")
    moment = None if at is None else read_moment(at, "at")
    texts = texts_of(question)
    request = Request(
        texts=texts,
        max_tokens=max_tokens,
        day=moment.day if moment else today(),
        until=moment.end if moment else None,
        in_prompt=() if isinstance(question, str) else texts,
    )
    return assemble(database, store, layers_of(database, store) if layers is None else layers, request)
