"""A list of messages, for any agent that has no reader of its own. Each is read by its own shape."""

from dreamwell.sessions.readers import chat
from dreamwell.sessions.readers.frameworks import (
    claude_agent,
    genai,
    langchain,
    openai_agents,
    pydantic_ai,
    vercel_ai,
)
from dreamwell.sessions.reading import JsonRecord, Reading

_FRAMEWORKS = (pydantic_ai, langchain, openai_agents, claude_agent, genai, vercel_ai)


def recognises(record: JsonRecord) -> bool:
    return chat.recognises(record) or any(framework.recognises(record) for framework in _FRAMEWORKS)


def read(reading: Reading, record: object) -> None:
    if not isinstance(record, dict):
        reading.skip("a value that is no message")
        return
    for framework in _FRAMEWORKS:
        if framework.recognises(record):
            framework.read(reading, record)
            return
    chat.read(reading, record)
