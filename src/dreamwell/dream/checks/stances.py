"""Claims about what the user likes or has to do, held against what they have said since.

Tastes and tasks end without taking another value: "I used to like it", "that's done".
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from dreamwell.dream.checks.ruling import Finding, Ruling, Said
from dreamwell.dream.proposal import Target
from dreamwell.dream.prose.sentences import asks, cue, pattern, split
from dreamwell.dream.prose.subjects import words
from dreamwell.text import clip

Stance = Literal["likes", "dislikes", "must"]


_FOND = r"(?:like[sd]?|love[sd]?|enjoy\w*|prefers?|into|fan|keen|fond|interested|drawn|favou?rites?)"
_AVERSE = r"(?:dislik\w+|hate[sd]?|can't\ stand|(?:tired|sick)\ of|gone\ off|lost\ interest|moved\ on)"
_WHO = r"""^\W*(?:[\w ]{1,30}[,:]\ )?(?:(?:the\ )?(?:user|customer|client)|I|he|she|they
    |(?-i:[A-Z][a-z]+))?\ ?
    (?:(?:really|also|now|still|currently)\ )*"""
_CLAIMS: dict[Stance, re.Pattern[str]] = {
    "dislikes": pattern(
        rf"""{_WHO}(?:dislikes?|hates?|do(?:es)?(?:\ not|n't)\ (?:like|enjoy)):?\ (.+)
          | ^(?:用户|我)?(?:不喜欢|讨厌)(.+)"""
    ),
    "likes": pattern(
        rf"""{_WHO}(?:likes?|loves?|enjoys?|prefers?|(?:is|am)\ (?:into|interested\ in|a\ fan\ of)):?\ (.+)
          | \bfavou?rite\ [\w ]{{1,30}}?(?:\ is|:)\ (.+) | ^(?:用户|我)?很?(?:喜欢|偏好)(.+)"""
    ),
    "must": pattern(
        r"""^\W*(?:(?:the\ )?(?:user|customer)|I)\ (?:still\ )?(?:needs?|has|have|plans?|wants?)\ to:?\ (.+)
          | ^\[\ \]\ (.+) | ^(?:用户|我)(?:需要|打算)(.+)
          | ^[^:]{0,40}?(?:\b(?:to-?\ ?dos?|tasks?)\b[^:]{0,20}?(?::|\ includes?|\ to\b)|待办[:：])\ ?(.+)
          | ^(?:.{0,20}?\bhas\ )?(.+?)\ (?:is\ )?on\ \S+\ (?:\S+\ )?to-?do\ list"""
    ),
}
_CLAIM_CUE = re.compile(
    r"like|love|enjoy|prefer|into|interest|fan of|favo|hate|s to|^i \w+ to|to.?do|task|\[ \]|[喜讨偏待需打]"
)
_LIST_HEADING = pattern(r"\bto-?\ ?dos?\b|\btasks\b|待办")
_TAIL = pattern(r"\s(?:\(|(?:over|as\ an?|when|because|rather|instead|but)\s|[-–—]\s)|[;,，（]")
_SORT = pattern(r"\b(?:kind|type|sort|style|genre|topic|subject)s?\b|\ in\ \w+$|^\w+\ (?:about|from)\ ")
_QUOTED = re.compile(r"[\"“《]([^\"“”《》]+)[\"”》]")
_NAME = re.compile(r"(?<![\w/])(?:[A-ZÀ-Þ][\w.'’-]*+ ?)++(?!/)")

_CLAUSE = pattern(
    r"""[;；，]|但是? | ,?\ (?:but|though|although|however|whereas)\b
      | ,\ (?:and\ |so\ )?(?=(?:now|I|it|my)\b) | \ and\ (?=now|I\b)"""
)
_OUTRANKED = pattern(r"\b(?:over|(?:more|rather)\ (?:so\ )?than|instead\ of)\b")
_SPEAKER = pattern(r"\b(?:I|my|me|it\ used)\b|我|喜欢")
_OTHERS = pattern(
    r"""\b(?:he|she|they|people|who|you|my\ (?!favou?rite|taste|pref)\w+)\ (?:really\ )?
        (?:used\ to|(?:dis)?likes?|loves?|hates?|do(?:es)?n't)\b"""
)
_IF = cue("if, suppose, imagine, maybe, might, wish, hope, 如果, 也许, 可能")
_PAST = pattern(r"(?<!'m\ )(?<!am\ )(?<!g[eo]t\ )\bused\ to\b|以前|曾经")
_LIKING = pattern(rf"(?<!'d\ )(?<!would\ )(?<!,\ )\b{_FOND}\b|\ball\ about\b|喜欢")
_AVERSION = pattern(
    rf"\b{_AVERSE}\b|(?:\bnot|n't|\bno\ longer|\bless|\bnever)\ (?:\w+\ ){{0,3}}{_FOND}\b|不再?喜欢|讨厌"
)
_OVER = cue("anymore, any more, no longer, 不再")
_LATELY = cue("now, actually, lately, started, these days, come to, grown to, 现在, 开始")
_STILL = cue("still do, still am, still like, still love, still enjoy, again, 还是, 仍然")
_PLANNED = pattern(
    r"""(?<!longer\ )(?<!n't\ )(?<!not\ )
        \b(?:(?:need|have|got|plan|planning|going|want|remember|forgot|me)\ to|must|should|add(?:ed)?)\b
      | 还要|还得|需要|打算"""
)
_UNDONE = pattern(
    r"""(?:n't|\bnot|\bnever)\ (?!need|have\ to) | 'll | 还没|没有
      | \b(?:almost|nearly|yet|half|started|once|after|when|will|trying)\b"""
)
_DONE = pattern(
    r"""\b(?:finished|completed|done|managed\ to|handled|wrapped\ up|(?:took|taken)\ care|cancel+ed
         |no\ longer|(?:don't|do\ not)\ (?:need|have)\ to|(?:cross|check|tick)(?:ed)?\b.{0,60}\boff
         |(?:remove|delete|take|took|drop)\w*\b.{0,80}\b(?:list|tasks|to-?dos?))\b
      | 已经|完成|做完|完了|搞定|取消|不用"""
)
_IRREGULAR = {"paid": "pay", "bought": "buy", "wrote": "write", "sent": "send", "made": "make", "went": "go"}
_DID = pattern(
    rf"\bI(?:'ve|\ have)?\ (?:(?:just|already|also|actually|finally)\ )*(\w+ed|{'|'.join(_IRREGULAR)})\b"
)


@dataclass(frozen=True)
class _Held:
    target: Target
    stance: Stance
    thing: str


@dataclass(frozen=True)
class _Remark:
    about: frozenset[str]
    says: dict[Stance, Finding]
    said: Said
    last: frozenset[str] = frozenset()
    """The word with which a remark on tastes ends."""
    verb: frozenset[str] = frozenset()
    """What the speaker says they did, where nothing else marks a task as done."""


def check(targets: Sequence[Target], typed: Sequence[Said]) -> Iterator[Ruling]:
    held = [each for each in map(_held, targets) if each]
    # A word that many of these claims share is how the notes are phrased, not what they are about.
    counts = Counter(term for each in held for term in words(each.thing))
    keys = [_key(each, counts) for each in held]
    wanted = frozenset().union(*keys)
    remarks: dict[str, list[_Remark]] = defaultdict(list)
    for sentence in typed if held else ():
        for remark in _remarks(sentence) if words(sentence.text) & wanted else ():
            for term in remark.about & wanted:
                remarks[term].append(remark)
    for each, key in zip(held, keys, strict=True):
        rarest = sorted(key, key=lambda term: (len(remarks[term]), term))[:2]
        heard = [remark for term in rarest for remark in remarks[term] if _bears(remark, each, key)]
        if heard:
            firm = [remark for remark in heard if remark.says[each.stance] != "doubted"]
            last = max(reversed(firm or heard), key=lambda remark: remark.said.when)
            yield Ruling(
                each.target,
                last.says[each.stance],
                (last.said,),
                f"the user said “{clip(last.said.text, 120)}”",
            )


def _held(target: Target) -> _Held | None:
    claim = target.claim
    text = claim.text.replace("**", "").rstrip(".。")
    if claim.shape == "code" or len(text) > 200 or "\n" in text or claim.condition:
        return None
    for stance, frame in _CLAIMS.items() if _CLAIM_CUE.search(text.lower()) else ():
        if found := frame.search(text):
            return _Held(target, stance, _TAIL.split(found[found.lastindex or 0])[0])
    listed = claim.shape == "bullet" and _LIST_HEADING.search(claim.heading) and not _DONE.search(text)
    return _Held(target, "must", _TAIL.split(text)[0]) if listed and not text.startswith("[") else None


def _key(held: _Held, counts: Counter[str]) -> frozenset[str]:
    """The words by which the thing will be spoken of: its name, if it has one."""
    named = _QUOTED.findall(held.thing) or (_NAME.findall(held.thing) if held.stance != "must" else [])
    plain = held.thing if held.stance == "must" else _SORT.sub("", held.thing)
    every = words(" ".join(named)) or words(plain)
    return (
        every
        if named or held.stance == "must"
        else frozenset(term for term in every if counts[term] < 3) or every
    )


def _bears(remark: _Remark, held: _Held, key: frozenset[str]) -> bool:
    if held.stance not in remark.says:
        return False
    absent = key - remark.about
    if held.stance != "must":
        # "Jazz" can stand for "jazz music", but "dark chocolate" not for "dark mode".
        short = absent == words(held.thing.rpartition(" ")[2]) and remark.last and remark.last <= key
        return not absent or bool(short and held.thing.islower())
    verb = words(held.thing.strip("\"“'").split(" ")[0])
    if remark.verb and not remark.verb & verb:
        return False
    # People name a task more briefly when it is done than when they set it.
    brief = (len(absent) == 1 and len(key) > 3) or (absent == verb and len(key) > 2)
    return not absent or (brief and remark.says["must"] == "ended")


def _remarks(sentence: Said) -> Iterator[_Remark]:
    text = sentence.text
    if _IF(text) or (asks(text) and not _DONE.search(text.partition("you")[2])):
        return
    for clause in split(text, _CLAUSE):
        if task := _task(clause, sentence):
            yield task
        if _SPEAKER.search(clause) and not _OTHERS.search(clause):
            first, *outranked = _OUTRANKED.split(clause, maxsplit=1)
            if says := _taste(first, text):
                yield _Remark(words(first), says, sentence, words(first.strip().rpartition(" ")[2]))
                if outranked and says.get("likes") == "affirmed":
                    yield _Remark(words(outranked[0]), {"likes": "disputed"}, sentence)


def _taste(clause: str, sentence: str) -> dict[Stance, Finding]:
    averse = _AVERSION.search(clause)
    if _PAST.search(clause):
        if _STILL(sentence):
            return {}
        # The end of one feeling also overtakes whatever was said against its opposite.
        if averse:
            return {"dislikes": "ended", "likes": "used"}
        return {"likes": "ended", "dislikes": "used"} if _LIKING.search(clause) else {}
    if averse:
        return {"likes": "ended" if _OVER(clause) else "disputed", "dislikes": "affirmed"}
    # A passing kind word is not yet a change of heart.
    dislike: Finding = "disputed" if _LATELY(clause) else "doubted"
    return {"likes": "affirmed", "dislikes": dislike} if _LIKING.search(clause) else {}


def _task(clause: str, sentence: Said) -> _Remark | None:
    if _PLANNED.search(clause):
        return _Remark(words(clause), {"must": "affirmed"}, sentence)
    if _UNDONE.search(clause):
        return None
    if _DONE.search(clause):
        return _Remark(words(clause), {"must": "ended"}, sentence)
    if did := _DID.search(clause):
        verb = words(_IRREGULAR.get(did[1].lower(), did[1]))
        return _Remark(words(clause) | verb, {"must": "ended"}, sentence, verb=verb) if verb else None
    return None
