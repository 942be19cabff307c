"""Finding secrets in text, and replacing each by a marker that names its kind.

It knows the shapes of common keys, and values that stand beside a name such as `password`. A secret of
no known shape in plain prose is missed; the user's own patterns are for those. It takes linear time,
the user's patterns aside.
"""

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate

from dreamwell.errors import BadInput

_Span = tuple[int, int, str]

_TOKENS = {
    "api-key": r"sk-(?=[\w-]{0,80}[\dA-Z])[\w-]{20,}|[sr]k_(?:live|test)_\w{16,}|whsec_\w{20,}"
    r"|(?:gsk|hf|npm|r8|lin_api|dop_v1|shpat|sbp|ntn)_[A-Za-z0-9]{30,}|(?:xai|pplx|tvly)-[A-Za-z0-9]{30,}"
    r"|pypi-AgE[\w-]{30,}|SG\.[\w-]{16,40}\.[\w-]{16,}",
    "github-token": r"gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}",
    "gitlab-token": r"glpat-[\w-]{20,}",
    "aws-key": r"(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    "google-key": r"AIza[\w-]{30,}|GOCSPX-[\w-]{20,}|ya29\.[\w-]{20,}",
    "slack-token": r"(?:xox[abeprs]|xapp)-\d[\w-]{14,}",
    "jwt": r"(?<![_-])eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]*",
}
_TOKEN = r"(?:(?<![A-Za-z0-9])|(?<=\\n))(?:" + "|".join(f"({shape})" for shape in _TOKENS.values()) + ")"
_WIDE = bytes.maketrans(b"?\3", b"\v?")
# Every token holds one of these within its first `_PREFIX` bytes, and they are far quicker to scan for.
_TOKEN_CLUES = (r"_\w{16}", r"-[\w-]{14}", r"A(?:KIA|SIA|Iza)", r"J(?<=eyJ)", r"G(?<=SG)\.", r"9(?<=ya29)\.")
_PREFIX = 12

_VALUE = (
    r"""(?:(?:\\?["'`]|\*\*)?\]?[ \t]{0,8}(?::=|=>|[:=]| is:?)(?:\*\*)?[ \t]{0,8}"""
    r"""|(?:(?<=--password)|(?<=-token)|(?<=-key)|(?<=-secret)) )"""
    r"""(?P<quote>\\?["'`])?(?P<value>(?(quote)[^\s"'`\\]|[^\s"'`\\,;&<>()\[\]{}]){6,}+)"""
)
# Each pattern is matched in lower case and starts at a rare letter, which is what makes its scan quick.
_NAMED = (
    ("password", r"w(?<=passw)(?:or)?d" + _VALUE),
    ("password", r"pass(?:phrase|(?<=_pass))" + _VALUE),
    ("password", r"\x01\x02 ?[:=]{1,2} ?(?P<quote>[\"'`])?(?P<value>[!#-&*-_a-~]{6,}+)"),
    ("secret", r"cret(?<=secret)(?:[_-]?key(?:_base)?)?" + _VALUE),
    ("token", r"ke(?:n(?<=token)|y(?:(?<=api[ -]key)|(?<=apikey)|(?<=[_?&]key)|(?<=accountkey)))" + _VALUE),
    ("token", r"bearer (?P<quote>)(?P<value>[\w.~+/=-]{16,}+)"),
    ("token", r"zation(?<=authorization)\W{1,6}(?:basic|token) (?P<certain>)(?P<value>[\w+/=-]{12,}+)"),
    ("password", r"://[^\s:/@]{0,100}+:(?P<certain>)(?P<value>[^\s/\"'`]{1,200})@[\w\[]"),
    ("password", r"q(?<=mysq)l\w{0,5} [^\n|;&]{0,200}? -p(?P<quote>[\"'])?(?P<value>[^\s\"']{6,}+)"),
    ("password", r"(?:qlcmd|shpass|ker login)[^\n|;&]{0,200}? -p (?P<quote>[\"'])?(?P<value>[^\s\"']{6,}+)"),
    ("password", r" -u (?P<quote>[\"'])?[\w.@-]{1,60}+:(?P<value>(?!\d+\s)[^\s\"']{6,}+)"),
    ("token", r"ks\.slack\.com/services/(?P<certain>)(?P<value>[\w/]{20,}+)"),
)
_PRIVATE_KEY = (
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:\s|\\[rn]|\d{1,6}[\v\t]|[\"'>+-](?!-))*+"
    r"(?:[A-Za-z0-9+/=]{16,}+|(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{1,100}+))++"
    r"(?:[^-]{0,200}+-----END [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----)?"
)
_PLACEHOLDER = (
    r"^[$<{\[%(*-]|^[~.]{0,2}/[A-Za-z_.]{1,12}/|\*\*\*|\.\.\.|\$\{|://"
    r"|(?i:redacted|your[_-]|xxxx|^(?:pass(?:word)?|secret|token|pwd|string)$)"
)
_CODE = r"[A-Za-z_]\w*+(?:(?:\??\.|::|->)[A-Za-z_]\w*+)++[!?]?|[A-Za-z]++\d{0,3}(?:_[A-Za-z]++\d{0,3})++"
_ROUNDS = 8
_MARKER = r"\[redacted [a-z-]{1,20}\]"

_compiled = cache(re.compile)


def redact(text: str, patterns: Sequence[str] = ()) -> str:
    """`text` with each secret replaced. Redacting the result again changes nothing."""
    # Where secrets touch, replacing one can lay bare the next.
    for _ in range(_ROUNDS):
        parts, done = [], 0
        for start, end, kind in sorted(_spans(text, patterns), key=lambda span: (span[0], -span[1])):
            if start >= done:
                parts += [text[done:start], f"[redacted {kind}]"]
            done = max(done, end)
        if not parts:
            break
        text = "".join(parts) + text[done:]
    return text


def redact_all(texts: Sequence[str], patterns: Sequence[str] = ()) -> list[str]:
    """`redact` for each text. One scan over them all finds the few that need it."""
    if patterns:
        return [redact(text, patterns) for text in texts]
    narrow = [_narrow(text) for text in texts]
    ends = list(accumulate(len(part) + 2 for part in narrow))
    suspects = {bisect(ends, start) for start, _, _ in _known(b"\0\n".join(narrow))}
    return [redact(text) if number in suspects else text for number, text in enumerate(texts)]


def find_secrets(text: str, patterns: Sequence[str] = ()) -> list[str]:
    """The kinds of secret in `text`, never their values."""
    return list(dict.fromkeys(kind for _, _, kind in _spans(text, patterns)))


def _spans(text: str, patterns: Sequence[str]) -> Iterator[_Span]:
    yield from _known(_narrow(text))
    for pattern in patterns:
        yield from _custom(text, pattern)


def _narrow(text: str) -> bytes:
    """One byte for each character, so that places in the two are the same, and scans are quick."""
    if text.isascii():
        return text.encode()
    # The Chinese for "password", and "is" after it, get bytes that a pattern can name.
    text = (
        text.replace("密码是", "密码:").replace("密码为", "密码:").replace("密码", "\1\2").replace("：", ":")
    )
    # Any other character becomes a vertical tab: white space, which ends a value.
    return text.replace("?", "\3").encode("ascii", "replace").translate(_WIDE)


def _known(data: bytes) -> Iterator[_Span]:
    for clue in _TOKEN_CLUES:
        for run in _for_bytes(clue + r"[\w.-]*+").finditer(data):
            for match in _for_bytes(_TOKEN).finditer(data, max(0, run.start() - _PREFIX), run.end()):
                yield *match.span(), list(_TOKENS)[(match.lastindex or 1) - 1]
    lower = data.lower()
    for kind, pattern in _NAMED:
        if pattern.startswith(r"\x01") and b"\1" not in data:
            continue
        for match in _for_bytes(pattern).finditer(lower):
            start, end = match.span("value")
            value = data[start:end].decode()
            if data[end : end + 1] in (b"(", b"[", b"{", b"<") or _compiled(_PLACEHOLDER).search(value):
                continue
            if "certain" in match.re.groupindex or _is_secret(value, kind, match["quote"] is not None):
                yield start, end, kind
    if b" PRIVATE KEY" in data:
        for match in _for_bytes(_PRIVATE_KEY).finditer(data):
            yield *match.span(), "private-key"


@cache
def _for_bytes(pattern: str) -> re.Pattern[bytes]:
    return re.compile(pattern.encode())


def _is_secret(value: str, kind: str, quoted: bool) -> bool:
    """Whether a value beside a telling name is more than a word, a number or a piece of code."""
    digits = sum(map(str.isdigit, value))
    if not quoted and digits < 4 and _compiled(_CODE).fullmatch(value):
        return False
    if kind == "password":
        return bool(digits) or quoted
    pieces = value.replace("_", "-").split("-")
    random = digits > 3 or any(len(piece) >= 10 and not piece.isalpha() for piece in pieces)
    return len(value) >= 12 and 0 < digits < len(value) and random


def _custom(text: str, pattern: str) -> Iterator[_Span]:
    try:
        expression = _compiled(pattern)
    except re.error as error:
        raise BadInput(f"a `redact` pattern is no regular expression: {error}") from error
    # Markers are blanked, or a pattern that matches a part of one would redact it again.
    blanked = _compiled(_MARKER).sub(lambda marker: "\n" * len(marker[0]), text)
    for match in expression.finditer(blanked):
        if match[0].strip():
            yield *match.span(), "secret"
