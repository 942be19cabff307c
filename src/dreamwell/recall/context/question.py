"""The question that a context is for: some words, or the last few messages of a chat."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from dreamwell.errors import BadInput
from dreamwell.recall.fitting import CLOSING, OPENING

Question = str | Sequence[Mapping[str, Any]]

_MOST_MESSAGES = 5
_LONGEST = 4000
_USERS = ("user", "human")
_ASSISTANTS = ("assistant", "ai", "model")
_RECALLED = re.compile(rf"{OPENING}.*?(?:{CLOSING}|\Z)", re.DOTALL)


def texts_of(question: Question) -> list[str]:
    """Return what the user said last, and then the few other messages, latest first. Raises `BadInput`.

    The first is "" if the user's messages hold no words, but only pictures, say.
    """
    if isinstance(question, str):
        if not question.strip():
            raise BadInput("the question is empty")
        return [_shortened(question)]
    if not isinstance(question, list | tuple):
        raise BadInput(f"the question must be a string or a list of messages, not {type(question).__name__}")
    messages = [_read(message, number) for number, message in enumerate(question, 1)]
    if not any(role in _USERS for role, _ in messages):
        raise BadInput("the question's messages have none with the role `user`")
    spoken = [
        (role, text) for role, text in reversed(messages) if role in _USERS + _ASSISTANTS and text.strip()
    ]
    last = next((position for position, (role, _) in enumerate(spoken) if role in _USERS), None)
    asked = "" if last is None else spoken.pop(last)[1]
    return [_shortened(text) for text in [asked, *(text for _, text in spoken[: _MOST_MESSAGES - 1])]]


def _read(message: object, number: int) -> tuple[str, str]:
    """Return a message's role and words, without any memory that was put into it."""
    if not isinstance(message, Mapping) or not isinstance(message.get("role"), str):
        raise BadInput(f"message {number} of the question must be a dictionary with a `role` and `content`")
    role, content = message["role"].strip().lower(), message.get("content")
    # An assistant that calls a tool may say nothing.
    if role not in _USERS + _ASSISTANTS or (content is None and role in _ASSISTANTS):
        return role, ""
    if not isinstance(content, str | Mapping | list | tuple):
        raise BadInput(
            f"the `content` of message {number} of the question must be a string or a list of blocks"
        )
    blocks = content if isinstance(content, list | tuple) else [content]
    texts = [block.get("text") if isinstance(block, Mapping) else block for block in blocks]
    return role, _RECALLED.sub(" ", "\n".join(text for text in texts if isinstance(text, str)))


def _shortened(text: str) -> str:
    """Return a text's start and end. The question stands before or after whatever was pasted."""
    if len(text) <= _LONGEST:
        return text
    return f"{text[: _LONGEST // 2]} {text[-_LONGEST // 2 :]}"
