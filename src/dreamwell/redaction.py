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
    "jwt": r"eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]*",
}
_TOKEN = r"(?:(?<![A-Za-z0-9])|(?<=\\n))(?:" + "|".join(f"({shape})" for shape in _TOKENS.values()) + ")"
_WIDE = bytes.maketrans(b"?\3", b"\v?")
_SHORTEST_TOKEN = b"x" * 20
_TOKEN_BYTES = bytes(
    120 if chr(b).isascii() and (chr(b).isalnum() or b in b"_-.") else 32 for b in range(256)
)

_VALUE = (
    r"""(?:\\?["'`]|\*\*)?[ \t]{0,8}(?::=|=>|[:=])(?:\*\*)?[ \t]{0,8}"""
    r"""(?P<quote>\\?["'`])?(?P<value>(?(quote)[^\s"'`\\]|[^\s"'`\\,;&<>()\[\]{}]){6,}+)(?![(\[{<])"""
)
# Each pattern starts with a literal, which the regular expression engine finds at the speed of `str.find`.
_NAMED = (
    ("password", r"pass(?:word|wd|phrase|(?<=_pass))" + _VALUE),
    ("password", r"\x01\x02 ?[:=]{1,2} ?(?P<quote>[\"'`])?(?P<value>[!#-&*-_a-~]{6,}+)"),
    ("secret", r"secret(?:[_-]?key(?:_base)?)?" + _VALUE),
    ("token", r"token" + _VALUE),
    ("api-key", r"key(?:(?<=api[_ -]key)|(?<=apikey)|(?<=_key)|(?<=accountkey)|(?<=[?&]key))" + _VALUE),
    ("token", r"bearer (?P<quote>)(?P<value>[\w.~+/=-]{16,}+)"),
    ("password", r"authorization\W{1,6}(?:basic|token) (?P<quote>)(?P<value>[\w+/=-]{12,}+)"),
    ("password", r"://[^\s:/@]{0,100}+:(?P<address>)(?P<value>[^\s/\"'`]{1,200})@[\w\[]"),
    ("webhook", r"://hooks\.slack\.com/services/(?P<quote>)(?P<value>[\w/]{20,}+)"),
)
_PRIVATE_KEY = (
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:\s|\\[rn]|\d{1,6}[\v\t]|[\"'>+-](?!-))*+(?:[A-Za-z0-9+/=]{16,}+|(?:Proc-Type|DEK-Info): [\w,-]++))++"
    r"(?:[^-]{0,200}+-----END [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----)?"
)
_PLACEHOLDER = r"(?i)^[$<{\[%(/~.*-]|redacted|your[_-]|xxxx|\*\*\*|\.\.\.|…|\$\{|://|^(?:pass(?:word)?|secret|token|pwd)$"
_CODE = r"[A-Za-z_]\w*+(?:(?:\??\.|::|->)[A-Za-z_]\w*+)++[!?]?|[A-Za-z]++\d{0,3}(?:_[A-Za-z]++\d{0,3})++"
_MARKER = r"\[redacted [a-z-]{1,20}\]"

_compiled = cache(re.compile)


def redact(text: str, patterns: Sequence[str] = ()) -> str:
    """`text` with each secret replaced. Redacting the result again changes nothing."""
    parts, done = [], 0
    for start, end, kind in sorted(_spans(text, patterns), key=lambda span: (span[0], -span[1])):
        if start >= done:
            parts += [text[done:start], f"[redacted {kind}]"]
        done = max(done, end)
    return "".join(parts) + text[done:]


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
    text = (
        text.replace("：", ":").replace("密码", "\1\2").replace("\1\2是", "\1\2:").replace("\1\2为", "\1\2:")
    )
    # Any other character becomes a vertical tab: white space, which ends a value.
    return text.replace("?", "\3").encode("ascii", "replace").translate(_WIDE)


def _known(data: bytes) -> Iterator[_Span]:
    mask = data.translate(_TOKEN_BYTES) + b" "
    end = 0
    while (start := mask.find(_SHORTEST_TOKEN, end)) >= 0:
        end = mask.find(b" ", start)
        for match in _for_bytes(_TOKEN).finditer(data, start, end):
            yield *match.span(), list(_TOKENS)[(match.lastindex or 1) - 1]
    lower = data.lower()
    for kind, pattern in _NAMED:
        for match in _for_bytes(pattern).finditer(lower):
            start, end = match.span("value")
            value = data[start:end].decode()
            if _compiled(_PLACEHOLDER).search(value):
                continue
            if "address" in match.re.groupindex or _is_secret(value, kind, match["quote"] is not None):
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
    return len(value) >= 12 and 0 < digits < len(value)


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
