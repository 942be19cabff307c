"""Secrets that need no name: keys of well-known shapes, and passwords in addresses and commands."""

import re
from collections.abc import Iterator

from dreamwell.redaction.scanning import Secret, places
from dreamwell.redaction.values import is_stand_in, looks_generated

_KEY_SHAPES = {
    "api-key": r"sk-[\w-]{20,}|[sr]k_(?:live|test)_\w{16,}|whsec_\w{20,}"
    r"|(?:gsk|hf|npm|r8|lin_api|dop_v1|shpat|sbp|ntn)_[A-Za-z0-9]{30,}|(?:xai|pplx|tvly)-[A-Za-z0-9]{30,}"
    r"|pypi-AgE[\w-]{30,}|SG\.[\w-]{16,40}\.[\w-]{16,}",
    "dreamwell-key": r"dw_[0-9a-f]{32,}",
    "github-token": r"gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}",
    "gitlab-token": r"glpat-[\w-]{20,}",
    "aws-key": r"(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    "google-key": r"AIza[\w-]{30,}|GOCSPX-[\w-]{20,}|ya29\.[\w-]{20,}",
    "slack-token": r"(?:xox[abeprs]|xapp)-\d[\w-]{14,}",
    "jwt": r"(?<![_-])eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]*",
}
_KEY = re.compile(
    r"(?:(?<![A-Za-z0-9])|(?<=\\[nt]))(?:" + "|".join(f"({shape})" for shape in _KEY_SHAPES.values()) + ")",
    re.ASCII,
)
# Every key holds one of these within `_LONGEST_PREFIX` characters of its start. They are far quicker to find.
_KEY_CLUES = [
    re.compile(clue + r"[\w.-]*+", re.ASCII)
    for clue in (r"_\w{16}", r"-[\w-]{14}", "A(?:KIA|SIA|Iza)", "J(?<=eyJ)", r"SG\.", r"9(?<=ya29)\.")
]
_LONGEST_PREFIX = 12

_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:\s|\\{1,4}[rn]|\d{1,6}[→\t]|[^\0-\x7f]|[\"'>+-](?!-))*+"
    r"(?:[A-Za-z0-9+/=]{16,}+|(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{1,100}+))++"
    r"(?:[^\0-]{0,200}+-----END [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----)?"
)

_SAME_COMMAND = r"(?:[^\n|;&]|(?<=\\)\n){0,300}?"
_CURL_USER = r"""\s(?:-[a-zA-Z]{0,4}u|--user)[ =](?:\\?["'])?[\w.@${}-]{1,60}+:"""
_ARGUMENT = r"""(?:\\?["'])?(?P<value>[^\s"'`\\]{4,200}+)"""
# A word to look for in small letters, the kind of secret, and a pattern that matches from that word on.
_PLACES = [
    (word, kind, re.compile(pattern, re.ASCII))
    for word, kind, pattern in (
        ("://", "password", r"""://[^\s:/"'`]{0,100}+:(?P<value>[^\s/"'`]{1,200})@[\w\[$<{]"""),
        # The address of the review page.
        (
            "://",
            "token",
            r"://(?:127\.0\.0\.1|localhost):\d{1,5}/(?=[a-z\d_-]{0,31}[A-Z])(?P<token>[\w-]{32})(?![\w.-]?\w)",
        ),
        ("://", "token", r"://hooks\.slack\.com/services/(?P<value>[\w/]{20,200}+)"),
        ("jdbc:", "password", r"""jdbc:oracle:\w{1,8}:\w{1,60}/(?P<value>[^\s@"']{1,200}+)@"""),
        ("mysql", "password", rf"mysql\w{{0,5}}(?= ){_SAME_COMMAND} -p{_ARGUMENT}"),
        ("sqlcmd", "password", rf"sqlcmd(?= ){_SAME_COMMAND} -P {_ARGUMENT}"),
        ("sshpass", "password", rf"sshpass -p ?{_ARGUMENT}"),
        ("docker login", "password", rf"docker login{_SAME_COMMAND} -p {_ARGUMENT}"),
        ("redis-cli", "password", rf"redis-cli{_SAME_COMMAND} -a {_ARGUMENT}"),
        (
            "curl",
            "password",
            rf"curl{_SAME_COMMAND}{_CURL_USER}{_ARGUMENT}",
        ),
        ("cookie: ", "token", r"""(?i:cookie): (?P<cookie>[\w.-]{1,60}+=[^\r\n"'`\\]{16,4096}+)"""),
        ("identified by", "password", r"(?:IDENTIFIED BY|(?<=' )identified by) '(?P<value>[^\s']{4,200}+)'"),
    )
]
# `user:password@tcp(host)`, as Go's drivers take it. The password comes before the word that gives it away.
_BEFORE_HOST = re.compile(r"""\w:(?P<value>[^\s:"'`]{1,100})@tcp\($""")
_PATH_IN_WORDS = re.compile(r"(?:[A-Z]?[a-z]{2,}+\d{0,4}+[_-]?)++")


def shaped_secrets(text: str, lower: str) -> Iterator[Secret]:
    """Yield the secrets that their shape or their place gives away. `lower` is `ascii_lower(text)`."""
    yield from _keys(text)
    yield from _in_known_places(text, lower)
    for match in _PRIVATE_KEY.finditer(text):
        yield Secret(match.start(), match.end(), "private-key")


def _keys(text: str) -> Iterator[Secret]:
    for clue in _KEY_CLUES:
        for run in clue.finditer(text):
            for match in _KEY.finditer(text, max(0, run.start() - _LONGEST_PREFIX), run.end()):
                if not _is_branch_name(match[0]):
                    kind = list(_KEY_SHAPES)[(match.lastindex or 1) - 1]
                    yield Secret(match.start(), match.end(), kind)


def _is_branch_name(key: str) -> bool:
    """Whether it only starts as a key does, and goes on in words: `sk-1234-fix-the-login-page`."""
    if not key.startswith("sk-") or looks_generated(key, shortest=12):
        return False
    return all(len(piece) < 20 for piece in re.split("[-_]", key))


def _in_known_places(text: str, lower: str) -> Iterator[Secret]:
    found = {word: list(places(lower, word)) for word in {word for word, _, _ in _PLACES}}
    for word, kind, pattern in _PLACES:
        for place in found[word]:
            match = pattern.match(text, place)
            if match and _holds_secret(match):
                yield Secret(*match.span(1), kind)
    for place in places(lower, "@tcp("):
        match = _BEFORE_HOST.search(text, max(0, place - 102), place + len("@tcp("))
        if match and _holds_secret(match):
            yield Secret(*match.span(1), "password")


def _holds_secret(match: re.Match[str]) -> bool:
    value = match[1]
    if match.lastgroup == "token":
        return not _PATH_IN_WORDS.fullmatch(value)
    if match.lastgroup == "cookie":
        return looks_generated(re.sub("[-_]", "", value), shortest=16)
    return not is_stand_in(value)
