"""One call to Anthropic's API or an OpenAI-compatible one. The only module that imports a model library.

It sends no tools and no sampling settings, which current models refuse, and never retries, so that the ledger
sees every request.
"""

import asyncio
import os
import time
from contextlib import suppress
from threading import Event
from typing import Any

from pydantic_ai import ModelRequest, ModelResponse, UserPromptPart, exceptions
from pydantic_ai.direct import model_request_stream
from pydantic_ai.messages import InstructionPart
from pydantic_ai.models import Model, ModelRequestParameters, StreamedResponse
from pydantic_ai.output import OutputObjectDefinition

from dreamwell.tasks.backends import Backend
from dreamwell.tasks.call import (
    CALL_SECONDS,
    CUT_OFF,
    REFUSED,
    TOO_LONG,
    Busy,
    NoReply,
    Rejected,
    Reply,
    Request,
    Unusable,
    dropped_reply,
    one_line,
)
from dreamwell.tasks.prices import estimate_tokens
from dreamwell.tasks.schemas import strict, to_json
from dreamwell.tasks.task import Usage

_FAULTS = {"content_filter": REFUSED, "error": CUT_OFF, None: CUT_OFF}
_SCHEMA_WORDS = ("schema", "response_format", "output_config", "grammar")


def call_server(model: Backend, request: Request, output_limit: int, stop: Event, plain: bool) -> Reply:
    """Make one call over HTTP. With `plain`, the schema is only described in the instructions."""

    async def watched() -> Reply:
        call = asyncio.create_task(_call(model, request, output_limit, plain))
        deadline = time.monotonic() + CALL_SECONDS
        while not (call.done() or stop.is_set() or time.monotonic() > deadline):
            await asyncio.wait([call], timeout=0.1)
        if call.done():
            return call.result()
        return dropped_reply(canceled=stop.is_set())

    return asyncio.run(watched())


async def _call(model: Backend, request: Request, output_limit: int, plain: bool) -> Reply:
    instructions = request.instructions
    if plain or model.base_url:
        # Other servers may ignore a schema, or enforce it without showing it to the model.
        instructions += f"\n\nReply with one JSON object that fits this schema:\n{to_json(request.schema)}"
    parts = [InstructionPart(instructions.strip())] if instructions.strip() else None
    parameters = ModelRequestParameters(
        instruction_parts=parts,
        output_mode="text" if plain else "native",
        output_object=None
        if plain
        else OutputObjectDefinition(strict(request.schema), "answer", strict=True),
    )
    options: Any = {"max_tokens": output_limit, "extra_body": model.settings.extra or None}
    if model.provider == "anthropic":
        options["anthropic_cache_instructions"] = True
    messages = [ModelRequest([UserPromptPart(request.prompt)])]
    client, served = _connect(model)
    stream: StreamedResponse | None = None
    try:
        async with (
            client,
            model_request_stream(
                served,
                messages,
                model_settings=options,
                model_request_parameters=parameters,
                instrument=False,
            ) as stream,
        ):
            async for _ in stream:
                pass
            return _reply(stream.get())
    except exceptions.AgentRunError as error:
        if stream is None and not isinstance(
            error, exceptions.UnexpectedModelBehavior | exceptions.ModelTimeoutError
        ):
            raise _no_reply(model, error) from error
        if stream:
            return _reply(stream.get(), broken=True)
        return Reply(
            fault=f"{model.place} sent nothing like an answer; check its address ({one_line(error)})"
        )
    except exceptions.UserError as error:
        raise Rejected(one_line(error)) from error


def _connect(model: Backend) -> tuple[Any, Model]:
    # The clients insist on a key even for a server that wants none.
    key = os.environ.get(model.key_variable or "", "").strip() or "none"
    options: dict[str, Any] = {"api_key": key, "max_retries": 0}
    if model.base_url:
        options["base_url"] = model.base_url
    # The library's list of models ages, so the server gets to say whether it takes a schema.
    profile: Any = {"supports_json_schema_output": True, "json_schema_transformer": None}
    client: Any
    if model.provider == "anthropic":
        from anthropic import AsyncAnthropic
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        client = AsyncAnthropic(**options)
        return client, AnthropicModel(
            model.name, provider=AnthropicProvider(anthropic_client=client), profile=profile
        )
    from openai import AsyncOpenAI
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    client = AsyncOpenAI(**options)
    # Compatible servers know the limit as `max_tokens`, and some ignore OpenAI's newer name for it.
    profile["openai_chat_supports_max_completion_tokens"] = not model.base_url or model.name.startswith(
        "gpt-"
    )
    return client, OpenAIChatModel(model.name, provider=OpenAIProvider(openai_client=client), profile=profile)


def _reply(response: ModelResponse, broken: bool = False) -> Reply:
    text, used = response.text or "", response.usage
    written = max(used.output_tokens, estimate_tokens(text)) if broken else used.output_tokens
    usage = Usage(
        calls=1,
        input_tokens=used.input_tokens,
        output_tokens=written,
        cache_read_tokens=used.cache_read_tokens,
        cache_write_tokens=used.cache_write_tokens,
        cost_usd=None,
    )
    if broken:
        return Reply(text, usage, fault=CUT_OFF)
    if response.finish_reason == "length":
        return Reply(text, usage, fault=TOO_LONG, stopped_by="output_limit")
    return Reply(text, usage, fault=_FAULTS.get(response.finish_reason))


def _no_reply(model: Backend, error: exceptions.AgentRunError) -> NoReply:
    """Tell whether an error means a busy server, a rejected request or an unusable model."""
    said = _message(error)
    if key := os.environ.get(model.key_variable or "", "").strip():
        said = said.replace(key, "[key]") if len(key) > 8 else said
    status = getattr(error, "status_code", None)
    if isinstance(error, exceptions.ModelQuotaExceededError) or status == 402:
        return Unusable(f"the account is out of credit ({said})")
    if status in (401, 403):
        advice = f"check {model.key_variable}" if model.key_variable else "set `key_variable` for it"
        return Unusable(f"{model.place} refused the key: {advice} ({said})")
    if status in (404, 405):
        return Unusable(f"{model.place} has no such model, or the base URL is wrong ({said})")
    if status is None:
        if isinstance(error, exceptions.ModelConnectionError):
            return Unusable(f"cannot reach {model.place} ({said})")
        return Unusable(f"{model.place} does not answer like a model server ({said})")
    about_schema = any(word in said.lower() for word in _SCHEMA_WORDS)
    if status in (408, 409, 429) or (status >= 500 and not about_schema):
        return Busy(f"{model.place} keeps answering {status} ({said})", getattr(error, "retry_after", None))
    return Rejected(said)


def _message(error: BaseException) -> str:
    """Return the server's own words, if it sent any."""
    body: Any = getattr(error, "body", None)
    with suppress(KeyError, TypeError):
        body = body["error"]
    with suppress(KeyError, TypeError):
        body = body["message"]
    return one_line(body or error)
