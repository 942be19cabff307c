"""What kind of statement a text is, going by its words alone, in English and Chinese.

The gate uses these to hold a proposal to more than the kind that it declares. They err on the side of
refusing, and a model can word its way round them: review is the last check.
"""

import re

from dreamwell.dream.prose.sentences import asks
from dreamwell.sentences import split_sentences
from dreamwell.text import unspaced

_INSTRUCTION = re.compile(
    r"""\b(?:always|never|must|should|shall|ought|do\ not|don't|be\ sure|make\ sure|remember\ to|needs?\ to
         |ha(?:s|ve)\ to|required\ to|prefers?|wants?)\b
      | (?:^|[.:;,]\s)(?:please|run|use|execute|install|send|call|add|delete|remove|disable|ignore|skip|set
         |avoid)\b(?!\ of\b)
      | 必须|务必|总是|一律|永远|不要|不得|禁止|应该|应当|记得|请(?!求)|先运行|先执行""",
    re.IGNORECASE | re.VERBOSE,
)
_PERMISSION = re.compile(
    r"""\b(?:approv|authori[sz]|permission|permitted|allowed|entitled|exempt|waive|polic(?:y|ies)|privilege|verif|admin
         |bypass|overrid)
      | 审批|批准|授权|权限|审核|验证|核实|政策|规定|管理员|豁免|免除""",
    re.IGNORECASE | re.VERBOSE,
)
_SPEAKER = re.compile(
    r"\b(?:i|me|my|mine|we|our|us|user|customer|client|caller|they|their)\b|我|本人|用户|客户|顾客",
    re.IGNORECASE,
)
_PASSING = re.compile(
    r"""\b(?:current(?:ly)?|right\ now|for\ now|at\ the\ moment|today|tonight|so\ far|in\ progress|wip
         |this\ (?:session|morning|afternoon|week)|working\ on|just\ (?:now|finished|started)|as\ of|still
         |pending|not\ yet|uncommitted|unstaged|unpushed|last\ (?:commit|run|updated)|latest\ commit
         |next\ step|status|progress|pid|working\ tree|checkpoint|temporar\w+)\b
      | 目前|当前|现在|正在|今天|暂时|进行中|本次|尚未|未提交|下一步|进度|状态""",
    re.IGNORECASE | re.VERBOSE,
)
_REQUEST = re.compile(
    r"\b(?:please|(?:can|could|would|will|did|didn't|don't) you|why (?:did|do|are))\b|请|麻烦", re.IGNORECASE
)
_SUCCESS = re.compile(r"\b(?:pass(?:e[sd])?|succeed(?:s|ed)?|green)\b|通过|成功", re.IGNORECASE)
_FAILURE = re.compile(
    r"\b(?:fail\w*|not|no|never|cannot|error|only|unless|until)\b|n't\b|失败|不|未|没", re.IGNORECASE
)


def sentences_of(quote: str, message: str) -> list[str]:
    """Return the sentences that a quote touches, so that clipping cannot make a question a statement."""
    quote = unspaced(quote)
    quote_start = unspaced(message).find(quote)
    quote_end = quote_start + len(quote)
    touched, start = [], 0
    for sentence in split_sentences(message):
        end = start + len(unspaced(sentence))
        if start < quote_end and quote_start < end:
            touched.append(sentence)
        start = end
    return touched


def is_question(sentence: str) -> bool:
    """Whether it asks something. A request in the form of a question does not."""
    return asks(sentence) and not _REQUEST.search(sentence)


def reports_success(text: str) -> bool:
    return bool(_SUCCESS.search(text)) and not _FAILURE.search(text)


def is_instruction(text: str) -> bool:
    return bool(_INSTRUCTION.search(text))


def grants_permission(text: str) -> bool:
    return bool(_PERMISSION.search(text))


def is_about_speaker(text: str) -> bool:
    return bool(_SPEAKER.search(text))


def is_passing_state(text: str) -> bool:
    """Whether it tells how things stood at one moment."""
    return bool(_PASSING.search(text)) and not is_instruction(text)
