"""Questions about what was decided, which notes and people answer, and a tool's output seldom does."""

import re

from dreamwell.search.tokens import terms

VOICES = {("notes",): 1.6, ("user",): 1.3, ("assistant",): 0.55, ("tool", "content", "recalled"): 0.25}
"""How much an entry with one of these tags counts towards such a question."""

DECIDING_TERMS = (*terms("decide decision agree choose chose chosen settle conclude"), "决定", "商定", "约定")
"""Among the entries on the subject, one with such a term ranks higher."""

_DECIDE = r"decided?|agreed?|choose|chosen?|settled?|concluded?"
_QUESTION = re.compile(r"^\W*(?:what|which|why|how|when|where|who|did|have)\b|[?？]\s*$|什么|怎么|吗", re.I)
_WE_DECIDED = re.compile(rf"\b(?:we|i|was|were|been) (?:\w+ly |ever )?(?:{_DECIDE}|say|said)\b", re.I)
_DECISION = re.compile(r"\bdecisions? (?:about|on|regarding)\b", re.I)
_CHINESE_WE = re.compile("我们|咱们")
_CHINESE_DECIDE = re.compile("决定|商定|约定|说好")
_CHINESE_FRAME = re.compile("关于|当时|之前|最后|做了|是?怎么|什么|[的了吗]{1,3}(?=[?？]?$)")


def subject_of_decision(query: str) -> str:
    """Return the query without its words for deciding, or "" if it does not ask what was decided.

    Those words are rarer than most subjects, and would find any text in which something is decided.
    """
    query = " ".join(query.split())
    is_question = _QUESTION.search(query)
    subject = ""
    if _DECISION.search(query):
        subject = _DECISION.sub(" ", query)
    elif is_question and _WE_DECIDED.search(query):
        subject = _WE_DECIDED.sub(" ", query)
    elif is_question and _CHINESE_WE.search(query) and _CHINESE_DECIDE.search(query):
        subject = query
        for frame in (_CHINESE_FRAME, _CHINESE_WE, _CHINESE_DECIDE):
            subject = frame.sub(" ", subject)
    return subject if terms(subject) else ""
