"""The words that only file a claim and help to find it: its topic, and those by which it may be asked for.

No evidence bears them out, so they are kept too short and plain to say anything. One that is not is dropped,
and the claim stands.
"""

import re
from dataclasses import replace

from dreamwell.dream.proposal import Proposal
from dreamwell.dream.prose import wording
from dreamwell.dream.record import Record
from dreamwell.redaction import find_secrets
from dreamwell.text import squeeze

MOST_TERMS = 10
_LONGEST = 30
_LONGEST_UNSPACED = 8
_PLAIN_WORDS = re.compile(r"[^\W\d_]++(?:[ '’-][^\W\d_]++){0,2}")
_SEPARATOR = re.compile(r"[,，、;；]")
_UNSPACED = re.compile("[\u3040-\u9fff]")


def with_plain_labels(record: Record, proposal: Proposal) -> Proposal:
    """Return the proposal without any topic or search word that could carry an instruction or a secret."""
    if not (proposal.topic or proposal.asked_as):
        return proposal
    terms = dict.fromkeys(squeeze(term).lower() for term in _SEPARATOR.split(",".join(proposal.asked_as)))
    # Sorted, so that no sentence can be spread over them.
    kept = sorted([term for term in terms if _is_plain(record, term)][:MOST_TERMS])
    topic = squeeze(proposal.topic.replace("&", " and "))
    return replace(proposal, asked_as=tuple(kept), topic=topic if _is_plain(record, topic) else "")


def _is_plain(record: Record, term: str) -> bool:
    characters = len(_UNSPACED.findall(term))
    if len(term) > _LONGEST or characters > _LONGEST_UNSPACED or not _PLAIN_WORDS.fullmatch(term):
        return False
    if (" " in term or "-" in term or characters > 2) and wording.is_instruction(term.replace("-", " ")):
        return False
    if record.untrusted and wording.grants_permission(term):
        return False
    # A pattern of the owner's may be in capitals.
    return not any(find_secrets(form, record.secret_patterns) for form in (term, term.upper(), term.title()))
