"""Audit: hold every claim against the record.

The checks each rule on the claims that they understand, and most claims get no ruling at all. This
turns rulings into proposals: the latest evidence decides, and one subject is left one current claim.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from dreamwell.dream.checks import commands, planted, replacements, stances, values, versions
from dreamwell.dream.checks.ruling import Ruling, typed
from dreamwell.dream.evidence import cited_time
from dreamwell.dream.proposal import Evidence, Findings, Lead, Proposal, Target, Verdict
from dreamwell.dream.prose.literals import literals, missing
from dreamwell.dream.prose.places import holds_elsewhere
from dreamwell.dream.prose.sentences import find_whole, sentences
from dreamwell.dream.prose.subjects import assertions, scope_of, words
from dreamwell.dream.record import Record
from dreamwell.notes.labels import language_of
from dreamwell.notes.links import find_links, resolve
from dreamwell.text import clip, squeeze

_AGAINST = ("corrected", "ended", "disputed")
_REMARK = re.compile(r"\W{0,2}(?:Exception|Correction|Disputed|例外|更正|有争议)\W{0,2}(?: \(|（|:)")
_QUOTES = 20


def propose(record: Record) -> Findings:
    found = rulings(record, record.claims)
    against = {target: own for target, each in found.items() if (own := _against(each))}
    verdicts = [
        Verdict(target.path, target.claim.start, "contradicted", _evidence(own))
        for target, own in against.items()
    ]
    proposals = _joined(_revisions(record, against, found))
    leads: dict[str, Lead] = {}
    for target, each in found.items():
        if target in against:
            continue
        doubts = [ruling for ruling in each if ruling.finding == "doubted"]
        for ruling in doubts[:1]:
            leads.setdefault(
                ruling.why, Lead(f"{_place(target)} may be out of date: {ruling.why}", _evidence(doubts))
            )
        if not doubts:
            verdicts.append(Verdict(target.path, target.claim.start, "supported", _evidence(each)))
            proposals += _confirmation(record, target, each)
    return Findings(tuple(proposals), tuple(leads.values()), tuple(verdicts))


def rulings(record: Record, targets: Sequence[Target]) -> dict[Target, list[Ruling]]:
    """What the checks make of each of these claims that they can say anything about."""
    targets = [
        each for each in targets if each.claim.status != "retired" and not _REMARK.match(each.claim.text)
    ]
    said = list(typed(record)) if targets else []
    found: dict[Target, list[Ruling]] = defaultdict(list)
    for ruling in (
        *planted.check(record, targets, said),
        *values.check(record, targets, said),
        *replacements.check(targets, said),
        *stances.check(targets, said),
        *commands.check(record, targets),
        *versions.check(record, targets),
    ):
        found[ruling.target].append(ruling)
    return found


def is_contradicted(found: Sequence[Ruling]) -> bool:
    return bool(_against(found))


def _against(found: Sequence[Ruling]) -> list[Ruling]:
    """The contradictions that nothing later answers, the surest first."""
    affirmed = [ruling for ruling in found if ruling.finding == "affirmed"]
    standing = [
        ruling
        for ruling in found
        if ruling.finding in _AGAINST
        and not any(
            each.clause in ruling.clause and each.said[0].when > ruling.said[0].when for each in affirmed
        )
    ]
    return sorted(
        standing, key=lambda ruling: (_AGAINST.index(ruling.finding), [-part for part in ruling.said[0].when])
    )


def _revisions(
    record: Record, against: dict[Target, list[Ruling]], found: dict[Target, list[Ruling]]
) -> Iterator[Proposal]:
    pointers: dict[str, list[Target]] = defaultdict(list)
    for target in record.claims if against else ():
        for link in find_links(target.claim.text) if target.path == record.index else ():
            pointers[resolve(link, target.path, record.notes) or ""].append(target)
    pointing = {target for path, targets in pointers.items() if path for target in targets}
    # The index may repeat a note, so each has its own current claim on a subject.
    current = {
        (ruling.subject, target.path == record.index)
        for target, each in found.items()
        for ruling in each
        if ruling.finding == "affirmed" and target not in against
    }
    done: set[Target] = set()
    # The last of several notes on a subject is the likeliest to be the newest, so it is the one kept.
    for target in sorted(against, key=lambda target: target.path != record.index)[::-1]:
        own = against[target]
        subject = (own[0].subject, target.path == record.index)
        superseded = bool(own[0].subject) and subject in current
        if target in done or not (proposal := _revision(record, target, own, superseded, target in pointing)):
            continue
        repeats = [
            each for each in pointers[target.path] if each not in done and _repeats(each, own[0], against)
        ]
        if proposal.action == "correct":
            repeats += [
                each for each in _addresses(record, own[0]) if each not in done and each not in against
            ]
        done.update(repeats)
        if proposal.action != "retire":
            proposal = replace(proposal, targets=(target, *repeats))
        if proposal.action == "correct":
            current.add(subject)
        yield proposal


def _joined(proposals: Iterator[Proposal]) -> list[Proposal]:
    """One change for all that one statement retires, and for the copies of a claim in one note."""
    joined: dict[object, Proposal] = {}
    for proposal in proposals:
        first = proposal.targets[0]
        key = proposal.evidence if proposal.action == "retire" else (first.path, first.claim.text)
        earlier = joined.get(key)
        joined[key] = replace(earlier, targets=earlier.targets + proposal.targets) if earlier else proposal
    return list(joined.values())


def _revision(
    record: Record, target: Target, own: list[Ruling], superseded: bool, points: bool
) -> Proposal | None:
    ruling, claim, note = own[0], target.claim, record.notes[target.path]
    name, evidence = f"“{clip(claim.text, 70)}”", _evidence(own[:1])
    removable = not (points or claim.generated or note.is_instruction_file) and _says_one_thing(target)
    if removable and (ruling.finding == "ended" or (ruling.finding == "corrected" and superseded)):
        return Proposal(
            "retire", f"Retire {name}: {ruling.why}", (target,), reason="superseded", evidence=evidence
        )
    swaps = [each for each in own if each.finding == "corrected"]
    text = _reworded(claim.text, swaps)
    # A value inside a command or an address would make one that nobody has seen work.
    if swaps and not missing(literals(text), [claim.text, *(each.said[0].text for each in swaps)]):
        if text == claim.text or (claim.generated and squeeze(text) in note.text):
            return None
        summary = f"Correct {name}: it is {ruling.new} now, not {ruling.old}"
        return Proposal(
            "correct",
            summary,
            (target,),
            text,
            kind=claim.kind or "fact",
            status="confirmed",
            evidence=_evidence(swaps),
        )
    # These have no room for a status, so the dispute stands beside them and says what it is about.
    remark = (
        f"“{squeeze(ruling.clause or claim.text)}”"
        if claim.generated or claim.shape in ("code", "row")
        else ""
    )
    if claim.status == "disputed" or (remark and remark in note.text):
        return None
    # Elsewhere the line of evidence says why.
    why = _reason(ruling, note.is_instruction_file) if remark or note.is_instruction_file else ""
    text = f"{remark} — {why}" if remark else why
    return Proposal(
        "dispute", f"Dispute {name}: {ruling.why}", (target,), text, status="disputed", evidence=evidence
    )


def _reason(ruling: Ruling, is_shared: bool) -> str:
    """For the reader of the note. Other people read an instruction file, so nobody is quoted there."""
    source = ruling.said[0].evidence
    quote = squeeze(source.quote).replace("`", "'")
    quote = quote if len(quote) <= 110 else quote[:110].rpartition(" ")[0]
    if quote and source.origin == "tool":
        phrases = "a run gave “{}”", "运行结果是“{}”"
    elif quote and source.origin == "user" and not is_shared:
        phrases = "the user said “{}”", "用户说“{}”"
    elif source.origin == "user":
        phrases = "the user has said otherwise", "用户另有说法"
    else:
        phrases = "the sessions do not bear this out", "与会话记录不符"
    return phrases[language_of(ruling.target.claim.text) == "zh"].format(quote)


def _addresses(record: Record, ruling: Ruling) -> list[Target]:
    """The other claims of a note that send the reader to a local port which has moved."""
    target = ruling.target
    if "port" not in ruling.subject or scope_of(f"{target.claim.heading} {target.claim.text}"):
        return []
    return [
        Target(target.path, claim)
        for claim in record.notes[target.path].claims
        if claim.shape in ("bullet", "paragraph")
        and claim.heading == target.claim.heading
        and any(find_whole(f"{host}:{ruling.old}", claim.text) for host in ("localhost", "127.0.0.1"))
        and not (claim.generated or holds_elsewhere(claim) or find_whole(ruling.new, claim.text))
        and not any(each.value for each in assertions(claim.text))
    ]


def _says_one_thing(target: Target) -> bool:
    """Whether nothing else would go with it."""
    text = target.claim.text
    stated = [each for each in assertions(text, target.claim.heading) if each.value]
    return len(words(text)) <= 12 and len(stated) <= 1 and len(list(sentences(text))) == 1 and ";" not in text


def _reworded(text: str, swaps: list[Ruling]) -> str:
    for swap in swaps:
        clause = swap.clause
        # The value follows its subject, which may hold the same word.
        place, start = None, 0
        while later := find_whole(swap.old, clause[start:]):
            place, start = (start + later.start(), start + later.end()), start + later.end()
        if place:
            text = text.replace(clause, clause[: place[0]] + swap.new + clause[place[1] :], 1)
    return text


def _repeats(pointer: Target, ruling: Ruling, against: dict[Target, list[Ruling]]) -> bool:
    """Whether a line of the index, which links to the claim's note, says the same."""
    if pointer in against:
        return against[pointer][0].said[0] == ruling.said[0] and against[pointer][0].finding == ruling.finding
    text = re.sub(r"\]\([^()]*\)", "]", pointer.claim.text)
    if ruling.finding == "corrected":
        return bool(find_whole(ruling.old, text)) and not find_whole(ruling.new, text)
    claimed = words(ruling.clause or ruling.target.claim.text)
    return pointer.claim.status != "disputed" and len(claimed & words(text)) >= 0.6 * len(claimed)


def _confirmation(record: Record, target: Target, found: list[Ruling]) -> Iterator[Proposal]:
    claim = target.claim
    affirmed = [ruling for ruling in found if ruling.finding == "affirmed"]
    if (
        claim.status not in ("unconfirmed", "disputed")
        or claim.generated
        or claim.shape == "code"
        or not affirmed
    ):
        return
    covered = words(" ".join(ruling.clause or claim.text for ruling in affirmed))
    # Somebody had a reason to dispute it, which only something newer can answer.
    since = cited_time(record, claim.evidence) if claim.status == "disputed" else None
    newer = since is None or all(ruling.said[0].when[0] > since for ruling in affirmed)
    if newer and len(covered) >= 0.8 * len(words(claim.text)):
        summary = f"Confirm “{clip(claim.text, 70)}”: {affirmed[0].why}"
        yield Proposal("confirm", summary, (target,), status="confirmed", evidence=_evidence(affirmed))


def _evidence(found: Sequence[Ruling]) -> tuple[Evidence, ...]:
    return tuple(dict.fromkeys(each.evidence for ruling in found for each in ruling.said[:_QUOTES]))


def _place(target: Target) -> str:
    return f"“{clip(target.claim.text, 70)}” ({target.path}:{target.claim.start})"
