"""What is to go: texts, or sessions. An eraser finds it in any text, and knows what rests on it.

Dreams quote, shorten and reflow what they read. Such a piece is erased only where it can be traced to
the named text, and only in that place: the same words anywhere else are somebody else's.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from os.path import commonprefix
from typing import Protocol

from dreamwell.database.connection import Database
from dreamwell.dream.forgetting.citations import citations_in, is_quote_of, names_session, quoted_parts
from dreamwell.dream.report import Change
from dreamwell.notes.erasure import FORGOTTEN
from dreamwell.notes.labels import FIELDS
from dreamwell.sessions.archive import list_sessions, read_events
from dreamwell.sessions.erasure import free_texts
from dreamwell.sessions.scrubbing import all_events, holds
from dreamwell.spans import Span, find_copies, find_in_readings, line_end_forms, merged, positions
from dreamwell.text import unspaced

_PROOF = 30
"""So many characters before an ellipsis must agree with a source, to count as a shortened copy of it."""
_SHORT_ID = 8
_LINK_TITLE = str.maketrans("[]", "()")
"""An index line has round brackets for the square ones in a title."""
_SEARCH_WORDS = re.compile(
    rf"(?:{'|'.join(FIELDS['asked'])})[*_]{{0,3}} ?[:：]([^\n]*+)|\"asked_as\": ?\[([^\]]*+)", re.IGNORECASE
)
"""A fact's `Asked as` words, in a note or in a model's JSON. They are stored in small letters."""


class Eraser(Protocol):
    texts: Sequence[str]
    """The named texts, with either kind of line end."""

    def find(self, text: str) -> list[Span]:
        """What is to go from a note, or from any other text."""

    def is_reflowed_in(self, text: str) -> bool:
        """Whether a dream's or a model's words repeat an archived text on one line."""

    def events_in(self, store: str) -> Mapping[str, int]:
        """How many events are erased from each of the store's sessions."""

    def removes(self, session: str) -> bool:
        """Whether the session goes whole."""

    def touches(self, cited: str, line: int) -> bool:
        """Whether something is erased from the event that is cited so."""

    def spoils(self, quote: str, session: str | None, line: int | None) -> bool:
        """Whether a quote that a dream or a model took holds any part of what goes."""


class TextEraser:
    """Erases texts, and the pieces of them that dreams left in notes."""

    def __init__(self, database: Database, store_ids: Iterable[str], texts: Iterable[str]) -> None:
        self.texts: Sequence[str] = [form for text in texts for form in line_end_forms(text)]
        flowed = {form for text in self.texts for form in (re.sub(r"\s+", " ", text), _one_line(text))}
        self._flowed_forms = flowed.difference(self.texts)
        spaced = "|".join(r"\s+".join(map(re.escape, text.lower().split())) for text in self.texts)
        # In another case, only a whole word is surely the text: "Ann" is not in "planning".
        self._any_case = re.compile(rf"(?<![a-z\[])(?:{spaced or '(?!)'})(?![a-z])", re.IGNORECASE)
        self._lines: dict[str, dict[str, set[int]]] = {}
        self._events: dict[int, set[tuple[str, str]]] = defaultdict(set)
        """By line, the session and the text of each event that holds a named text."""
        self._flat_events: dict[str, str] = {}
        self._cuts: dict[str, tuple[str, int]] = {}
        """By the last characters of a line that was cut inside a copy: the copy, and how much is left."""
        self._contexts: set[tuple[str, str]] = set()
        self._reflowed: dict[str, list[Span]] = {}
        """Lines that dreams wrote, with where they hold a named text in another form."""
        for store in store_ids:
            self._lines[store] = defaultdict(set)
            for session, event in all_events(database, store):
                if holds(event, self.texts):
                    self._lines[store][session].add(event.line)
                    for field in free_texts(event):
                        self._events[event.line].add((session, field))
                        self._flat_events[field] = unspaced(field)
                        self.learn_source(field)

    def learn_source(self, source: str) -> None:
        """Note what precedes each copy in a text that a dream may have shortened."""
        for copy in merged(find_copies(source, self.texts, FORGOTTEN)):
            before = _one_line(source[max(0, copy.start - 10 * _PROOF) : copy.start])[-_PROOF:]
            body = _one_line(source[copy.start : copy.end])
            if (before, body) in self._contexts:
                continue
            self._contexts.add((before, body))
            whole = before + body
            for end in range(max(_PROOF, len(before) + 1), len(whole)):
                self._cuts[whole[end - _PROOF : end]] = (body, end - len(before))

    def learn_change(self, change: Change) -> None:
        """Note the lines in which a dream put a named text on one line, or into a link's title."""
        self.learn_source(change.proposal.text)
        is_cited = any(self.touches(cited.session, cited.line) for cited in change.evidence)
        if not is_cited and not find_copies(change.proposal.text, self.texts, FORGOTTEN):
            return
        for edit in change.edits:
            for line in edit.text.splitlines():
                if spans := find_copies(line, self._flowed_forms, FORGOTTEN):
                    self._reflowed[line] = spans

    def find(self, text: str) -> list[Span]:
        spans = find_copies(text, self.texts, FORGOTTEN)
        spans += find_in_readings(text, self._in_search_words)
        if self._cuts:
            spans += find_in_readings(text, self._shortened)
        if self._events:
            spans += self._quoted(text)
        for line, inner in self._reflowed.items():
            for start in positions(text, line):
                spans += _shifted(inner, start)
        return spans

    def is_reflowed_in(self, text: str) -> bool:
        return bool(self._events) and any(form in text for form in self._flowed_forms)

    def events_in(self, store: str) -> Mapping[str, int]:
        return {session: len(lines) for session, lines in self._lines[store].items()}

    def removes(self, session: str) -> bool:
        return False

    def touches(self, cited: str, line: int) -> bool:
        return bool(self._cited_events(cited, line))

    def spoils(self, quote: str, session: str | None, line: int | None) -> bool:
        if session is not None and line is not None:
            events = self._cited_events(session, line)
        else:
            words = unspaced(quote)
            events = [event for event, said in self._flat_events.items() if words in said]
        return any(quoted_parts(quote, event, self.texts) for event in events)

    def _cited_events(self, cited: str, line: int) -> list[str]:
        return [text for session, text in self._events.get(line, ()) if names_session(cited, session)]

    def _in_search_words(self, text: str) -> Iterator[Span]:
        for words in _SEARCH_WORDS.finditer(text):
            for copy in self._any_case.finditer(words[1] or words[2] or ""):
                start = words.start(1 if words[1] else 2)
                yield Span(start + copy.start(), start + copy.end(), FORGOTTEN)

    def _shortened(self, text: str) -> Iterator[Span]:
        for ellipsis in positions(text, "…"):
            end = ellipsis - 1 if text[ellipsis - 1 : ellipsis] == " " else ellipsis
            cut = self._cuts.get(text[max(0, end - _PROOF) : end].translate(_LINK_TITLE))
            if cut is None:
                continue
            body, kept = cut
            shown = text[max(0, end - kept) : end].translate(_LINK_TITLE)
            size = len(commonprefix([shown[::-1], body[:kept][::-1]]))  # noqa: RUF071
            yield Span(end - size, end, FORGOTTEN)

    def _quoted(self, text: str) -> Iterator[Span]:
        for citation in citations_in(text):
            for event in self._cited_events(citation.session, citation.line):
                if quote := citation.quote_from([event]):
                    yield from _shifted(quoted_parts(quote, event, self.texts), citation.quote_start)


class SessionEraser:
    """Erases sessions, and the citations that quote them."""

    texts: Sequence[str] = ()

    def __init__(self, database: Database, doomed: Mapping[str, Collection[str]]) -> None:
        """`doomed` has the ids of sessions by store. Their subagents' sessions go with them."""
        self._database = database
        self._sizes: dict[str, dict[str, int]] = defaultdict(dict)
        self._holder: dict[str, str] = {}
        self._others: set[str] = set()
        self._said: dict[str, dict[int, list[str]]] = {}
        for store, ids in doomed.items():
            for session in list_sessions(database, store):
                if session.id in ids or session.id.partition("/agent-")[0] in ids:
                    self._sizes[store][session.id] = session.events
                    self._holder[session.id] = store
                else:
                    self._others.add(session.id)

    def find(self, text: str) -> list[Span]:
        """The citations that quote these sessions. One that misquotes goes too, if it can mean no other."""
        spans = []
        for citation in citations_in(text):
            quote = citation.quote_from(self._cited_events(citation.session, citation.line))
            if quote is None and self.touches(citation.session, citation.line):
                quote = citation.quotes[0]
            if quote is not None:
                spans.append(citation.span(quote))
        return spans

    def is_reflowed_in(self, text: str) -> bool:
        return False

    def events_in(self, store: str) -> Mapping[str, int]:
        return self._sizes[store]

    def removes(self, session: str) -> bool:
        return session in self._holder

    def touches(self, cited: str, line: int) -> bool:
        if cited in self._holder:
            return True
        if len(cited) < _SHORT_ID or any(names_session(cited, other) for other in self._others):
            return False
        return any(names_session(cited, session) for session in self._holder)

    def spoils(self, quote: str, session: str | None, line: int | None) -> bool:
        return session in self._holder

    def _cited_events(self, cited: str, line: int) -> list[str]:
        events = []
        for session, store in self._holder.items():
            if not names_session(cited, session):
                continue
            if session not in self._said:
                self._said[session] = defaultdict(list)
                for event in read_events(self._database, store, session):
                    self._said[session][event.line].append(event.text)
            events += self._said[session].get(line, [])
        return events


class QuoteEraser(SessionEraser):
    """Erases what another store quotes from these sessions.

    That store may cite somebody else's session of the same name, so only the words can tell.
    """

    def find(self, text: str) -> list[Span]:
        spans = []
        for citation in citations_in(text):
            if quote := citation.quote_from(self._cited_events(citation.session, citation.line)):
                spans.append(citation.span(quote))
        return spans

    def events_in(self, store: str) -> Mapping[str, int]:
        return {}

    def removes(self, session: str) -> bool:
        return False

    def touches(self, cited: str, line: int) -> bool:
        return False

    def spoils(self, quote: str, session: str | None, line: int | None) -> bool:
        if session is None or line is None:
            return False
        return any(is_quote_of(quote, event) for event in self._cited_events(session, line))


def _one_line(text: str) -> str:
    return re.sub(r"\s+", " ", text).translate(_LINK_TITLE)


def _shifted(spans: Iterable[Span], offset: int) -> list[Span]:
    return [Span(span.start + offset, span.end + offset, span.replacement) for span in spans]
