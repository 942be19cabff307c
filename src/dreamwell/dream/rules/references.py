"""Paths, links and scripts that the notes name, held against the checkout.

What was renamed is corrected, citing the commit. What is gone is only reported, since its line may have to
go or to say something else.
"""

from collections import defaultdict

from dreamwell.checkout.problems import Problem
from dreamwell.dream.proposal import CHECKOUT, Edit, Evidence, Findings, Lead, Proposal, Target, Verdict
from dreamwell.dream.record import Record
from dreamwell.dream.repository import statement
from dreamwell.markdown import as_code


def propose(record: Record) -> Findings:
    """Return a correction for each claim that names something renamed, and a lead for what else is dead."""
    if record.repository is None:
        return Findings()
    renames: dict[tuple[str, int], list[Problem]] = defaultdict(list)
    targets: dict[tuple[str, int], tuple[Target, ...]] = {}
    leads, verdicts = [], []
    for path, problems in record.repository.problems.items():
        for problem in problems:
            claims = [
                claim for claim in record.notes[path].claims if claim.start <= problem.line <= claim.end
            ]
            place = (path, claims[0].start if claims else problem.line)
            if claims:
                verdicts.append(Verdict(*place, "contradicted", (_cite(problem),)))
            if problem.mended is not None and not (claims and claims[0].generated):
                renames[place].append(problem)
                targets[place] = tuple(Target(path, claim) for claim in claims)
            else:
                name, reference = record.repository.name_of(path), as_code(problem.reference)
                summary = f"{name}:{problem.line}: {reference} {problem.reason}"
                leads.append(Lead(summary, (_cite(problem),), is_wrong_line=True))
    proposals = [_correction(place[0], targets[place], problems) for place, problems in renames.items()]
    return Findings(proposals=tuple(proposals), leads=tuple(leads), verdicts=tuple(verdicts))


def _correction(path: str, targets: tuple[Target, ...], problems: list[Problem]) -> Proposal:
    mended = {problem.line: f"{problem.mended}\n" for problem in problems}
    first = problems[0]
    return Proposal(
        action="correct",
        summary=f"{as_code(first.reference)} is now {as_code(first.moved_to or '')}",
        targets=targets,
        status="confirmed",
        evidence=tuple(map(_cite, problems)),
        edits=tuple(Edit(path, line, line, text) for line, text in mended.items()),
    )


def _cite(problem: Problem) -> Evidence:
    return Evidence(CHECKOUT + problem.reference, 0, statement(problem), origin="checkout")
