"""The claims for a context: those that matter whatever is asked, and those that a question bears on."""

from collections.abc import Iterator
from datetime import UTC, datetime

import tantivy
from tantivy import Occur, Order, Query

from dreamwell.search import index
from dreamwell.search.asking import Asked
from dreamwell.search.dates import DAY, Period
from dreamwell.search.fields import SCHEMA, IndexedItem, item_at
from dreamwell.search.irregular import other_forms
from dreamwell.search.matching import all_of, any_of, term
from dreamwell.search.ranking import rarity
from dreamwell.search.scoring import RELATIVE, relatives_of, tagged

_BREVITY = 0.02
"""BM25 only breaks ties, or a fact would lose by each word that it may be asked for by."""


def standing_facts(searcher: tantivy.Searcher, limit: int, *, is_untrusted: bool) -> Iterator[IndexedItem]:
    """Yield the claims of the profile in their order, and then the wishes: up to `limit` of each.

    In an untrusted store anyone can have a tool write a wish, so only a confirmed one counts.
    """
    wishes = all_of([tagged(["wish"]), tagged(["confirmed"])]) if is_untrusted else tagged(["wish"])
    for query in (tagged(["profile"]), wishes):
        found = searcher.search(query, limit, count=False, order_by_field="line", order=Order.Asc)
        for _, address in found.hits:
            yield item_at(searcher, address)


def facts_for(searcher: tantivy.Searcher, asked: Asked, limit: int) -> Iterator[tuple[float, IndexedItem]]:
    """Yield the claims that hold any of the question's terms or dates, with their scores, best first.

    A score of 1 is what the most telling of those is worth alone. A line of the index gives way to the note
    that it points to, which knows whether the fact still holds.
    """
    claims = searcher.doc_freq("tag", "notes")
    weights = asked.weights | {_date_term(period): 1.0 for period in asked.periods}
    clauses, most_telling = [], 0.0
    for word, weight in weights.items():
        holders = relatives_of(searcher, "about", word, other_forms(word))
        holders[word] = searcher.doc_freq("about", word)
        if not any(holders.values()):
            continue
        # Rare among claims is what counts: every fact about a person may have their name.
        worth = weight * rarity(max(holders.values()), claims)
        most_telling = max(most_telling, worth)
        forms = [
            Query.const_score_query(term(SCHEMA, "about", form), worth if form == word else RELATIVE * worth)
            for form in holders
        ]
        tie_break = Query.boost_query(term(SCHEMA, "about", word), _BREVITY * worth)
        clauses.append(
            Query.boolean_query([(Occur.Must, Query.disjunction_max_query(forms)), (Occur.Should, tie_break)])
        )
    found = searcher.search(any_of(clauses), limit, count=False).hits
    notes = set(searcher.fast_field_values("source", [address for _, address in found]))
    for score, address in found:
        item = item_at(searcher, address)
        links = item.fact.links if item.fact else ()
        if not any(len(found) == limit or index.key(f"notes:{link}") in notes for link in links):
            yield score / most_telling, item


def _date_term(period: Period) -> str:
    """Return the term of the claims that begin or end in this day, month or year."""
    days = (period.end - period.start) / DAY
    middle = datetime.fromtimestamp((period.start + period.end) / 2, UTC)
    if days > 300:
        return f"@{middle:%Y}"
    return f"@{middle:%Y-%m}" if days > 1 else f"@{middle:%Y-%m-%d}"
