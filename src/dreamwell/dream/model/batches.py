"""Cutting the digest, and what people typed, into tasks, each with the claims that its sessions bear on."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from dreamwell.database.blobs import content_hash
from dreamwell.dream.model.claims import show_claims
from dreamwell.dream.model.digest import Line, digest
from dreamwell.dream.model.lookup import Excerpt, passages
from dreamwell.dream.model.typed import typed_lines
from dreamwell.dream.proposal import CHECKOUT, Evidence, Target, day
from dreamwell.dream.record import Record
from dreamwell.search.ranking import Ranking
from dreamwell.search.tokens import terms

TASK_CHARACTERS = 90_000
"""Small enough to be read with attention, and for the cheapest price band."""
_TYPED_GROWTH = 2
"""A task of what people typed may be this much longer, since a wish shows only across sessions."""
_CHECKOUT_CLAIMS = 50_000
_CHECKOUT_TASKS = 4
_FEW_CLAIMS = 8_000
_CLAIMS_SHARE = 0.14
_HITS = 3
_DUE = 20
_BEARS = 0.5
"""The share of a claim's words that a tool's output must hold to be shown for it."""


@dataclass(frozen=True)
class Batch:
    sessions: frozenset[str]
    """Those that count as unread if it gets no answer."""
    digest: str
    claims: str
    reader: Literal["analyst", "wishes", "checkout"] = "analyst"
    """In place of the digest, the second gets what people typed, and the third the repository's manifests."""


def make_batches(
    record: Record,
    read: Mapping[str, int],
    fresh: Collection[str],
    pointed: Iterable[Evidence],
    size: int = TASK_CHARACTERS,
) -> list[Batch]:
    """`fresh` are the notes that no model has seen, whose claims are looked for in old sessions too."""
    hits = list(_search(record, read, fresh))
    pinned = {(cited.session, cited.line): cited.quote for cited in pointed if cited.session not in read}
    room = max(_FEW_CLAIMS, sum(trace.size for trace in record.traces) // 150)
    for _, _, passage in sorted(hits, key=lambda hit: -hit[0]):
        is_shown = passage.event.origin == "user" and passage.position >= read.get(passage.session, 0)
        if not is_shown and room > 0 and (passage.session, passage.event.line) not in pinned:
            pinned[passage.session, passage.event.line] = passage.text
            room -= len(passage.text)
    found: dict[tuple[str, int], list[tuple[float, Target]]] = defaultdict(list)
    for score, target, passage in hits:
        found[passage.session, passage.event.line].append((score, target))
    ranking = Ranking(f"{target.claim.heading} {target.claim.text}" for target in record.claims)
    typed = typed_lines(record, read)
    known = {session.id for session in record.sessions if read.get(session.id, 0) >= session.events}
    batches = []
    for part in split_lines(typed, size * _TYPED_GROWTH if size == TASK_CHARACTERS else size):
        if unread := frozenset(line.session for line in part) - known:
            claims = show_claims(_claims(record, ranking, found, part))
            batches.append(Batch(unread, _text(record, part, known), claims, reader="wishes"))
    for part in split_lines(digest(record, read, pinned, whole_statements=not typed), size):
        claims = _due_first(record, _claims(record, ranking, found, part))
        batches.append(Batch(frozenset(line.session for line in part), _text(record, part), claims))
    return batches + _for_the_checkout(record, read, fresh)


def checkout_mark(record: Record) -> str:
    """Return the bookmark of the manifests as they are now."""
    return CHECKOUT + content_hash(record.repository.overview().encode()) if record.repository else ""


def _for_the_checkout(record: Record, read: Mapping[str, int], fresh: Collection[str]) -> list[Batch]:
    """Return the batches that hold the claims against the manifests: new claims, or all if those changed."""
    repository = record.repository
    if repository is None:
        return []
    is_known = checkout_mark(record) in read
    parts: list[list[Target]] = []
    room = 0
    for target in record.claims:
        if not repository.is_about_it(record.notes[target.path]) or (is_known and target.path not in fresh):
            continue
        if room <= 0:
            parts.append([])
            room = _CHECKOUT_CLAIMS
        parts[-1].append(target)
        room -= min(len(target.claim.text), 600) + 30
    overview = repository.overview()
    return [
        Batch(frozenset(), overview, show_claims(part), reader="checkout") for part in parts[:_CHECKOUT_TASKS]
    ]


def _search(
    record: Record, read: Mapping[str, int], fresh: Collection[str]
) -> Iterator[tuple[float, Target, Excerpt]]:
    if not record.claims:
        return
    every = [one for one in passages(record) if fresh or one.position >= read.get(one.session, 0)]
    # People's words are ranked apart, or file dumps would crowd them out.
    for pool in (
        [passage for passage in every if passage.event.origin == "user"],
        [passage for passage in every if passage.event.origin != "user"],
    ):
        ranking = Ranking(passage.text for passage in pool)
        for target in (target for target in record.claims if target.claim.shape != "code"):
            words = set(terms(target.claim.text))
            for rank, (number, score) in enumerate(ranking.top(target.claim.text, _HITS)):
                passage = pool[number]
                is_new = target.path in fresh or passage.position >= read.get(passage.session, 0)
                share = len(words & set(terms(passage.text))) / len(words)
                # A passage that holds every word is the claim itself, read out.
                if is_new and (
                    passage.event.origin == "user" or (share >= _BEARS and (share < 1 or rank == 0))
                ):
                    yield (
                        score * (2 if passage.event.origin == "user" else 1) / (1 + rank / 4),
                        target,
                        passage,
                    )


def split_lines(lines: Sequence[Line], size: int) -> Iterator[list[Line]]:
    """Cut lines into parts of about equal size, between sessions where one ends near enough."""
    total = sum(len(line.text) for line in lines)
    aim = total / -(-total // size) if total else 0
    part: list[Line] = []
    used = 0
    for line in lines:
        if part and (used + len(line.text) > size or (used >= aim and line.session != part[-1].session)):
            yield part
            part, used = [], 0
        part.append(line)
        used += len(line.text)
    if part:
        yield part


def _text(record: Record, lines: Sequence[Line], known: Collection[str] = ()) -> str:
    """Return the lines under their sessions' headings. The `known` sessions are marked as read before."""
    started = {session.id: session.started for session in record.sessions}
    parts = []
    for session, own in groupby(lines, key=lambda line: line.session):
        when = ""
        if time := started[session]:
            offsets = (event.utc_offset for event in record.events(session) if event.utc_offset)
            when = f", {day(time, next(offsets, 0))}"
        if session in known:
            when += " (read before)"
        parts.append(
            "\n".join([f"## Session {record.short_ids[session]}{when}", *(line.text for line in own)])
        )
    return "\n\n".join(parts)


def _due_first(record: Record, targets: Sequence[Target]) -> str:
    """Every task gets the claims that are due, whether or not its sessions seem to bear on them."""
    due = [target for target in record.claims if target in record.due][:_DUE] if record.due else []
    others = show_claims(target for target in targets if target not in due)
    return (
        f"Due for a check, so look at these first:\n{show_claims(due)}\n\nOthers:\n{others}"
        if due
        else others
    )


def _claims(
    record: Record,
    ranking: Ranking,
    found: Mapping[tuple[str, int], list[tuple[float, Target]]],
    part: Sequence[Line],
) -> list[Target]:
    room = max(_FEW_CLAIMS, _CLAIMS_SHARE * sum(len(line.text) for line in part))
    if sum(len(target.claim.text) for target in record.claims) <= room:
        return list(record.claims)
    scores: dict[Target, float] = defaultdict(float)
    for line in part:
        close = ranking.top(line.text, _HITS) if line.telling else []
        for score, target in [
            *found.get((line.session, line.line), ()),
            *((score, record.claims[number]) for number, score in close),
        ]:
            scores[target] = max(scores[target], score)
    chosen = set()
    for target in sorted(scores, key=lambda target: -scores[target]):
        if (room := room - min(len(target.claim.text), 600) - 20) < 0:
            break
        chosen.add(target)
    return [target for target in record.claims if target in chosen]
