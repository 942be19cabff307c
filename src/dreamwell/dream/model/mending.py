"""The model's one chance to mend the cues that fell short in their replay."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec

from dreamwell.dream.cues.proof import CueTrial, try_cues
from dreamwell.dream.cues.replay import TimelineStep, roots_of, timeline
from dreamwell.dream.model.findings import to_cues
from dreamwell.dream.model.session import ModelSession
from dreamwell.dream.proposal import Proposal
from dreamwell.dream.record import Record
from dreamwell.text import clip
from dreamwell.triggers import SHELL

_LESSONS_A_TASK = 20
_PLACES = 3
_STEPS = 8


class MendedCues(msgspec.Struct):
    number: int
    cues: list[str]


class Mending(msgspec.Struct):
    lessons: list[MendedCues]


def mend_cues(model: ModelSession, proposals: Sequence[Proposal]) -> list[Proposal]:
    """Return the proposals, with new cues for those whose cues failed. The cues that passed stay."""
    trials = try_cues(model.record, proposals)
    short = [at for at, own in enumerate(trials) if _falls_short(proposals[at], own)]
    groups = [short[start : start + _LESSONS_A_TASK] for start in range(0, len(short), _LESSONS_A_TASK)]
    tasks = []
    for group in groups:
        lessons = [_show(model.record, at + 1, proposals[at], trials[at]) for at in group]
        tasks.append(model.task(["mending"], {"lessons": "\n\n".join(lessons)}, Mending, strong=True))

    mended = list(proposals)
    for group, answer in zip(groups, model.ask(tasks), strict=True):
        for lesson in (answer or Mending([])).lessons:
            at = lesson.number - 1
            if at not in group:
                continue
            passed = [trial.cue.text for trial in trials[at] if not trial.fault]
            # With none, the old ones go on to the proof, which says why they are dropped.
            if cues := to_cues([*lesson.cues, *passed]):
                mended[at] = replace(proposals[at], cues=cues)
    return mended


def _falls_short(proposal: Proposal, trials: Sequence[CueTrial]) -> bool:
    """Return whether a cue failed, and no other brings the lesson in time in half of its sessions."""
    in_time = [trial.cue.in_time for trial in trials if not trial.fault and trial.cue.moment != "on error"]
    sessions = len({cited.session for cited in proposal.evidence})
    return any(trial.fault for trial in trials) and 2 * sum(in_time) < sessions + 1


def _show(record: Record, number: int, proposal: Proposal, trials: Sequence[CueTrial]) -> str:
    text = proposal.targets[0].claim.text if proposal.action == "cue" else proposal.text
    lines = [f"Lesson {number}: {clip(text, 500)}"]
    for trial in trials:
        cue = trial.cue
        verdict = trial.fault or f"passed: it fires in {cue.sessions} sessions, and in time in {cue.in_time}"
        lines.append(f"  {cue.text} -> {verdict}")
    places: dict[str, int] = {}
    for cited in proposal.evidence:
        places[cited.session] = min(cited.line, places.get(cited.session, cited.line))
    sessions = [session for session in record.sessions if session.id in places]
    roots = roots_of(record)
    for session in sessions[-_PLACES:]:
        line = places[session.id]
        steps = [step for step in timeline(record, session, roots) if step.line <= line]
        steps = [step for step in steps if step.happening.kind != "result"][-_STEPS:]
        lines.append(f"  Up to {record.short_ids[session.id]}:{line}:")
        lines += [f"    {_show_step(step)}" for step in steps]
    return "\n".join(lines)


def _show_step(step: TimelineStep) -> str:
    happening = step.happening
    if happening.kind == "prompt":
        return f"prompt: {clip(happening.text[:600], 140)}"
    if happening.paths:
        return f"editing {', '.join(happening.paths[:3])}"
    if happening.tool != SHELL:
        return f"tool {happening.tool} {clip(happening.text[:400], 80)}"
    branch = f" (on branch {happening.branch})" if happening.branch else ""
    return f"$ {clip(happening.text[:800], 160)}{branch}"
