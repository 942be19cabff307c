"""What an evaluation found. Arms are compared only on the questions that every run has finished."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Literal

from dreamwell.evaluation.plan import Arm, EvaluationState, Run
from dreamwell.evaluation.scores import Interval, interval, running_mean
from dreamwell.tasks.task import Usage
from dreamwell.text import clip

EvaluationStatus = Literal["completed", "partial", "waiting", "canceled"]


@dataclass(frozen=True)
class EvaluationResult:
    """One arm. Intervals are over runs, and amounts are for one question."""

    arm: str
    score: Interval
    gain: Interval | None
    """Over the first arm, run by run."""
    right: float
    queries: float
    tokens: Interval
    """Notes and dreams included."""
    unanswered: int
    changes: int
    """That dreams made, in all runs."""
    running_mean: tuple[Interval, ...]


@dataclass(frozen=True)
class Report:
    id: str
    status: EvaluationStatus
    task: Literal["generated", "database", "wiki"]
    model: str
    runs: int
    questions: int
    finished: int
    migration: int | None
    """The number of questions before it."""
    arms: tuple[EvaluationResult, ...]
    usage: Usage
    problems: tuple[str, ...]
    folder: str
    plot: str | None


def summarise(
    state: EvaluationState, folder: Path, status: EvaluationStatus, usage: Usage, problems: Sequence[str]
) -> Report:
    """Return the report over the questions that every run has finished."""
    plan, finished = state.plan, min(len(run.done) for run in state.runs)
    runs = [[run for run in state.runs if run.arm == arm] for arm in range(len(plan.arms))]
    arms = [_result(plan.arms[own[0].arm], own, runs[0], finished) for own in runs] if finished else []
    return Report(
        id=folder.name,
        status=status,
        task="wiki" if plan.wiki else "database" if plan.questions else "generated",
        model=plan.model,
        runs=plan.runs,
        questions=plan.count,
        finished=finished,
        migration=None if plan.wiki or plan.questions else plan.count // 2,
        arms=tuple(arms),
        usage=usage,
        problems=tuple(dict.fromkeys(problems)),
        folder=str(folder),
        plot=state.plot or str(folder / "plot.svg") if finished else None,
    )


def _result(arm: Arm, runs: list[Run], first: list[Run], finished: int) -> EvaluationResult:
    """Return one arm's figures. Its gain is over `first`, the runs of the first arm."""

    def scores(run: Run) -> list[float]:
        return [episode.score for episode in run.done[:finished]]

    episodes = [episode for run in runs for episode in run.done[:finished]]
    gains = [fmean(scores(run)) - fmean(scores(base)) for run, base in zip(runs, first, strict=True)]
    spent = [sum((episode.usage for episode in run.done[:finished]), Usage()) for run in runs]
    curve = tuple(map(interval, zip(*(running_mean(scores(run)) for run in runs), strict=True)))
    return EvaluationResult(
        arm=f"{arm.kind} ({clip(arm.guidance, 32)})" if arm.guidance else arm.kind,
        score=curve[-1],
        gain=None if runs is first else interval(gains),
        right=fmean(episode.right for episode in episodes),
        queries=fmean(len(episode.steps) for episode in episodes),
        tokens=interval([(usage.input_tokens + usage.output_tokens) / finished for usage in spent]),
        unanswered=sum(not episode.answer for episode in episodes),
        changes=sum(run.changes for run in runs),
        running_mean=curve,
    )
