"""Moving a lesson up to the shared store: a dream over that store, whose changes wait for review.

Of the project's sessions the dream keeps only the short quotes that the new note shows.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from dreamwell.database.connection import Database
from dreamwell.dream.changes import key_of
from dreamwell.dream.gate.check import Passed
from dreamwell.dream.gate.evidence import CheckedEvidence, look_up
from dreamwell.dream.inputs import open_record
from dreamwell.dream.journal import decided_changes, save_dream
from dreamwell.dream.output import write_output
from dreamwell.dream.proposal import Evidence, Proposal, Target
from dreamwell.dream.prose.literals import code_spans
from dreamwell.dream.record import Record
from dreamwell.dream.remember import claims_named, edits_of, read_record, repeated, weigh
from dreamwell.dream.report import Change, Dream, Options, Refused
from dreamwell.dream.run import begin
from dreamwell.dream.sources import Sources
from dreamwell.dream.writing.layout import Layout
from dreamwell.errors import BadInput
from dreamwell.notes.catalog import Store
from dreamwell.recall.layers import open_shared
from dreamwell.redaction import redact
from dreamwell.text import clip, squeeze
from dreamwell.triggers import Trigger, signature

_QUOTES = 2
_QUOTE_LENGTH = 120


def promote(database: Database, store: Store, names: Sequence[str]) -> Dream:
    """A claim stays confirmed only if its evidence passes the gate again. The project keeps its copy."""
    if not names:
        raise BadInput("name a claim to promote: an id such as R-007, PATH:LINE, or a note")
    project = read_record(database, store)
    targets = dict.fromkeys(target for name in names for target in claims_named(project, name))
    shared = open_shared(database, store)
    dream, notes = begin(database, Sources(shared, sessions=frozenset()), Options())
    # The project's sessions lend their short ids to the citations, and are no input of the dream.
    record = replace(open_record(database, shared, dream, notes), sessions=project.sessions)
    accepted = [each.change for each in decided_changes(database, store.id, "accepted")]
    layout, changes, refused, remarks = Layout(record), list[Change](), [], []
    for target in targets:
        place = target.claim.id or f"{target.path}:{target.claim.start}"
        place = redact(place, record.secret_patterns)
        summary = redact(f"Promote {place} from {store.name}", record.secret_patterns)
        try:
            proposal = _proposal(project, target, accepted, summary)
            if repeated(record, proposal) or key_of(proposal) in {change.key for change in changes}:
                raise BadInput("the shared store has it already")
            passed, why = weigh(project, proposal)
        except BadInput as error:
            refused.append(Refused(summary, str(error)))
            continue
        changes.append(_change(record, layout, passed, len(changes) + 1))
        if why and target.claim.status != "unconfirmed":
            remarks.append(f"{place} would go up as unconfirmed: {why}.")
    dream = replace(
        dream, status="completed", changes=tuple(changes), refused=tuple(refused), remarks=tuple(remarks)
    )
    dream = replace(dream, output=str(write_output(database, shared, dream, notes)))
    save_dream(database, dream)
    return dream


def _proposal(project: Record, target: Target, accepted: Iterable[Change], summary: str) -> Proposal:
    claim, text = target.claim, squeeze(target.claim.text)
    if claim.status in ("disputed", "retired"):
        raise BadInput(f"it is {claim.status}")
    if claim.shape in ("code", "row"):
        raise BadInput("a line of code or of a table does not stand alone; say it in a sentence first")
    cited = [
        Evidence(session, each.line, each.quote)
        for each in claim.evidence
        for session in project.named(each.session)[:1]
    ]
    # The dream that wrote the claim had more evidence than the note has room for.
    origin = next((each for each in accepted if squeeze(each.proposal.text) == text), None)
    evidence = origin.evidence if origin and origin.evidence else cited
    return Proposal(
        "add",
        summary,
        text=text,
        title=claim.heading if claim.shape == "entry" else "",
        kind=claim.kind or "fact",
        status=claim.status or "confirmed",
        condition=claim.condition,
        counterexample=claim.counterexample,
        trigger=origin.proposal.trigger if origin else None,
        evidence=tuple(
            each for each, found in look_up(project, evidence).items() if isinstance(found, CheckedEvidence)
        ),
    )


def _shown(proposal: Proposal) -> Proposal:
    evidence = tuple(
        replace(each, quote=squeeze(each.quote)[:_QUOTE_LENGTH].rstrip())
        for each in proposal.evidence[:_QUOTES]
    )
    proposal = replace(proposal, evidence=evidence)
    return replace(proposal, trigger=_trigger(proposal))


def _trigger(proposal: Proposal) -> Trigger | None:
    """It was cut from transcripts too, so only what the reviewer can read goes up."""
    if (trigger := proposal.trigger) is None:
        return None
    shown = [*code_spans(proposal.text), *(each.quote for each in proposal.evidence)]
    errors = tuple(error for error in trigger.errors if any(error in signature(each) for each in shown))
    words = "\n".join([proposal.text, *shown])
    is_readable = all(feature.partition(":")[2] in words for feature in trigger.features)
    features = trigger.features if is_readable else ()
    return trigger._replace(features=features, errors=errors) if features or errors else None


def _change(record: Record, layout: Layout, passed: Passed, number: int) -> Change:
    proposal, edits = _shown(passed.proposal), edits_of(record, layout, passed)
    path = edits[0].path
    return Change(
        number=number,
        action="add",
        path=path,
        line=len(record.notes[path].lines) + 1 if path in record.notes else 1,
        summary=f"{proposal.summary}: {clip(proposal.text, 80)}",
        before="",
        after="".join(edit.text for edit in edits if edit.path == path),
        status=proposal.status,
        sessions=len(passed.support),
        evidence=proposal.evidence,
        edits=edits,
        proposal=replace(proposal, evidence=()),
        key=key_of(proposal),
        support=(),
    )
