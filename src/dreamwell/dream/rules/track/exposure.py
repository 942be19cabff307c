"""Which sessions were shown a claim, and which notes they wrote afterwards.

A transcript holds what was injected and what was read. It may not hold what an agent loads by itself.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache

from dreamwell.dream.proposal import Evidence, Lead, Target
from dreamwell.dream.record import Record, Trace, cite
from dreamwell.dream.report import Change
from dreamwell.text import clip, count

ShownClaims = Mapping[Target, Mapping[str, Evidence]]
"""For each claim, where each session first met it."""

_WORD = re.compile(r"\w+")
_OPENING = 14
"""The words by which a claim is known, since an index or a briefing may cut it short."""
_SHORTEST = 12
_WRITES = re.compile(r"write|remember|command: (?:create|str_replace|insert)", re.IGNORECASE)
_NAMED = 8


def find_shown(record: Record) -> ShownClaims:
    """Return, for each claim that was in a session's recalled memory, where each session first met it."""
    if not any(trace.recalled for trace in record.traces):
        return {}
    openings: dict[tuple[str, ...], list[Target]] = defaultdict(list)
    lengths: dict[str, set[int]] = defaultdict(set)
    for target in record.claims:
        words = tuple(_WORD.findall(target.claim.text[:300].partition("\n")[0])[:_OPENING])
        if len("".join(words).encode()) >= _SHORTEST:
            openings[words].append(target)
            lengths[words[0]].add(len(words))
    if not openings:
        return {}

    @cache
    def claims_in(line: str) -> list[Target]:
        words = tuple(_WORD.findall(line))
        found: list[Target] = []
        for start, word in enumerate(words):
            for length in lengths.get(word, ()):
                found += openings.get(words[start : start + length], ())
        return found

    shown: dict[Target, dict[str, Evidence]] = defaultdict(dict)
    for trace in record.traces:
        session = trace.session.id
        for event in trace.recalled:
            for line in event.text.split("\n"):
                for target in claims_in(line):
                    shown[target].setdefault(session, cite(session, event, line.strip()[:200]))
    return dict(shown)


def consequences(record: Record, shown: ShownClaims, changes: Iterable[Change]) -> Iterator[Lead]:
    """Yield a lead for each claim that proved wrong: who was shown it, and what they wrote afterwards."""
    traces = {trace.session.id: trace for trace in record.traces}
    for change in changes:
        if change.action not in ("correct", "dispute") or change.proposal.closes:
            continue
        was_narrowed = change.proposal.narrows or change.proposal.was_too_general
        targets = change.proposal.targets
        met: dict[str, Evidence] = {}
        for target in reversed(targets):
            met.update(shown.get(target, {}))
        if not met:
            continue
        wrote: set[str] = set()
        for session, cited in met.items():
            wrote.update(_written(record, traces[session], cited.line))
        sessions = f"{count(len(met), 'session')} ({_some([record.short_ids[session] for session in met])})"
        after = f"Check what they wrote afterwards: {_some(sorted(wrote))}" if wrote else "They wrote no note"
        fault = "was too general" if was_narrowed else "proved wrong"
        summary = f"“{clip(targets[0].claim.text, 70)}” {fault}, and was shown to {sessions}. {after}."
        yield Lead(summary, tuple(met.values()))


def _written(record: Record, trace: Trace, since: int) -> Iterator[str]:
    """Yield the notes that the session wrote from this line on, by their paths in the store if known."""
    for attempt in trace.attempts:
        call = attempt.call
        if call.line < since or not attempt.passed:
            continue
        files = []
        if call.origin == "assistant":
            files += [step.output for step in attempt.steps]
        is_on_notes = attempt.result.origin == "recalled"
        if is_on_notes and (call.act == "edit" or _WRITES.search(call.tool + call.text)):
            files.append(call.target)
        for file in filter(None, files):
            parts = file.replace("\\", "/").split("/")[-20:]
            tails = ("/".join(parts[start:]) for start in range(len(parts)))
            yield next((tail for tail in tails if tail in record.notes), file)


def _some(names: list[str]) -> str:
    listed = ", ".join(names[:_NAMED])
    if len(names) > _NAMED:
        return f"{listed} and {len(names) - _NAMED} more"
    return listed
