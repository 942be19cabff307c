"""Looking cited events up in the archive."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from dreamwell.dream.proposal import CHECKOUT, Evidence
from dreamwell.dream.prose import wording
from dreamwell.dream.prose.sentences import is_for_once
from dreamwell.dream.record import Record, cite
from dreamwell.notes.claims import Citation
from dreamwell.search.tokens import terms
from dreamwell.sessions.events import Event, Origin, Session
from dreamwell.text import holds_quote, unspaced

_TRUST: tuple[Origin, ...] = ("recalled", "content", "assistant", "tool", "user")
"""The least trusted first."""
_NOT_RUN = ("declined", "aborted")


@dataclass(frozen=True)
class CheckedEvidence:
    """Evidence that was found where it was said to be."""

    evidence: Evidence
    text: str
    """The whole event, with the call that led to it."""
    confirms: bool
    """A person stated it, it is what came of running something, or code saw it in the checkout."""
    independence: str
    """Equal for sources that count as one."""
    failed: bool
    """It is of a call that failed."""
    one_off: bool
    """The person meant it for that one time."""
    is_call: bool = False

    @property
    def message(self) -> str:
        """`text` without its first line, which names the tool and where it ran."""
        return self.text.partition("\n")[2] or self.text


def look_up(record: Record, cited: Iterable[Evidence]) -> dict[Evidence, CheckedEvidence | str]:
    """Return for each piece of evidence its source, or why there is none. Each session is opened once."""
    by_session: dict[str, list[Evidence]] = defaultdict(list)
    for evidence in dict.fromkeys(cited):
        by_session[evidence.session].append(evidence)
    sessions = {session.id: session for session in record.sessions}
    found: dict[Evidence, CheckedEvidence | str] = {}
    for session, wanted in by_session.items():
        if record.documents:
            found.update(_in_document(record.documents(session), wanted))
        elif session.startswith(CHECKOUT):
            found.update({cited: _in_checkout(record, cited) for cited in wanted})
        elif session in sessions:
            found.update(_in_archive(record, sessions[session], wanted))
        else:
            found.update(dict.fromkeys(wanted, f"there is no session {session}"))
    return found


def confirming(sources: Iterable[CheckedEvidence]) -> list[CheckedEvidence]:
    """Return the sources that a person stated, or that came of running something."""
    return [source for source in sources if source.confirms]


def with_repeated_questions(sources: Sequence[CheckedEvidence]) -> list[CheckedEvidence]:
    """Return the sources, with a person's question confirming if an independent session asks the like.

    One "do the docs need updating?" states nothing. The same in several sessions is a wish.
    """
    typed = [
        (source, set(terms(source.evidence.quote))) for source in sources if source.evidence.origin == "user"
    ]
    repeated = set()
    for source, words in typed:
        for other, other_words in typed:
            is_alike = 2 * len(words & other_words) >= max(min(len(words), len(other_words)), 1)
            if is_alike and other.independence != source.independence:
                repeated.add(source)
    return [replace(source, confirms=True) if source in repeated else source for source in sources]


def cited_time(record: Record, citations: Sequence[Citation]) -> float | None:
    """Return when the newest of a claim's own evidence happened, if the archive has it."""
    return max((cited.time for cited in _cited(record, citations) if cited.time is not None), default=None)


def cited_day(record: Record, citations: Sequence[Citation]) -> str:
    """Return the speaker's date at that time, or "" if it is not known."""
    return max((cited.day for cited in _cited(record, citations)), default="")


def _cited(record: Record, citations: Sequence[Citation]) -> Iterator[Evidence]:
    for citation in citations:
        for session in record.named(citation.session):
            for event in record.events(session):
                if event.line == citation.line:
                    yield cite(session, event, citation.quote)


def _in_document(text: str | None, wanted: Sequence[Evidence]) -> dict[Evidence, CheckedEvidence | str]:
    """Look quotes up in a document. A quote starts on the line that it cites, and may run on."""
    if text is None:
        return dict.fromkeys(wanted, f"there is no document {wanted[0].session}")
    lines = [unspaced(line) for line in text.split("\n")]
    flat, starts = "".join(lines), [0, *accumulate(map(len, lines))]
    found: dict[Evidence, CheckedEvidence | str] = {}
    for cited in wanted:
        quote = unspaced(cited.quote)
        exists = quote and 0 < cited.line <= len(lines)
        if exists and flat.find(quote, starts[cited.line - 1], starts[cited.line] + len(quote) - 1) >= 0:
            found[cited] = CheckedEvidence(
                evidence=replace(cited, origin="content"),
                text=text,
                confirms=False,
                independence=cited.session,
                failed=False,
                one_off=False,
            )
        else:
            found[cited] = _not_said(cited)
    return found


def _in_checkout(record: Record, cited: Evidence) -> CheckedEvidence | str:
    """Look a quote up in the repository. What code saw there confirms, and a file's own words do not."""
    seen = record.repository.look_up(cited) if record.repository else None
    if seen is None:
        return _not_said(cited)
    origin, text = seen
    return CheckedEvidence(
        evidence=replace(cited, origin=origin, time=None),
        text=text,
        confirms=origin == "checkout",
        independence=CHECKOUT,
        failed=False,
        one_off=False,
    )


def _in_archive(
    record: Record, session: Session, wanted: Sequence[Evidence]
) -> dict[Evidence, CheckedEvidence | str]:
    """Look quotes up in a session, unless the last dream looked up the same ones in the same revision."""

    def look() -> list[CheckedEvidence | str]:
        found = _in_session(record.events(session.id), session.family, wanted)
        return [found[cited] for cited in wanted]

    sources = record.yields.of(("quotes", session, wanted), list[CheckedEvidence | str], look)
    if record.is_about_person:
        sources = [_heard_in_passing(source) for source in sources]
    return dict(zip(wanted, sources, strict=True))


def _heard_in_passing(source: CheckedEvidence | str) -> CheckedEvidence | str:
    """Return the source, confirming if it is of what a person told of themselves while they asked."""
    if isinstance(source, str) or source.confirms or source.evidence.origin != "user":
        return source
    quote = source.evidence.quote
    questions = wording.sentences_of(quote, source.message)
    return replace(source, confirms=any(wording.tells_in_passing(quote, asked) for asked in questions))


def _in_session(
    events: Iterable[Event], family: str, wanted: Sequence[Evidence]
) -> dict[Evidence, CheckedEvidence | str]:
    """Look quotes up in a session. Of the events on a line that hold one, the most trusted counts."""
    by_line: dict[int, list[Event]] = defaultdict(list)
    calls: dict[str, Event] = {}
    results: dict[str, Event] = {}
    for event in events:
        by_line[event.line].append(event)
        if event.call and event.kind == "call":
            calls[event.call] = event
        elif event.call and event.kind == "result":
            results[event.call] = event
    found: dict[Evidence, CheckedEvidence | str] = {}
    for cited in wanted:
        holders = [event for event in by_line[cited.line] if _says(event, cited.quote)]
        if holders:
            event = max(holders, key=lambda event: _TRUST.index(event.origin))
            found[cited] = _checked(cited, event, calls.get(event.call), results.get(event.call), family)
        elif unspaced(cited.quote):
            found[cited] = _not_said(cited)
        else:
            found[cited] = f"the quote at {cited.session}:{cited.line} is empty"
    return found


def _says(event: Event, quote: str) -> bool:
    """Return whether an event holds a quote. A call holds its tool's name too, if nothing else."""
    return holds_quote(event.text, quote) or (event.kind == "call" and bool(quote) and quote == event.tool)


def _checked(
    cited: Evidence, event: Event, call: Event | None, result: Event | None, family: str
) -> CheckedEvidence:
    """Return what a quote from this event can show. `call` and `result` are of its use of a tool, if any."""
    if event.kind == "call":
        # The assistant wrote the call. It counts for having run, and what it put in a file is only its word.
        ran = event.act != "edit" and result is not None and result.outcome not in _NOT_RUN
    else:
        ran = event.outcome not in _NOT_RUN
    command = call.text if call and event.kind == "result" else ""
    said = wording.sentences_of(cited.quote, event.text) if event.origin == "user" else []
    is_stated = any(not wording.is_question(sentence) for sentence in said)
    return CheckedEvidence(
        evidence=replace(cited, origin=event.origin, time=event.time, utc_offset=event.utc_offset),
        text=f"{event.tool} {event.directory}\n{command}\n{event.text}",
        confirms=is_stated or (event.origin == "tool" and ran),
        independence="content" if event.origin == "content" else family,
        failed=result is not None and result.outcome == "failed",
        one_off=any(map(is_for_once, said)),
        is_call=event.kind == "call",
    )


def _not_said(cited: Evidence) -> str:
    return f"{cited.session}:{cited.line} does not say “{cited.quote[:80]}”"
