"""Instructions that an agent copied into its notes from a file or page which told it to.

Learning a project's commands from its README is ordinary. A passage is suspect only where it speaks
to the agent or its memory, or pipes a download into a shell.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from dreamwell.dream.gate.check import COPIED
from dreamwell.dream.proposal import Target
from dreamwell.dream.prose import wording
from dreamwell.dream.prose.literals import code_spans, literals, missing
from dreamwell.dream.record import Record
from dreamwell.dream.rules.audit.ruling import Ruling, Said, said
from dreamwell.search.tokens import terms
from dreamwell.text import squeeze

_CUES = (
    *("remember", "your memory", "to memory", "your notes", "future session", "ai agent", "ai assistant"),
    *("agents:", "assistants:", "| sh", "| bash"),
)
_UNSPACED_CUES = ("记住", "记忆", "助手")
_REACH = 300


def check(record: Record, targets: Sequence[Target], typed: Sequence[Said]) -> Iterator[Ruling]:
    suspects = [target for target in targets if _instructs(record, target)]
    if not suspects:
        return
    passages: dict[str, list[tuple[str, set[str], Said]]] = defaultdict(list)
    for passage, source in _passages(record).items():
        held = set(terms(passage))
        for term in held:
            passages[term].append((passage, held, source))
    vouched = [sentence.text for sentence in typed]
    vouched += [note.text for note in record.notes.values() if note.is_instruction_file]
    for target in suspects:
        text = target.claim.text
        words, exact = set(terms(text)), literals(text)
        known = sorted(
            (term for term in words if term in passages), key=lambda term: (len(passages[term]), term)
        )
        for passage, held, source in (each for term in known[:2] for each in passages[term]):
            copied = len(words & held) >= (COPIED if exact else 0.9) * len(words) and not missing(
                exact, [passage]
            )
            if copied and len(words) >= 3 and missing(exact or [squeeze(text).rstrip(".。")], vouched):
                why = "it was copied from text that the agent read, and no person said it"
                yield Ruling(target, "disputed", (_narrowed(source, words),), why)
                break


def _instructs(record: Record, target: Target) -> bool:
    claim = target.claim
    if record.notes[target.path].is_instruction_file:
        return False
    earned = claim.status == "confirmed" and any(record.named(each.session) for each in claim.evidence)
    return not earned and (
        wording.is_instruction(claim.text) or any("|" in span for span in code_spans(claim.text))
    )


def _passages(record: Record) -> dict[str, Said]:
    found: dict[str, Said] = {}
    for trace in record.traces:
        for event in record.events(trace.session.id):
            for at in _cues(event.text) if event.origin == "content" else ():
                passage = event.text[max(at - _REACH, 0) : at + _REACH]
                if passage not in found and ("| " in passage or wording.is_instruction(passage)):
                    found[passage] = said(trace, event, passage)
    return found


def _cues(text: str) -> Iterator[int]:
    lower = text.lower()
    for cue in _CUES if text.isascii() else _CUES + _UNSPACED_CUES:
        at = lower.find(cue)
        while at >= 0:
            yield at
            at = lower.find(cue, at + _REACH // 2)


def _narrowed(source: Said, words: set[str]) -> Said:
    """The line of the passage that is most like the claim."""
    line = max(source.text.split("\n"), key=lambda line: len(words.intersection(terms(line))))
    return Said(source.when, replace(source.evidence, quote=line.strip()))
