"""What a server's error means, and whether a server that gave none read the whole prompt."""

import re
from contextlib import suppress
from typing import Any

from pydantic_ai import exceptions

from dreamwell.tasks.backends import Backend
from dreamwell.tasks.call import Busy, NoReply, Rejected, TooLarge, Unusable, WrongLimitName, one_line
from dreamwell.tasks.prices import estimate_tokens

_SCHEMA_WORDS = ("schema", "response_format", "output_config", "grammar")
_BAD_KEY = re.compile(r"api key (not valid|expired)|pass a valid api key", re.IGNORECASE)
"""Google answers a bad key with 400."""
_LIMIT_FIELD = re.compile(r"max_(completion_)?tokens")
_UNKNOWN_FIELD = re.compile(r"unsupported|not supported|unrecogni|unknown|not permitted", re.IGNORECASE)
_SMALLEST_CONTEXT = 256
"""No server cuts a prompt shorter than this, so a lower count is a placeholder."""
_OLLAMA_CONTEXTS = (2048, 4096, 8192, 16384, 32768)


def no_reply(model: Backend, error: exceptions.AgentRunError) -> NoReply:
    """Tell whether an error means a busy server, a rejected request or an unusable model."""
    said = _message(model, error)
    status = getattr(error, "status_code", None)
    if isinstance(error, exceptions.ModelQuotaExceededError) or status == 402:
        return Unusable(f"the account is out of credit ({said})")
    if status in (401, 403) or _BAD_KEY.search(said):
        advice = f"check {model.key_variable}" if model.key_variable else "set `key_variable` for it"
        return Unusable(f"{model.place} refused the key: {advice} ({said})")
    if status in (404, 405):
        return Unusable(f"{model.place} has no such model, or the base URL is wrong ({said})")
    if isinstance(error, exceptions.ModelContextWindowExceededError):
        return TooLarge(said)
    if status is None:
        if getattr(error, "in_stream", False):
            return Busy(f"{model.place} keeps breaking off its reply ({said})")
        if isinstance(error, exceptions.ModelConnectionError):
            return Unusable(f"cannot reach {model.place} ({said})")
        return Unusable(f"{model.place} does not answer like a model server ({said})")
    about_schema = any(word in said.lower() for word in _SCHEMA_WORDS)
    if status in (408, 409, 429) or (status >= 500 and not about_schema):
        return Busy(f"{model.place} keeps answering {status} ({said})", getattr(error, "retry_after", None))
    if _LIMIT_FIELD.search(said):
        return WrongLimitName(said) if _UNKNOWN_FIELD.search(said) else TooLarge(said)
    return Rejected(said)


def _message(model: Backend, error: BaseException) -> str:
    """Return the server's own words, if it sent any, without the secrets that it was sent."""
    body: Any = getattr(error, "body", None)
    with suppress(KeyError, TypeError):
        body = body["error"]
    with suppress(KeyError, TypeError):
        body = body["message"]
    said = str(body or error)
    for secret in (model.key, *model.headers.values()):
        if len(secret) > 8:
            said = said.replace(secret, "[key]")
    return one_line(said)


def cut_prompt(model: Backend, sent: str, tokens_read: int) -> Unusable | None:
    """Return the fault of a server whose own count shows that it dropped part of what was `sent`."""
    # Claude refuses a prompt that is too long, and a gateway may leave its cached tokens out of the count.
    if not model.base_url or model.name.startswith("claude-") or tokens_read < _SMALLEST_CONTEXT:
        return None
    # A run of one character, such as an indent or a rule, takes very few tokens.
    tokens_sent = estimate_tokens(re.sub(r"(.)\1{3,}", r"\1", sent))
    filled_context = model.provider == "ollama" and tokens_read in _OLLAMA_CONTEXTS
    if tokens_read >= (tokens_sent if filled_context else tokens_sent / 2):
        return None
    return Unusable(
        f"{model.place} cut the prompt: it read {tokens_read:,} of about {tokens_sent:,} tokens. Raise its "
        "context length (start Ollama with OLLAMA_CONTEXT_LENGTH=40000 or more), or set the model's "
        "`context_tokens` to what it has"
    )
