"""Finding secrets in text, and replacing each by a marker that names its kind.

A secret is known by its own shape (`shapes`), by a name such as `password` beside it (`named`), or by one
of the user's patterns. One of no known shape in plain prose is missed. It takes linear time, the user's
patterns aside, and uses only the standard library, since the hook imports it.
"""

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import accumulate

from dreamwell.errors import BadInput
from dreamwell.redaction.scanning import Secret, ascii_lower

_ROUNDS = 8
_MARKER = re.compile(r"\[redacted [a-z-]{1,20}\]")
# No built-in pattern reads across this.
_BOUNDARY = "\n\0\n"


def redact(text: str, patterns: Sequence[str] = ()) -> str:
    """Return `text` with each secret replaced. Redacting the result again changes nothing."""
    # Where secrets touch, replacing one can lay bare the next.
    for _ in range(_ROUNDS):
        secrets = _secrets(text, patterns)
        if not secrets:
            break
        text = _replace(text, secrets)
    return text


def redact_all(texts: Sequence[str], patterns: Sequence[str] = ()) -> list[str]:
    """Return `redact` of each text. One scan over them all finds the few that need it."""
    ends = list(accumulate(len(text) + len(_BOUNDARY) for text in texts))
    suspects = {bisect(ends, secret.start) for secret in _secrets(_BOUNDARY.join(texts), patterns=())}
    redacted = list(texts)
    for number, text in enumerate(texts):
        if number in suspects or (patterns and any(_custom_secrets(text, patterns))):
            redacted[number] = redact(text, patterns)
    return redacted


def find_secrets(text: str, patterns: Sequence[str] = ()) -> list[str]:
    """Return the kinds of secret in `text`, never their values."""
    return list(dict.fromkeys(secret.kind for secret in _secrets(text, patterns)))


def find_new_secrets(before: str, after: str, patterns: Sequence[str] = ()) -> list[str]:
    """Return the kinds of those secrets in `after` that were not in `before`."""
    known = {before[secret.start : secret.end] for secret in _secrets(before, patterns)}
    added = [secret for secret in _secrets(after, patterns) if after[secret.start : secret.end] not in known]
    return list(dict.fromkeys(secret.kind for secret in added))


def _secrets(text: str, patterns: Sequence[str]) -> list[Secret]:
    if not text:
        # A bad pattern of the user's is still an error.
        return list(_custom_secrets(text, patterns))
    # Their patterns take long to compile, and a command with nothing new has nothing to redact.
    from dreamwell.redaction.named import named_secrets
    from dreamwell.redaction.shapes import shaped_secrets

    lower = ascii_lower(text)
    return [*shaped_secrets(text, lower), *named_secrets(text, lower), *_custom_secrets(text, patterns)]


def _replace(text: str, secrets: list[Secret]) -> str:
    """Put a marker in place of each secret. Secrets that overlap share the marker of the first."""
    parts, done = [], 0
    for secret in sorted(secrets, key=lambda secret: (secret.start, -secret.end)):
        if secret.start >= done:
            parts += [text[done : secret.start], f"[redacted {secret.kind}]"]
        done = max(done, secret.end)
    return "".join(parts) + text[done:]


def _custom_secrets(text: str, patterns: Sequence[str]) -> Iterator[Secret]:
    if not patterns:
        return
    # Markers are blanked, or a pattern that matches a part of one would redact it again.
    blanked = _MARKER.sub(lambda marker: "\n" * len(marker[0]), text)
    for pattern in patterns:
        try:
            expression = re.compile(pattern)
        except re.error as error:
            raise BadInput(f"a `redact` pattern is no regular expression: {error}") from error
        for match in expression.finditer(blanked):
            if match[0].strip():
                yield Secret(match.start(), match.end(), "secret")
