"""From a fact's citations to the turns behind it, and from a turn to the way in which it is cited."""

import tantivy
from tantivy import Query

from dreamwell.notes.claims import Citation
from dreamwell.search import index
from dreamwell.search.fields import SCHEMA, IndexedItem, item_at
from dreamwell.search.turns import conditions_for_turns, needed
from dreamwell.sessions.archive import short_ids
from dreamwell.text import holds_quote

_PREFIX = 8
_MOST_PIECES = 50


class CitedTurns:
    """Goes from citations to turns and back, in one store's index."""

    def __init__(self, searcher: tantivy.Searcher, *, until: float | None) -> None:
        self._searcher = searcher
        self._conditions = conditions_for_turns(until)
        self._alike: dict[str, dict[str, str]] = {}

    def short_id(self, session: str) -> str:
        """Return the form in which a session is cited."""
        if short_ids([session])[session] == session:
            return session
        return self._sessions_like(session)[session]

    def find(self, citation: Citation) -> IndexedItem | None:
        """Return the turn that is cited, unless it is gone, may not be shown, or lacks the quote."""
        named = self._sessions_named(citation.session)
        for session in named:
            source = Query.term_query(SCHEMA, "source", index.key(f"sessions:{session}"))
            line = Query.term_query(SCHEMA, "line", citation.line)
            query = Query.boolean_query([needed(source), needed(line), *self._conditions])
            for _, address in self._searcher.search(query, _MOST_PIECES, count=False).hits:
                turn = item_at(self._searcher, address)
                if holds_quote(turn.text, citation.quote) or (not citation.quote and len(named) == 1):
                    return turn
        return None

    def _sessions_named(self, cited: str) -> list[str]:
        """Return the sessions that a citation may mean. A later one may have come to share its short id."""
        if self._searcher.doc_freq("session", cited):
            return [cited]
        alike = self._sessions_like(cited)
        return [id for id, short in alike.items() if short == cited or id.startswith(cited)]

    def _sessions_like(self, cited: str) -> dict[str, str]:
        """Return the short ids of the sessions that start as this one does. No other bears on its own."""
        start = cited.partition("/")[0][:_PREFIX]
        if start not in self._alike:
            self._alike[start] = short_ids(id for id, _ in self._searcher.terms_with_prefix("session", start))
        return self._alike[start]
