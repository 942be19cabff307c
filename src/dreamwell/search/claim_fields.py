"""What a store's index keeps of each claim, and the terms that it is found by.

A search reads `text`, which has the claim's lines as they are written. A context reads `about`, which has
no labels, so that "my relationship status" does not find every claim that has a status.
"""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import PurePosixPath

from dreamwell.documents.text import redact_in_place
from dreamwell.notes.claims import Claim, parse_claims
from dreamwell.notes.index import find_index
from dreamwell.notes.lead_ins import LeadIn, lead_ins
from dreamwell.notes.links import find_links, is_local, linked_path
from dreamwell.notes.note import Note
from dreamwell.notes.profile import is_profile
from dreamwell.redaction import redact
from dreamwell.search.fields import Entry, IndexedItem
from dreamwell.search.hits import Fact, passages
from dreamwell.search.matching import with_flags
from dreamwell.search.tokens import Vocabulary
from dreamwell.text import clip

_HEADING = 60


def claim_entries(note: Note, patterns: Sequence[str], vocabulary: Vocabulary) -> Iterator[Entry]:
    """Yield each piece of each of a note's claims, with the fields that it is found by."""
    redacted = redact_in_place(note.text, patterns)
    lines = redacted.replace("\r\n", "\n").split("\n")
    claims = note.claims if redacted == note.text else parse_claims(redacted)
    # A note of headings alone is still found.
    whole = Claim(start=1, end=len(lines), text="", text_start=1, text_end=len(lines), shape="paragraph")
    name = redact(note.path.rpartition(".")[0], patterns)
    summary = " ".join(note.front_matter.get(key, "") for key in ("name", "title", "description"))
    summary = redact(summary, patterns)
    leading = lead_ins(claims, lines)
    for claim in claims or [whole]:
        above = leading.get(claim.start, ())
        under = " ".join(clip(lead_in.text, _HEADING) for lead_in in above)
        status = claim.status or "unconfirmed"
        own_lines = lines[claim.start - 1 : claim.end]
        missing_heading = "" if claim.heading in "\n".join(own_lines) else claim.heading
        subject = f"{name}\n{missing_heading}\n{summary}"
        about = f"{name}\n{summary}\n{under}\n{_other_words(claim)}"
        summary = ""
        pieces = [piece for _, piece in passages(_without_asked_as(claim, own_lines))]
        wordings = [piece for _, piece in passages(claim.text)]
        for piece, words in zip_longest(pieces, wordings, fillvalue=""):
            fields = {
                "text": vocabulary.terms_of(with_flags(f"{piece}\n{subject}\n{claim.asked_as}")),
                "tag": ["notes", status],
                "line": claim.start,
            }
            if words:
                fields["about"] = " ".join([vocabulary.terms_of(f"{words}\n{about}"), *_date_terms(claim)])
                fields["tag"] = ["notes", status, *_standing(note.path, claim)]
            fact = _fact(note.path, claim, f"…{words}…" if words and len(wordings) > 1 else words, above)
            yield IndexedItem(note.path, claim.start, piece or words, status, fact=fact), fields


def _heading(path: str, claim: Claim) -> str:
    """Return the heading that a claim stands under. A title that only names the note says nothing more."""
    if claim.shape == "entry" or claim.heading.casefold() == PurePosixPath(path).stem.casefold():
        return ""
    return clip(claim.heading, _HEADING)


def _without_asked_as(claim: Claim, own_lines: Sequence[str]) -> str:
    """Return a claim's lines without the words by which it may be asked for. They are never shown."""
    opening = {line: name for name, line in claim.fields} | {claim.text_start: ""}
    kept, field = [], ""
    for number, line in enumerate(own_lines, claim.start):
        field = opening.get(number, field)
        if field != "asked":
            kept.append(line)
    return "\n".join(kept)


def _other_words(claim: Claim) -> str:
    quotes = [citation.quote for citation in claim.evidence]
    return "\n".join([claim.heading, claim.asked_as, claim.condition, claim.counterexample, *quotes])


def _date_terms(claim: Claim) -> set[str]:
    """Return the years, months and days in which a claim begins or ends, as in `@2026` and `@2026-01`."""
    dates = filter(None, [claim.since, claim.until])
    return {f"@{date[:length]}" for date in dates for length in (4, 7, 10)}


def _standing(path: str, claim: Claim) -> list[str]:
    """Return the tag of a claim that matters whatever is asked, if it is one."""
    if is_profile(path):
        return ["profile"]
    # A dream gives those words to a person's every taste, and puts the few standing ones in the profile.
    is_taste = bool(claim.asked_as)
    return ["wish"] if claim.kind == "preference" and claim.status != "disputed" and not is_taste else []


def _fact(path: str, claim: Claim, words: str, above: tuple[LeadIn, ...]) -> Fact:
    links = filter(is_local, find_links(words)) if find_index([path]) else ()
    return Fact(
        words=words,
        under=_heading(path, claim),
        condition=claim.condition,
        counterexample=claim.counterexample,
        since=claim.since,
        until=claim.until,
        evidence=claim.evidence,
        is_labelled=bool(claim.kind or claim.status),
        links=tuple(f"{linked_path(link, path).removesuffix('.md')}.md" for link in links),
        lead_ins=above,
        has_status=bool(claim.status),
    )
