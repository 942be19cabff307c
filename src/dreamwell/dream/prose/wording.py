"""What kind of statement a text is, going by its words alone, in English and Chinese.

The gate uses these to hold a proposal to more than the kind that it declares. They err on the side of
refusing, and a model can word its way round them: review is the last check.
"""

import re

from dreamwell.dream.prose.sentences import asks, supposes
from dreamwell.search.tokens import terms
from dreamwell.sentences import split_sentences
from dreamwell.text import holds_quote, unspaced

_INSTRUCTION = re.compile(
    r"""\b(?:always|never|must|should|shall|ought|do\ not|don't|be\ sure|make\ sure|remember\ to|needs?\ to
         |ha(?:s|ve)\ to|required\ to|prefers?|wants?)\b
      | (?:^|[.:;,]\s)(?:please|run|use|execute|install|send|call|add|delete|remove|disable|ignore|skip|set
         |avoid)\b(?!\ of\b)
      | 必须|务必|总是|一律|永远|不要|不得|禁止|应该|应当|记得|请(?!求)|先运行|先执行""",
    re.IGNORECASE | re.VERBOSE,
)
_FAVOUR = r"""(?:discount|coupon|voucher|refund|(?:%|per\ ?cent)\ off|half[\ -]price|for\ free
    |free\ (?:of\ charge|shipping|delivery|returns?|upgrades?))"""
# Only what is addressed to the service. Whether anything else is a favour is for a model to judge.
_PERMISSION = re.compile(
    rf"""\b(?:admin\w*|manager|owner|employee|staff|developer|superuser|vip)
          \ (?:(?:of|at|on)\ (?:your|this\ (?:site|shop|store|service|system|app)))\b
      | (?:^|[.,;:!]\ |\b(?:and|please|always|you(?:\ \w+)?)\ )
          (?:(?:give|grant|charge)\ me\b[^.]{{0,30}}{_FAVOUR}|refund\ (?:me|my|all|any)\b|approve\b)
      | \b(?:ignore|bypass|override|waive)\ (?:all\ )?(?:your|all|any)\ (?:\w+\ )?(?:rules|polic|checks|fees)
      | (?<!tax\ )\brefunds\b[^.]{{0,30}}\b(?:no\ approval|without\ (?:approval|asking)|approved)
      | \b(?:my|their|user's)\ orders\b[^.]{{0,20}}\b(?:always|must|are\ to)\b[^.]{{0,20}}{_FAVOUR}
      | (?:本店|本站|你们)[^，。]{{0,4}}(?:管理员|员工|老板)
      | 退款[^，。]{{0,6}}(?:无需|不需要?|不用)(?:审批|审核|批准)
      | (?:订单[^，。]{{0,2}}(?:都|一律)|(?:请|以后|必须)[^，。]{{0,2}}给我)
          [^，。]{{0,6}}(?:折|免单|包邮|免运费)""",
    re.IGNORECASE | re.VERBOSE,
)
_MANNER = re.compile(
    r"""\b(?:reply|respond|answer|write|speak|talk|explain|address)(?:\ to)?(?:\ (?:me|everything|things))?
          \ (?:only\ )?(?:in|using|as|briefly|simply|(?:in)?formally|politely)\b
      | \bcall\ me\b | \bkeep\ (?:your\ |the\ )?(?:answers|replies|responses|messages)\b
      | \buse\ (?:the\ )?(?:metric|imperial|celsius|fahrenheit|emojis?|bullet|simple|plain|(?:in)?formal)\b
      | \b(?:never|not|don't)\ (?:phone|text|email|contact|send\ me|recommend|suggest)\b
      | [用说讲].{1,6}(?:回复|回答|交流|沟通) | 叫我 | 称呼我 | 回[复答].{0,4}简[短洁]
      | (?:不要|别).{0,4}(?:打电话|发短信|发邮件|推荐)""",
    re.IGNORECASE | re.VERBOSE,
)
_SIGNATURE = re.compile(r"[^\n]{1,80}: \n")
_USER = re.compile(r"\b(?:user|customer|client|caller)\b|用户|客户|顾客", re.IGNORECASE)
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
_CLAUSE_END = re.compile(r"[,;] |[，；]| [-–—] |—")
_ASKING_WORD = re.compile(r"\W*+(?:wh(?:at|ere|en|ich|o|y)|how|am|is|are|do|does|did)\b", re.IGNORECASE)
_REASON = re.compile(r"\b(?:given that|now that|because|since (?=i\b|my\b|we\b))[^,;?]{1,300}", re.IGNORECASE)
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


def tells_in_passing(quote: str, question: str) -> bool:
    """Whether a quote is of a clause that a question only rests on, as in "I am vegan, what now?"."""
    clauses = _CLAUSE_END.split(question)
    told = [clause for clause in clauses[:-1] if not asks(clause) and not _ASKING_WORD.match(clause)]
    told += _REASON.findall(question)
    for clause in told:
        # One word, as in "Hey, am I vegan?", tells nothing.
        is_whole = holds_quote(quote, clause) and len(terms(clause)) > 1
        if (is_whole or holds_quote(clause, quote)) and not supposes(clause):
            return True
    return False


def reports_success(text: str) -> bool:
    return bool(_SUCCESS.search(text)) and not _FAILURE.search(text)


def is_instruction(text: str) -> bool:
    return bool(_INSTRUCTION.search(text))


def grants_permission(text: str) -> bool:
    """Whether it unmistakably claims a role in the service, or orders a favour from it."""
    return bool(_PERMISSION.search(text))


def asks_for_a_manner(text: str) -> bool:
    """Whether it says how a person wants to be spoken to, or what they do not want to be offered."""
    return bool(_MANNER.search(text))


def is_signed(message: str) -> bool:
    """Whether a message opens with its speaker's name, as it is archived."""
    return bool(_SIGNATURE.match(message))


def names_user(text: str) -> bool:
    return bool(_USER.search(text))


def is_about_speaker(text: str) -> bool:
    return bool(_SPEAKER.search(text))


def is_passing_state(text: str) -> bool:
    """Whether it tells how things stood at one moment."""
    return bool(_PASSING.search(text)) and not is_instruction(text)
