"""Which note a fact about a person goes in: the profile, or one note for each topic."""

from dreamwell.dream.proposal import Proposal
from dreamwell.dream.record import Record
from dreamwell.notes.index import PROFILE
from dreamwell.notes.labels import Language
from dreamwell.notes.paths import free_path, slug

PROFILE_ROOM = 1_200
"""The characters of current facts that the profile may hold, since every reply pays for them."""
_PROFILE_TITLE = {"en": "Profile", "zh": "概况"}
_DEFAULT_TOPICS = {
    "fact": {"en": "Facts", "zh": "事实"},
    "preference": {"en": "Preferences", "zh": "偏好"},
}


class PersonNotes:
    """Gives out places, and remembers them, so that the changes of one dream agree on each new note."""

    def __init__(self, record: Record) -> None:
        self._record = record
        self._headings: dict[str, str] = {}
        self._in_profile = 0

    def place(self, proposal: Proposal, language: Language) -> tuple[str, str]:
        """Return the path of a fact's note, and the heading that the note gets if it is new."""
        if self._fits_profile(proposal):
            self._in_profile += len(proposal.text)
            return PROFILE, self._headings.setdefault(PROFILE, _PROFILE_TITLE[language])
        topic = proposal.topic or _DEFAULT_TOPICS[proposal.kind][language]
        path = free_path(f"topics/{slug(topic)}", {path.casefold() for path in self._record.read_only})
        path = next((known for known in self._record.notes if known.casefold() == path), path)
        return path, self._headings.setdefault(path, topic[0].upper() + topic[1:])

    def _fits_profile(self, proposal: Proposal) -> bool:
        """Only what is confirmed and has no end does, while there is room."""
        record = self._record
        if not proposal.is_standing or proposal.status != "confirmed" or proposal.until:
            return False
        if PROFILE in record.read_only or any(path != PROFILE == path.casefold() for path in record.notes):
            return False
        staying = [target for target in record.claims if target.path == PROFILE and target.claim.evidence]
        used = sum(len(target.claim.text) for target in staying if target not in proposal.targets)
        return used + self._in_profile + len(proposal.text) <= PROFILE_ROOM
