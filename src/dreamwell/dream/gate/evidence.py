"""Looking cited events up in the archive."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from dreamwell.dream.proposal import Evidence
from dreamwell.dream.prose import wording
from dreamwell.dream.prose.sentences import is_for_once
from dreamwell.dream.record import Record
from dreamwell.notes.claims import Citation
from dreamwell.sessions.events import Event, Origin
from dreamwell.text import holds_quote, unspaced

_TRUST: tuple[Origin, ...] = ("recalled", "content", "assistant", "tool", "user")


@dataclass(frozen=True)
class CheckedEvidence:
    """Evidence that was found where it was said to be."""

    evidence: Evidence
    text: str
    """The whole event, with the call that led to it."""
    confirms: bool
    """A person stated it, or it is what came of running something."""
    independence: str
    """Equal for sources that count as one."""
    failed: bool
    one_off: bool
    """The person meant it for that one time."""


def look_up(record: Record, cited: Iterable[Evidence]) -> dict[Evidence, CheckedEvidence | str]:
    """For each piece of evidence its source, or why there is none. Each session is opened once."""
    by_session: dict[str, list[Evidence]] = defaultdict(list)
    for evidence in dict.fromkeys(cited):
        by_session[evidence.session].append(evidence)
    families = {session.id: session.family for session in record.sessions}
    found: dict[Evidence, CheckedEvidence | str] = {}
    for session, wanted in by_session.items():
        if record.documents:
            found.update(_in_document(record.documents(session), wanted))
            continue
        if session not in families:
            found.update(dict.fromkeys(wanted, f"there is no session {session}"))
            continue
        lines: dict[int, list[Event]] = defaultdict(list)
        pairs: dict[str, dict[str, Event]] = defaultdict(dict)
        for event in record.events(session):
            lines[event.line].append(event)
            if event.call:
                pairs[event.call][event.kind] = event
        found.update({each: _source(each, lines[each.line], pairs, families[session]) for each in wanted})
    return found


def cited_time(record: Record, citations: Sequence[Citation]) -> float | None:
    """When the newest of a claim's own evidence happened, if the archive has it."""
    times = (
        event.time
        for citation in citations
        for session in record.named(citation.session)
        for event in record.events(session)
        if event.line == citation.line and event.time is not None
    )
    return max(times, default=None)


def _in_document(text: str | None, wanted: Sequence[Evidence]) -> dict[Evidence, CheckedEvidence | str]:
    """A quote starts on the line that it cites, and may run on. Whatever a document says is `content`."""
    if text is None:
        return dict.fromkeys(wanted, f"there is no document {wanted[0].session}")
    lines = [unspaced(line) for line in text.split("\n")]
    flat, starts = "".join(lines), [0, *accumulate(map(len, lines))]
    found: dict[Evidence, CheckedEvidence | str] = {}
    for each in wanted:
        quote = unspaced(each.quote)
        exists = quote and 0 < each.line <= len(lines)
        if exists and flat.find(quote, starts[each.line - 1], starts[each.line] + len(quote) - 1) >= 0:
            found[each] = CheckedEvidence(
                replace(each, origin="content"), text, False, each.session, False, False
            )
        else:
            found[each] = f"{each.session}:{each.line} does not say “{each.quote[:80]}”"
    return found


def _source(
    evidence: Evidence, on_line: Sequence[Event], pairs: dict[str, dict[str, Event]], family: str
) -> CheckedEvidence | str:
    place = f"{evidence.session}:{evidence.line}"
    quote = unspaced(evidence.quote)
    if not quote:
        return f"the quote at {place} is empty"
    holders = [event for event in on_line if holds_quote(event.text, quote)]
    if not holders:
        return f"{place} does not say “{evidence.quote[:80]}”"
    event = max(holders, key=lambda event: _TRUST.index(event.origin))
    pair = pairs.get(event.call, {})
    result = pair.get("result")
    if event.kind == "call":
        # The assistant wrote the call. It counts for having run, and what it put in a file is only its word.
        ran = event.act != "edit" and result is not None and result.outcome not in ("declined", "aborted")
    else:
        ran = event.outcome not in ("declined", "aborted")
    call = pair["call"].text if event.kind == "result" and "call" in pair else ""
    said = wording.sentences_of(evidence.quote, event.text) if event.origin == "user" else []
    return CheckedEvidence(
        replace(evidence, origin=event.origin, time=event.time),
        f"{event.tool} {event.directory}\n{call}\n{event.text}",
        confirms=not all(map(wording.is_question, said)) or (event.origin == "tool" and ran),
        independence="content" if event.origin == "content" else family,
        failed=result is not None and result.outcome == "failed",
        one_off=any(map(is_for_once, said)),
    )
