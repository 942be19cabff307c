"""Whether a claim is bound to a place: a platform, a machine or a condition."""

from dreamwell.dream.prose.sentences import pattern, sentences
from dreamwell.dream.prose.subjects import scope_of
from dreamwell.markdown import code_spans, mask
from dreamwell.notes.claims import Claim

_SOMEWHERE = pattern(
    r"""\W*(?:(?:only\ )?(?:on|in|inside|within|from)\ (?!(?:th(?:is|e)|our)\ (?:repo|project)|general|order
            |case|short|now\b|every|each)|在(?!本项目|这个项目))"""
)


def holds_elsewhere(claim: Claim) -> bool:
    """Whether it is bound to a platform, a machine or a condition, where a session need not have been."""
    if claim.condition or _SOMEWHERE.match(claim.heading):
        return True
    if claim.shape == "code":
        prose, commands = "", claim.text
    else:
        prose, commands = mask(claim.text), " ".join(code_spans(claim.text))
    # "Docker" above `docker compose up` is a topic.
    if scope_of(f"{claim.heading}\n{prose}") - scope_of(commands):
        return True
    return any(_SOMEWHERE.match(sentence) for sentence in sentences(prose))
