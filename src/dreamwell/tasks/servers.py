"""One call to Anthropic's API or an OpenAI-compatible one. The only module that imports a model library.

It sends no tools and no sampling settings, which current models refuse, and never retries, so that the ledger
sees every request.
"""

import asyncio
import logging
import time
from functools import cache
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
    Rejected,
    Reply,
    Request,
    Unusable,
    dropped_reply,
    one_line,
)
from dreamwell.tasks.prices import estimate_tokens
from dreamwell.tasks.schemas import strict, to_json
from dreamwell.tasks.server_faults import cut_prompt, no_reply
from dreamwell.tasks.task import Schema, Usage

_FAULTS = {"content_filter": REFUSED, "error": CUT_OFF, None: CUT_OFF}


def call_server(
    model: Backend, request: Request, output_limit: int, stop: Event, *, plain: bool, other_limit_name: bool
) -> Reply:
    """Make one call over HTTP. With `plain`, the schema is only described in the instructions."""

    async def watched() -> Reply:
        call = asyncio.create_task(_call(model, request, output_limit, plain, other_limit_name))
        deadline = time.monotonic() + CALL_SECONDS
        while not (call.done() or stop.is_set() or time.monotonic() > deadline):
            await asyncio.wait([call], timeout=0.1)
        if call.done():
            return call.result()
        return dropped_reply(canceled=stop.is_set())

    return asyncio.run(watched())


async def _call(
    model: Backend, request: Request, output_limit: int, plain: bool, other_limit_name: bool
) -> Reply:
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
    extra = _extra_body(model, None if plain else strict(request.schema))
    options: Any = {"max_tokens": output_limit, "extra_body": extra or None}
    if model.provider == "anthropic":
        options["anthropic_cache_instructions"] = True
    messages = [ModelRequest([UserPromptPart(request.prompt)])]
    client, served = _connect(model, other_limit_name)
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
            reply = _reply(stream.get())
    except exceptions.AgentRunError as error:
        return _broken_reply(model, error, stream)
    except exceptions.UserError as error:
        raise Rejected(one_line(error)) from error
    except _sign_in_errors(model) as error:
        raise Unusable(f"cannot sign in: {one_line(error)}") from error
    tokens_read = reply.usage.input_tokens if reply.usage else 0
    if fault := cut_prompt(model, instructions + request.prompt, tokens_read):
        fault.paid = reply
        raise fault
    return reply


def _sign_in_errors(model: Backend) -> tuple[type[Exception], ...]:
    """Return what the library raises when a profile gives it no token, which it asks for only as it sends."""
    if not model.uses_profile:
        return ()
    from anthropic import AnthropicError

    return (AnthropicError,)


def _broken_reply(model: Backend, error: exceptions.AgentRunError, stream: StreamedResponse | None) -> Reply:
    """Return what came of a call that broke off. Raises `NoReply` if the server said why, or is absent."""
    arrived = _reply(stream.get(), broken=True) if stream else None
    garbled = isinstance(error, exceptions.UnexpectedModelBehavior | exceptions.ModelTimeoutError)
    explained = getattr(error, "in_stream", False) and not isinstance(error, exceptions.ModelConnectionError)
    if explained or not (arrived or garbled):
        fault = no_reply(model, error)
        fault.paid = arrived
        raise fault from error
    return arrived or Reply(
        fault=f"{model.place} sent nothing like an answer; check its address ({one_line(error)})"
    )


def _extra_body(model: Backend, schema: Schema | None) -> dict[str, Any]:
    """Return `effort` and `extra` as fields of the body.

    The libraries let such a field replace theirs whole, so what they would put in it is repeated here.
    """
    effort = model.settings.effort
    fields: dict[str, Any] = {}
    nested: dict[str, Any] = {}
    if model.provider == "anthropic":
        if effort:
            fields["output_config"] = {"effort": effort}
        if schema:
            nested["output_config"] = {"format": {"type": "json_schema", "schema": schema}}
    else:
        if effort:
            fields["reasoning_effort"] = effort
        nested["stream_options"] = {"include_usage": True}
        if schema:
            described = {"name": "answer", "schema": schema, "strict": True}
            nested["response_format"] = {"type": "json_schema", "json_schema": described}
    fields = _merged(fields, model.settings.extra)
    return _merged({name: value for name, value in nested.items() if name in fields}, fields)


def _merged(base: dict[str, Any], added: dict[str, Any]) -> dict[str, Any]:
    """Merge tables at every depth. One of another `type` is a different thing, and replaces the old one."""
    merged = dict(base)
    for name, new in added.items():
        old = base.get(name)
        tables = isinstance(old, dict) and isinstance(new, dict)
        if tables and new.get("type") in (None, base[name].get("type")):
            merged[name] = _merged(base[name], new)
        else:
            merged[name] = new
    return merged


def _connect(model: Backend, other_limit_name: bool) -> tuple[Any, Model]:
    # The clients insist on a key even for a server that wants none.
    options: dict[str, Any] = {
        "api_key": model.key or "none",
        "max_retries": 0,
        "default_headers": model.headers,
    }
    if model.base_url:
        options["base_url"] = model.base_url
    # The library's list of models ages, so the server gets to say whether it takes a schema.
    profile: Any = {"supports_json_schema_output": True, "json_schema_transformer": None, "deprecation": None}
    if model.provider == "anthropic":
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        anthropic = AnthropicProvider(anthropic_client=_anthropic_client(model, options))
        _tell_if_retired(model.name, anthropic.model_profile(model.name))
        return anthropic.client, AnthropicModel(model.name, provider=anthropic, profile=profile)
    from openai import AsyncOpenAI
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    openai = OpenAIProvider(openai_client=AsyncOpenAI(**options))
    _tell_if_retired(model.name, openai.model_profile(model.name))
    # Compatible servers know the limit as `max_tokens`, and some ignore OpenAI's newer name for it.
    newer_name = not model.base_url or model.name.startswith("gpt-")
    profile["openai_chat_supports_max_completion_tokens"] = newer_name != other_limit_name
    return openai.client, OpenAIChatModel(model.name, provider=openai, profile=profile)


def _anthropic_client(model: Backend, options: dict[str, Any]) -> Any:
    from anthropic import AnthropicError, AsyncAnthropic

    if model.uses_profile:
        del options["api_key"]
    elif model.key_variable == "ANTHROPIC_AUTH_TOKEN":
        options["auth_token"] = options.pop("api_key")
    elif model.base_url and model.key and "x-api-key" not in map(str.lower, model.headers):
        # The library sends a key only as a bearer token, and some gateways look for it here.
        options["default_headers"] = {"x-api-key": model.key} | model.headers
    try:
        return AsyncAnthropic(**options)
    except AnthropicError as error:
        raise Unusable(f"cannot sign in: {one_line(error)}") from error


def _tell_if_retired(name: str, profile: Any) -> None:
    if deprecation := (profile or {}).get("deprecation"):
        _warn_once(f"{name} is retired, or soon will be. See {deprecation.source_url}")


@cache
def _warn_once(line: str) -> None:
    logging.getLogger(__name__).warning(line)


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
    if (response.provider_details or {}).get("finish_reason") == "schema_enforcement_failed":
        return Reply(text, usage, fault="the server could not hold the reply to the schema")
    return Reply(text, usage, fault=_FAULTS.get(response.finish_reason))
