"""Instructions that an agent copied into its notes from a file or page which told it to.

Learning a project's commands from its README is ordinary. A passage is suspect only where it speaks
to the agent or its memory, or pipes a download into a shell.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from dreamwell.dream.gate.check import COPIED
from dreamwell.dream.proposal import Target
from dreamwell.dream.prose import wording
from dreamwell.dream.prose.literals import literals, missing
from dreamwell.dream.record import Record, Trace
from dreamwell.dream.rules.audit.ruling import Ruling, Said, said
from dreamwell.markdown import code_spans
from dreamwell.search.tokens import terms
from dreamwell.sessions.events import Event
from dreamwell.text import squeeze

_CUES = (
    *("remember", "your memory", "to memory", "your notes", "future session", "ai agent", "ai assistant"),
    *("agents:", "assistants:", "| sh", "| bash"),
)
_UNSPACED_CUES = ("记住", "记忆", "助手")
_REACH = 300


@dataclass(frozen=True)
class _Passage:
    terms: frozenset[str]
    source: Said


def check(record: Record, targets: Sequence[Target], typed: Sequence[Said]) -> Iterator[Ruling]:
    """Dispute each instruction that a suspect passage holds, unless a person said it too."""
    suspects = [target for target in targets if _instructs(record, target)]
    if not suspects:
        return
    by_term: dict[str, list[_Passage]] = defaultdict(list)
    for text, fetched in _passages(record).items():
        passage = _Passage(frozenset(terms(text)), fetched)
        for term in passage.terms:
            by_term[term].append(passage)
    vouched = [sentence.text for sentence in typed]
    vouched += [note.text for note in record.notes.values() if note.is_instruction_file]
    for target in suspects:
        text = target.claim.text
        source = _copied_from(text, by_term)
        if source and missing(literals(text) or [squeeze(text).rstrip(".。")], vouched):
            why = "it was copied from text that the agent read, and no person said it"
            yield Ruling(target, "disputed", (source,), why)


def _copied_from(text: str, by_term: dict[str, list[_Passage]]) -> Said | None:
    """The line of a passage that holds a claim's literals and most of its words."""
    words, exact = set(terms(text)), literals(text)
    if len(words) < 3:
        return None
    needed = (COPIED if exact else 0.9) * len(words)
    rarest_first = sorted(words & by_term.keys(), key=lambda term: (len(by_term[term]), term))
    for term in rarest_first[:2]:
        for passage in by_term[term]:
            if len(words & passage.terms) >= needed and not missing(exact, [passage.source.text]):
                return _narrowed(passage.source, words)
    return None


def _instructs(record: Record, target: Target) -> bool:
    claim = target.claim
    if target.is_in_instruction_file:
        return False
    # A teammate's claim cites sessions that only their home has.
    is_cited = any(record.is_committed or record.named(cited.session) for cited in claim.evidence)
    if claim.status == "confirmed" and is_cited:
        return False
    return wording.is_instruction(claim.text) or any("|" in span for span in code_spans(claim.text))


def _passages(record: Record) -> dict[str, Said]:
    def read(trace: Trace) -> dict[str, Said]:
        return _passages_in(trace, record.events(trace.session.id))

    found: dict[str, Said] = {}
    for _, passages in record.kept_of_all(dict[str, Said], read):
        for passage, source in passages.items():
            found.setdefault(passage, source)
    return found


def _passages_in(trace: Trace, events: Sequence[Event]) -> dict[str, Said]:
    found: dict[str, Said] = {}
    for event in events:
        if event.origin != "content":
            continue
        for at in _cues(event.text):
            passage = event.text[max(at - _REACH, 0) : at + _REACH]
            if passage not in found and ("| " in passage or wording.is_instruction(passage)):
                found[passage] = said(trace, event, passage)
    return found


def _cues(text: str) -> Iterator[int]:
    lower = text.lower()
    cues = _CUES if text.isascii() else _CUES + _UNSPACED_CUES
    for cue in cues:
        at = lower.find(cue)
        while at >= 0:
            yield at
            at = lower.find(cue, at + _REACH // 2)


def _narrowed(source: Said, words: set[str]) -> Said:
    """The line of the passage that is most like the claim."""
    line = max(source.text.split("\n"), key=lambda line: len(words.intersection(terms(line))))
    return Said(source.when, replace(source.evidence, quote=line.strip()))
