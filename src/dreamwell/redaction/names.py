"""What a name such as `dbPassword`, `X-Api-Key` or `cache_key` says about the value beside it."""

from functools import lru_cache
from typing import Literal

from dreamwell.redaction.values import words_of

Meaning = Literal["password", "secret", "credential", "possible"]
"""A password or a secret can be any word. A credential is long. Under a name that possibly means one,
such as `key` or `token`, only a value that looks generated counts."""

STEMS = ("pass", "pw", "secret", "token", "key", "auth", "credential")
"""Every telling name holds one of these."""
OTHER_LANGUAGES: dict[str, Meaning] = {
    "密码": "password",
    "密碼": "password",
    "密钥": "credential",
    "パスワード": "password",
    "비밀번호": "password",
    "пароль": "password",
    "Пароль": "password",
}

_PASSWORDS = ("password", "passwd", "passphrase", "passcode", "passwort", "pwd", "requirepass", "storepass")
_SECRET_KEYS = ("secret", "encryption", "signing", "master")
_GRANTING = (
    *("api", "access", "auth", "private", "account", "license", "subscription", "shared", "app", "client"),
    *("refresh", "bearer", "bot", "admin"),
)
_NOT_SECRET_KEYS = {
    *("public", "pub", "publishable", "cache", "primary", "foreign", "sort", "partition", "idempotency"),
    *("object", "row", "item", "host", "gpg", "page", "next", "continuation"),
}
# After `password` or `key`, these name something about it, not the thing itself.
_ABOUT = {
    *("id", "ids", "name", "file", "path", "url", "uri", "arn", "ref"),
    *("hash", "sha", "digest", "fingerprint"),
}
# After it, these say which one it is: `DB_PASSWORD_PROD`, `SECRET_KEY_BASE`.
_VARIANTS = {"prod", "production", "staging", "dev", "test", "local", "old", "new", "base", "value"}
# Before it, these make the name that of a switch or a label: `showPassword`, Helm's `existingSecret`.
_ACTIONS = {"show", "hide", "forgot", "is", "has", "existing"}
_POSSIBLE = {"key", "keys", "token", "tokens", "pass", "pw", "auth", "authorization", "secrets"}


@lru_cache(maxsize=4096)
def meaning_of(name: str) -> Meaning | None:
    """Return what a value under this name would be, or None if the name speaks of no secret."""
    words = [word for word in words_of(name) if not word.isdigit()]
    if not words or words[-1] in _ABOUT or words[0] in _ACTIONS:
        return None
    if len(words) > 1 and words[-1] in _VARIANTS:
        words.pop()
    last, joined = words[-1], "".join(words)
    if last.endswith(_PASSWORDS) or (last in ("pass", "pw") and len(words) > 1 and _is_setting(name, words)):
        return "password"
    if last.endswith("secret"):
        return "secret"
    for ending in ("key", "token"):
        if not last.endswith(ending):
            continue
        qualifier = joined.removesuffix(ending)
        if qualifier.endswith(_SECRET_KEYS):
            return "secret"
        if qualifier.endswith(_GRANTING) or (ending == "token" and name.isupper()):
            return "credential"
    if _NOT_SECRET_KEYS.intersection(words):
        return None
    for word in words:
        if word in _POSSIBLE or word.endswith(
            (*_PASSWORDS, "secret", "token", "apikey", "credential", "credentials")
        ):
            return "possible"
    return None


def _is_setting(name: str, words: list[str]) -> bool:
    """Whether `pass` is short for password here, as in `SMTP_PASS` or `db_pass` and not in `first_pass`."""
    return name.isupper() or words[-2] in (
        "db",
        "user",
        "admin",
        "root",
        "smtp",
        "mail",
        "ftp",
        "ssh",
        "auth",
    )
