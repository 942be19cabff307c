"""The sessions and notes behind a store's wiki, in the shape of a folder's documents."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from dreamwell.database.connection import Database
from dreamwell.notes.catalog import Store
from dreamwell.notes.claims import Claim, parse_claims
from dreamwell.notes.note import Note
from dreamwell.notes.store import list_notes, scan
from dreamwell.progress import Progress, silent
from dreamwell.redaction import redact_all
from dreamwell.search.query import Filters, Searcher
from dreamwell.sessions.archive import list_sessions, read_events, short_ids
from dreamwell.sessions.ids import split_cited_id, split_id
from dreamwell.settings import load_settings
from dreamwell.text import holds_quote
from dreamwell.wiki.catalog import STORE
from dreamwell.wiki.conversation import Turn, day_of, session_source, turns_of
from dreamwell.wiki.markdown import digest
from dreamwell.wiki.note_reading import note_source
from dreamwell.wiki.source import Source
from dreamwell.wiki.statements import Citation


class Listed(NamedTuple):
    hash: str
    size: int


class StoreSources:
    """A store's sessions, oldest first and by id, and then its notes, by path."""

    def __init__(
        self,
        database: Database,
        store: Store,
        counts: Mapping[str, int] | None = None,
        progress: Progress = silent,
    ) -> None:
        """With `counts`, only those sessions are read, each up to that number of events."""
        self._database, self.store = database, store
        self.patterns = load_settings(database.home).redact
        self.name, self.base = store.name, STORE + store.id
        found = scan(database, store)
        self.notes: Mapping[str, Note] = found.notes
        self.skipped = list(found.skipped)
        self._recorded = {version.path: day_of(version.created) for version in list_notes(database, store)}
        sessions = list_sessions(database, store.id)
        self._labels = short_ids(session.id for session in sessions)
        self.counts = {
            session.id: session.events if counts is None else counts[session.id]
            for session in sessions
            if session.events and (counts is None or session.id in counts)
        }
        self.documents: dict[str, Listed] = {}
        self._turns: dict[str, list[Turn]] = {}
        self._named = cache(self._session_named)
        self._read_once = cache(self._read)
        self._list_sessions(progress)
        self.documents |= {path: Listed(note.hash, len(note.data)) for path, note in self.notes.items()}
        self.size = sum(document.size for document in self.documents.values())
        self.hash = digest(list(self.documents.items()))

    def read(self, name: str) -> Source | None:
        """Return a note by its path, or a session by its id or the start of it, or None if there is none."""
        return self._read_once(name if name in self.documents else self._named(name))

    def find(self, query: str, limit: int) -> list[str]:
        """Return the sessions and notes that match, best first."""
        matches = Searcher(self._database, [self.store], Filters()).matches(query, 3 * limit)
        names = (match.hit.source for match in matches)
        return list(dict.fromkeys(name for name in names if name in self.documents))[:limit]

    def folder_order(self, folder: str) -> float | None:
        return None

    def claims_of(self, path: str) -> tuple[Claim, ...]:
        """Return a note's claims, without secrets."""
        source = self.read(path)
        return parse_claims(source.text) if source else ()

    def evidence_of(self, claim: Claim) -> list[Citation]:
        """Return those of a claim's citations that the archive bears out."""
        found = []
        for cited in claim.evidence:
            source = self._read_once(self._named(cited.session))
            event = source.event_at(cited.line, cited.quote) if source else None
            if (
                source
                and event
                and holds_quote(source.lines(cited.line, cited.line), cited.quote or event.text)
            ):
                citation = Citation(
                    source=source.name,
                    line=cited.line,
                    last_line=cited.line,
                    date=day_of(event.time, event.utc_offset),
                    fingerprint=source.fingerprint(cited.line, cited.line),
                    support=cited.quote,
                    label=source.label,
                    speaker=event.origin,
                )
                found.append(citation)
        return found

    def _list_sessions(self, progress: Progress) -> None:
        cited = defaultdict(set)
        for note in self.notes.values():
            for claim in note.claims:
                for citation in claim.evidence:
                    cited[self._named(citation.session)].add(citation.line)
        seen: set[str] = set()
        for done, (id, count) in enumerate(self.counts.items()):
            progress("Reading sessions", done, len(self.counts))
            events = read_events(self._database, self.store.id, id)[:count]
            turns = self._turns[id] = turns_of(events, seen, cited[id])
            seen.update(event.uid for event in events if event.uid)
            said = [(turn.event.line, turn.event.text, turn.is_read) for turn in turns]
            size = sum(len(event.text.encode(errors="replace")) for event in events)
            self.documents[id] = Listed(digest(said, self.patterns), size)

    def _session_named(self, cited: str) -> str:
        """Return the id of the session that is cited so, or nothing.

        Of several, it is the oldest: the others came after the citation was written.
        """
        if cited in self.counts:
            return cited
        main, agent = split_cited_id(cited)
        for id in self.counts if main else ():
            own_main, own_agent = split_id(id)
            is_of_its_kind = bool(own_agent) == bool(agent)
            # A name that a person chose is cited whole, so `chat-1` never means `chat-12`.
            is_named = main == own_main or (
                own_main.startswith(main) and short_ids([own_main])[own_main] != own_main
            )
            if is_of_its_kind and is_named and own_agent.startswith(agent):
                return id
        return ""

    def _read(self, name: str) -> Source | None:
        if name in self._turns:
            turns = self._turns[name]
            texts = redact_all([turn.event.text for turn in turns], self.patterns)
            return session_source(name, self._labels[name], turns, texts)
        if name not in self.notes:
            return None
        source = note_source(self.notes[name], self._recorded.get(name, ""), self.patterns)
        days = {
            claim.start: max((cited.date for cited in self.evidence_of(claim)), default="")
            for claim in parse_claims(source.text)
        }
        dated = [replace(own, date=days[source.line_at(own.start)] or own.date) for own in source.passages]
        return replace(source, passages=tuple(dated))
