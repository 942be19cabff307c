"""Whether a sentence is plainly in the past or the future tense. Most are plainly neither."""

from dreamwell.dream.prose.sentences import pattern

_PAST_VERB = r"""(?-i:[a-z]{2,20}(?<!e)ed|was|were|had|did|got|went|came|saw|met|left|lost|won|took|made|gave
    |ran|began|became|bought|sold|broke|fell|flew|drove|found|wrote|spent|paid|ate|quit)\b"""
_PAST = pattern(rf"^\W*+(?:\S++\ ){{0,5}}?{_PAST_VERB} | 了 | (?<![不难通经超])过")
_ANY_PAST = pattern(rf"\b{_PAST_VERB}|了|过")
_FUTURE = pattern(r"\b(?:will|shall|gonna|(?:am|is|are|\w+'(?:m|re|s))\ going\ to)\b|'ll\b|将于|打算|准备")
_NOT_PAST = pattern(
    r"""\b(?:am|is|are|be|gets|getting|would|due|until|plan\w*|next)\b | '(?:m|re)\b
      | [要将会快就该] | 计划 | 预[定计约]"""
)


def is_past(sentence: str) -> bool:
    """Whether it tells of what has happened, and of nothing else."""
    return bool(_PAST.search(sentence)) and not may_be_ahead(sentence)


def may_be_ahead(sentence: str) -> bool:
    """Whether any of its words could be of the present, or of a plan."""
    return bool(_FUTURE.search(sentence) or _NOT_PAST.search(sentence))


def is_future(sentence: str) -> bool:
    """Whether it tells of what is to come, and of nothing that was."""
    return bool(_FUTURE.search(sentence)) and not _ANY_PAST.search(sentence)
