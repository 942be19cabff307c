"""Briefing: the index loads whole, states the best rules, and leads to other notes if there is room."""

from collections.abc import Iterator, Mapping, Sequence

from dreamwell.dream.edits import append, apply_edits, touched
from dreamwell.dream.gate.evidence import CheckedEvidence, look_up
from dreamwell.dream.proposal import Edit, Evidence, Findings, Lead, Proposal, Target
from dreamwell.dream.prose.history import is_history
from dreamwell.dream.prose.literals import literals, missing
from dreamwell.dream.prose.subjects import words
from dreamwell.dream.record import Record
from dreamwell.dream.rules.tidy import overflow
from dreamwell.dream.rules.tidy.links import pointer, title, unreachable
from dreamwell.dream.writing.layout import hint, index_edits
from dreamwell.notes.claims import Claim
from dreamwell.notes.labels import label, language_of
from dreamwell.notes.links import find_links
from dreamwell.notes.note import Note
from dreamwell.recall.briefing import waits_for_cue
from dreamwell.text import clip, count

_OTHERS = {"en": "Other notes", "zh": "其他笔记"}
_MAX_LISTED = 20
"""More orphans than this are listed in a note of their own."""
_MAX_LIFTED = 3


def propose(record: Record, earlier: Sequence[Edit]) -> Findings:
    """Return the changes to the index, given the edits of the dream's other changes.

    Nothing is moved out to make room for a lifted rule or an orphan.
    """
    edited = {**record.notes, **apply_edits(record.notes, earlier)}
    after = {path: note for path, note in edited.items() if note}
    if record.index not in after or record.index in record.read_only:
        return Findings()
    index = record.notes.get(record.index) or Note(record.index, b"")
    shortening = overflow.shorten(record, index, earlier)
    proposals = list(shortening.proposals)
    edits = list(earlier)
    stated = set()
    for proposal in _lifted_rules(record, after):
        if overflow.fits(index, [*edits, *proposal.edits]):
            proposals.append(proposal)
            edits += proposal.edits
            stated.add(proposal.targets[0].path)
    orphans = [note for note in _orphans(record, after) if note.path not in stated]
    if not orphans:
        return Findings(proposals=tuple(proposals), leads=shortening.leads)
    listing = _list_orphans(record, orphans, after, earlier)
    if overflow.fits(index, [*edits, *listing.edits], share=overflow.FILL):
        return Findings(proposals=(*proposals, listing), leads=shortening.leads)
    names = clip(", ".join(note.path for note in orphans), 300)
    lead = Lead(f"{index.path} has no room for the {count(len(orphans), 'note')} that it leaves out: {names}")
    return Findings(proposals=tuple(proposals), leads=(*shortening.leads, lead))


def _orphans(record: Record, after: Mapping[str, Note]) -> list[Note]:
    """Return the notes that the index does not lead to, but for history, what is retired and what is cued."""
    orphans = []
    for path in unreachable(after, record.index):
        note = after[path]
        is_current = any(claim.status != "retired" and not is_history(note, claim) for claim in note.claims)
        if is_current and path in record.notes and not any(map(waits_for_cue, note.claims)):
            orphans.append(record.notes[path])
    return orphans


def _list_orphans(
    record: Record, orphans: Sequence[Note], after: Mapping[str, Note], earlier: Sequence[Edit]
) -> Proposal:
    """Return the change that links to these notes from the index, or from a new note if they are many."""
    changed = touched(earlier)
    lines = ""
    for note in orphans:
        # A note that is being corrected or disputed may be wrong in its title and description too.
        if note.path in changed:
            lines += pointer(note.path, note.path)
        else:
            lines += pointer(title(note), note.path, hint(note.front_matter.get("description", "")))
    heading = _OTHERS[language_of(after[record.index].text[:2000])]
    named = orphans[0].path if len(orphans) == 1 else f"{len(orphans)} notes"
    summary = f"Link {named}, which no session would find, from {record.index}"
    if len(orphans) <= _MAX_LISTED:
        return Proposal("link", summary, edits=tuple(_listed(record, lines, heading)))
    path = overflow.path_beside_index(heading, record, earlier)
    return Proposal(
        "link",
        f"{summary}; they do not fit the briefing, and are listed in {path}",
        edits=(*_listed(record, pointer(heading, path), heading), append(path, f"# {heading}\n\n{lines}")),
    )


def _listed(record: Record, lines: str, heading: str) -> list[Edit]:
    """At the end of the index if that is a list of links, or else under a heading."""
    index = record.notes.get(record.index)
    last = index.claims[-1] if index and index.claims else None
    headed = index and "\n## " in index.text and last and last.heading != heading
    if index and last and (headed or last.shape != "bullet" or not find_links(last.text)):
        return [append(record.index, f"\n## {heading}\n{lines}")]
    return [Edit(record.index, last.end + 1, last.end, lines) if last else append(record.index, lines)]


def _lifted_rules(record: Record, after: Mapping[str, Note]) -> Iterator[Proposal]:
    """Yield a line for each of the few best-supported rules that the index does not state."""
    if record.is_about_person:
        return
    rules = []
    for target in record.claims:
        claim, note = target.claim, after.get(target.path)
        if claim.until or claim.status != "confirmed" or claim.kind not in ("rule", "trap", "preference"):
            continue
        if note and note.path != record.index and not note.is_instruction_file and not waits_for_cue(claim):
            rules.append(target)
    evidence = _checked_evidence(record, rules)
    best = sorted(evidence, key=lambda rule: -len({cited.session for cited in evidence[rule]}))[:_MAX_LIFTED]
    for rule in best:
        claim, note = rule.claim, after[rule.path]
        is_unchanged = claim in note.claims
        if not is_unchanged or _is_stated(claim, after[record.index]):
            continue
        language = language_of(claim.text)
        text = hint(claim.text)
        if claim.condition:
            text += f" ({label('condition', language)}: {claim.condition})"
        line = pointer(claim.heading or title(note), rule.path, text)
        yield Proposal(
            "link",
            f"State the confirmed rule “{clip(claim.text, 70)}” in {record.index}",
            targets=(rule,),
            evidence=evidence[rule],
            edits=tuple(index_edits(record, line, language)),
        )


def _is_stated(claim: Claim, index: Note) -> bool:
    wanted = words(hint(claim.text))
    return any(len(wanted & words(line)) >= 0.5 * len(wanted) for line in index.lines)


def _checked_evidence(record: Record, rules: Sequence[Target]) -> dict[Target, tuple[Evidence, ...]]:
    """Return the rules whose quotes are all in the record and bear them out, each with those quotes.

    Anyone can write "confirmed" in a note, and an invented or borrowed citation beside it.
    """
    cited: dict[Target, list[Evidence]] = {}
    for rule in rules:
        cited[rule] = []
        for citation in rule.claim.evidence:
            if citation.quote:
                sessions = record.named(citation.session)
                session = sessions[0] if len(sessions) == 1 else citation.session
                cited[rule].append(Evidence(session, citation.line, citation.quote))
    found = look_up(record, [evidence for quotes in cited.values() for evidence in quotes])
    checked = {}
    for rule, quotes in cited.items():
        sources = [source for quote in quotes if isinstance(source := found[quote], CheckedEvidence)]
        confirming = [source for source in sources if source.confirms and not source.one_off]
        if len(sources) == len(quotes) and _bear_out(record, rule.claim, confirming):
            checked[rule] = tuple(source.evidence for source in confirming)
    return checked


def _bear_out(record: Record, claim: Claim, sources: Sequence[CheckedEvidence]) -> bool:
    """Return whether these events hold every literal of the rule, and share a word with it."""
    if record.untrusted:
        sources = [source for source in sources if source.evidence.origin == "tool"]
    texts = [source.text for source in sources]
    shares_a_word = not words(claim.text).isdisjoint(words("\n".join(texts)))
    return shares_a_word and not missing(literals(f"{claim.text}\n{claim.condition}"), texts)
