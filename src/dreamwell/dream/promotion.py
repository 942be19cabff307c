"""Moving a lesson up to the shared store: a dream over that store, whose changes wait for review.

Of the project's sessions the dream keeps only the short quotes that the new note shows.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from dreamwell.database.connection import Database
from dreamwell.dream.changes import key_of, make_change
from dreamwell.dream.gate.evidence import CheckedEvidence, look_up
from dreamwell.dream.inputs import open_record
from dreamwell.dream.journal import decided_changes, save_dream
from dreamwell.dream.output import write_output
from dreamwell.dream.proposal import Evidence, Proposal, ProposedCue, Target
from dreamwell.dream.record import Record
from dreamwell.dream.remember import claims_named, earned_status, edits_of, find_same_claim, read_record
from dreamwell.dream.report import Change, Dream, Options, Refused
from dreamwell.dream.run import begin
from dreamwell.dream.sources import Sources
from dreamwell.dream.writing.layout import Layout
from dreamwell.errors import BadInput
from dreamwell.markdown import code_spans
from dreamwell.notes.catalog import Store
from dreamwell.recall.layers import open_shared
from dreamwell.redaction import redact
from dreamwell.text import clip, squeeze
from dreamwell.triggers import Trigger, signature

_QUOTES = 2
_QUOTE_LENGTH = 120


def promote(database: Database, store: Store, names: Sequence[str]) -> Dream:
    """Return a stored dream that would add the named claims to the shared store.

    A claim stays confirmed only if its evidence passes the gate again. The project keeps its copy.
    """
    if not names:
        raise BadInput("name a claim to promote: an id such as R-007, PATH:LINE, or a note")
    project = read_record(database, store)
    targets = []
    for name in names:
        targets += claims_named(project, name)
    shared = open_shared(database, store)
    dream, notes = begin(database, Sources(shared, sessions=frozenset()), Options())
    # The project's sessions lend their short ids to the citations, and are no input of the dream.
    record = open_record(database, shared, dream, notes)
    record = replace(record, sessions=project.sessions, belongs_to="project")
    accepted = [decided.change for decided in decided_changes(database, store.id, "accepted")]
    layout = Layout(record)
    changes: list[Change] = []
    refused, remarks = [], []
    for target in dict.fromkeys(targets):
        place = target.claim.id or f"{target.path}:{target.claim.start}"
        place = redact(place, record.secret_patterns)
        summary = redact(f"Promote {place} from {store.name}", record.secret_patterns)
        try:
            proposal = _proposal(project, target, accepted, summary)
            if find_same_claim(record, proposal) or key_of(proposal) in {change.key for change in changes}:
                raise BadInput("the shared store has it already")
            passed, why = earned_status(project, proposal)
        except BadInput as error:
            refused.append(Refused(summary, str(error)))
            continue
        edits = edits_of(record, layout, passed)
        shown = replace(passed, proposal=_for_review(passed.proposal))
        # The shared store is not told which of the project's sessions are behind it.
        changes.append(replace(make_change(record, shown, edits, number=len(changes) + 1), support=()))
        if why and target.claim.status != "unconfirmed":
            remarks.append(f"{place} would go up as unconfirmed: {why}.")
    dream = replace(
        dream, status="completed", changes=tuple(changes), refused=tuple(refused), remarks=tuple(remarks)
    )
    dream = replace(dream, output=str(write_output(database, shared, dream, notes)))
    save_dream(database, dream)
    return dream


def _proposal(project: Record, target: Target, accepted: Iterable[Change], summary: str) -> Proposal:
    """Return the claim as a new note. Raises `BadInput` for one that cannot be promoted."""
    claim, text = target.claim, squeeze(target.claim.text)
    if claim.status in ("disputed", "retired"):
        raise BadInput(f"it is {claim.status}")
    if claim.shape in ("code", "row"):
        raise BadInput("a line of code or of a table does not stand alone; say it in a sentence first")
    # The dream that wrote the claim had more evidence than the note has room for.
    origin = next((change for change in accepted if squeeze(change.proposal.text) == text), None)
    evidence = origin.evidence if origin and origin.evidence else _cited(project, target)
    found = look_up(project, evidence)
    return Proposal(
        "add",
        summary,
        text=text,
        title=claim.heading if claim.shape == "entry" else "",
        kind=claim.kind or "fact",
        status=claim.status or "confirmed",
        condition=claim.condition,
        counterexample=claim.counterexample,
        since=claim.since,
        until=claim.until,
        trigger=origin.proposal.trigger if origin else None,
        cues=tuple(map(ProposedCue, claim.cues)),
        evidence=tuple(cited for cited, source in found.items() if isinstance(source, CheckedEvidence)),
    )


def _cited(project: Record, target: Target) -> list[Evidence]:
    """Return the claim's own citations of the sessions that the project has."""
    evidence = []
    for citation in target.claim.evidence:
        if sessions := project.named(citation.session):
            evidence.append(Evidence(sessions[0], citation.line, project.quote_of(sessions[0], citation)))
    return evidence


def _for_review(proposal: Proposal) -> Proposal:
    """Return the proposal with no more of the project's sessions than the new note shows."""
    evidence = tuple(
        replace(cited, quote=squeeze(cited.quote)[:_QUOTE_LENGTH].rstrip())
        for cited in proposal.evidence[:_QUOTES]
    )
    proposal = replace(proposal, summary=f"{proposal.summary}: {clip(proposal.text, 80)}", evidence=evidence)
    return replace(proposal, trigger=_readable_trigger(proposal))


def _readable_trigger(proposal: Proposal) -> Trigger | None:
    """Return the part of the trigger that a reviewer can read in the note. It too was cut from sessions."""
    trigger = proposal.trigger
    if trigger is None:
        return None
    shown = [*code_spans(proposal.text), *(cited.quote for cited in proposal.evidence)]
    signatures = "\n".join(map(signature, shown))
    errors = tuple(error for error in trigger.errors if error in signatures)
    words = "\n".join([proposal.text, *shown])
    is_readable = all(feature.partition(":")[2] in words for feature in trigger.features)
    features = trigger.features if is_readable else ()
    return trigger._replace(features=features, errors=errors) if features or errors else None
