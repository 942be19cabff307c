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
from dreamwell.text import clip

ShownClaims = Mapping[Target, Mapping[str, Evidence]]
"""For each claim, where each session first met it."""

_WORD = re.compile(r"\w+")
_OPENING = 14
"""The words by which a claim is known, since an index or a briefing may cut it short."""
_SHORTEST = 12
_WRITES = re.compile(r"write|remember|command: (?:create|str_replace|insert)", re.IGNORECASE)
_NAMED = 8


def find_shown(record: Record) -> ShownClaims:
    shown: dict[Target, dict[str, Evidence]] = defaultdict(dict)
    if not any(trace.recalled for trace in record.traces):
        return {}
    openings: dict[tuple[str, ...], list[Target]] = defaultdict(list)
    lengths: dict[str, set[int]] = defaultdict(set)
    for target in record.claims:
        words = tuple(_WORD.findall(target.claim.text[:300].partition("\n")[0])[:_OPENING])
        if len("".join(words).encode()) >= _SHORTEST:
            openings[words].append(target)
            lengths[words[0]].add(len(words))

    @cache
    def claims_in(line: str) -> list[Target]:
        words = tuple(_WORD.findall(line))
        starts = {words[at : at + size] for at, word in enumerate(words) for size in lengths.get(word, ())}
        return [target for start in starts for target in openings.get(start, ())]

    for trace in record.traces if openings else ():
        id = trace.session.id
        for event in trace.recalled:
            for line in event.text.split("\n"):
                for target in claims_in(line):
                    shown[target].setdefault(id, cite(id, event, line.strip()[:200]))
    return dict(shown)


def consequences(record: Record, shown: ShownClaims, changes: Iterable[Change]) -> Iterator[Lead]:
    """For each claim that proved wrong: who was shown it, and what they wrote while they believed it."""
    traces = {trace.session.id: trace for trace in record.traces}
    for change in (change for change in changes if change.action in ("correct", "dispute")):
        targets = change.proposal.targets
        met = {id: each for target in targets[::-1] for id, each in shown.get(target, {}).items()}
        if not met:
            continue
        wrote = {path for id, each in met.items() for path in _written(record, traces[id], each.line)}
        sessions = f"{len(met)} session{'s' * (len(met) > 1)} ({_some(record.short_ids[id] for id in met)})"
        after = f"Check what they wrote afterwards: {_some(sorted(wrote))}" if wrote else "They wrote no note"
        summary = f"“{clip(targets[0].claim.text, 70)}” proved wrong, and was shown to {sessions}. {after}."
        yield Lead(summary, tuple(met.values()))


def _written(record: Record, trace: Trace, since: int) -> Iterator[str]:
    for attempt in trace.attempts:
        call = attempt.call
        if call.line < since or not attempt.passed:
            continue
        files = [step.output for step in attempt.steps if call.origin == "assistant"]
        if attempt.result.origin == "recalled" and (
            call.act == "edit" or _WRITES.search(call.tool + call.text)
        ):
            files.append(call.target)
        for file in filter(None, files):
            parts = file.replace("\\", "/").split("/")[-20:]
            tails = ("/".join(parts[start:]) for start in range(len(parts)))
            yield next((tail for tail in tails if tail in record.notes), file)


def _some(names: Iterable[str]) -> str:
    listed = list(names)
    return ", ".join(listed[:_NAMED]) + (f" and {len(listed) - _NAMED} more" if len(listed) > _NAMED else "")
