"""A scripted model on loopback that speaks Anthropic Messages, OpenAI chat completions and OpenAI Responses.

    with ModelServer(lambda request: Reply("hello")) as server:
        ...  # ANTHROPIC_BASE_URL is server.url, OPENAI_BASE_URL is server.url + "/v1"
    server.requests[0].text

It tests plumbing, never quality. Standard library only.
"""

import json
import threading
import uuid
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

APIS = {"/messages": "messages", "/chat/completions": "chat", "/responses": "responses"}
ERRORS = {
    400: "invalid_request_error",
    401: "authentication_error",
    404: "not_found_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}
_ids = count(1)


@dataclass(frozen=True)
class Request:
    api: str
    """`messages`, `chat` or `responses`."""
    headers: dict
    """By lower-case name."""
    body: dict
    number: int
    """How many requests came before it."""

    @property
    def text(self):
        """Every string of the system prompt and the conversation, tool results included."""
        parts = [self.body.get(key) for key in ("system", "instructions", "messages", "input")]
        return "\n".join(_strings(parts))

    @property
    def tools(self):
        """The names of the tools on offer."""
        tools = [tool.get("function", tool) for tool in self.body.get("tools") or []]
        return [tool.get("name") or tool["type"] for tool in tools]

    @property
    def tool_results(self):
        """The text of each tool result so far, in order. Its length tells a script which step it is at."""
        results = []
        for item in self.body.get("messages") or self.body.get("input") or []:
            if item.get("role") == "tool" or item.get("type", "").endswith("_call_output"):
                results.append(item.get("content", item.get("output")))
            elif isinstance(item.get("content"), list):
                results += [part.get("content") for part in item["content"] if part["type"] == "tool_result"]
        return ["\n".join(_strings(result)) for result in results]


@dataclass(frozen=True)
class Reply:
    text: str = ""
    calls: list = field(default_factory=list)
    """Tool calls, each as `(name, arguments)`. In Responses, a string of arguments makes a custom call,
    and a name may be `NAMESPACE.NAME`."""
    status: int = 200
    """With any other, `text` is the error's message."""
    headers: dict = field(default_factory=dict)
    stop: str = "end"
    """Or `refusal`, `length` (the output limit), or `cut` (the connection closes half-way), or a stop
    reason of Anthropic's."""
    stream_error: int | None = None
    """The status of an error that is sent half-way through a stream, after its 200."""
    input_tokens: int = 100
    """Besides those read from the cache."""
    output_tokens: int = 20
    cached_tokens: int = 0


class ModelServer:
    """`script(request)` gives a `Reply`, or text, or a dict to send as JSON. Scripts run side by side."""

    def __init__(self, script=lambda request: "Done."):
        self.script = script
        self.requests = []
        self._faults = []
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._server.shutdown()
        self._server.server_close()
        if self._faults:
            raise self._faults[0]

    def _reply(self, api, headers, body):
        with self._lock:
            request = Request(api, headers, body, len(self.requests))
            self.requests.append(request)
        try:
            reply = self.script(request)
        except Exception as fault:  # noqa: BLE001 (raised again in the test's own thread)
            self._faults.append(fault)
            return Reply(f"the script failed: {fault!r}", status=400)
        if isinstance(reply, Reply):
            return reply
        return Reply(reply if isinstance(reply, str) else json.dumps(reply, ensure_ascii=False))


def in_turn(*replies):
    """A script that gives these replies in order, and then repeats the last."""
    return lambda request: replies[min(request.number, len(replies) - 1)]


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_GET(self):
        self._error(404, f"nothing at {self.path}")

    def do_POST(self):
        data = self.rfile.read(int(self.headers.get("content-length", 0)))
        api = next((api for end, api in APIS.items() if self.path.partition("?")[0].endswith(end)), None)
        if api is None:
            return self.do_GET()
        body = json.loads(data)
        reply = self.server.model._reply(api, {k.lower(): v for k, v in self.headers.items()}, body)
        if reply.status != 200:
            return self._error(reply.status, reply.text, reply.headers)
        if reply.stream_error and not body.get("stream"):
            return self._error(reply.stream_error, "")
        whole, events = {"messages": _messages, "chat": _chat, "responses": _responses}[api](body, reply)
        if body.get("stream"):
            kind, pieces = "text/event-stream", [_event(event) for event in events]
        else:
            kind, pieces = "application/json", _halves(json.dumps(whole))
        sent = pieces[: max(1, (len(pieces) - 1) // 2)] if reply.stop == "cut" else pieces
        if reply.stream_error:
            kind_of_error = ERRORS.get(reply.stream_error, "api_error")
            error = {"type": kind_of_error, "code": reply.stream_error, "message": kind_of_error}
            sent = [*pieces[:2], _event({"type": "error", "error": error})]
        return self._send(200, {"content-type": kind, **reply.headers}, "".join(sent))

    def _error(self, status, message, headers=()):
        error = {"type": ERRORS.get(status, "api_error"), "message": message or f"status {status}"}
        headers = {"content-type": "application/json", **dict(headers)}
        self._send(status, headers, json.dumps({"type": "error", "error": error}))

    def _send(self, status, headers, text):
        with suppress(ConnectionError):  # tests kill clients
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(text.encode())


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item)
    elif isinstance(value, dict):
        yield from _strings(
            [item for key, item in value.items() if key not in ("type", "role", "cache_control")]
        )


def _halves(text):
    return [text[: len(text) // 2], text[len(text) // 2 :]]


def _event(event):
    if isinstance(event, str):
        return f"data: {event}\n\n"
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


def _messages(body, reply):
    blocks = [{"type": "text", "text": reply.text}] if reply.text else []
    blocks += [
        {"type": "tool_use", "id": f"toolu_{next(_ids)}", "name": name, "input": arguments}
        for name, arguments in reply.calls
    ]
    usual = "tool_use" if reply.calls else "end_turn"
    stop = {"end": usual, "cut": usual, "length": "max_tokens"}.get(reply.stop, reply.stop)
    usage = {
        "input_tokens": reply.input_tokens,
        "output_tokens": reply.output_tokens,
        "cache_read_input_tokens": reply.cached_tokens,
        "cache_creation_input_tokens": 0,
    }
    head = {"id": f"msg_{next(_ids)}", "type": "message", "role": "assistant", "model": body["model"]}
    ending = {"stop_reason": stop, "stop_sequence": None}
    start = {**head, "content": [], "stop_reason": None, "usage": {**usage, "output_tokens": 1}}
    events = [{"type": "message_start", "message": start}]
    for index, block in enumerate(blocks):
        if block["type"] == "text":
            empty = {**block, "text": ""}
            deltas = [{"type": "text_delta", "text": half} for half in _halves(block["text"])]
        else:
            empty = {**block, "input": {}}
            deltas = [{"type": "input_json_delta", "partial_json": json.dumps(block["input"])}]
        events.append({"type": "content_block_start", "index": index, "content_block": empty})
        events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        events.append({"type": "content_block_stop", "index": index})
    events += [{"type": "message_delta", "delta": ending, "usage": usage}, {"type": "message_stop"}]
    return {**head, **ending, "content": blocks, "usage": usage}, events


def _chat(body, reply):
    calls = [
        {
            "index": index,
            "id": f"call_{next(_ids)}",
            "type": "function",
            "function": {"name": name, "arguments": json.dumps(arguments)},
        }
        for index, (name, arguments) in enumerate(reply.calls)
    ]
    stop = "length" if reply.stop == "length" else "tool_calls" if calls else "stop"
    key, text = ("refusal", reply.text or "No.") if reply.stop == "refusal" else ("content", reply.text)
    read = reply.input_tokens + reply.cached_tokens
    usage = {
        "prompt_tokens": read,
        "completion_tokens": reply.output_tokens,
        "total_tokens": read + reply.output_tokens,
        "prompt_tokens_details": {"cached_tokens": reply.cached_tokens},
    }
    head = {"id": f"chatcmpl-{next(_ids)}", "created": 1, "model": body["model"]}
    called = {"tool_calls": calls} if calls else {}
    deltas = [{"role": "assistant"}, *({key: half} for half in _halves(text)), *([called] if calls else [])]
    choices = [{"index": 0, "delta": delta, "finish_reason": None} for delta in deltas]
    choices.append({"index": 0, "delta": {}, "finish_reason": stop})
    chunk = {**head, "object": "chat.completion.chunk"}
    events = [{**chunk, "choices": [choice]} for choice in choices]
    events += [{**chunk, "choices": [], "usage": usage}, "[DONE]"]
    message = {"role": "assistant", "content": None, key: text, **called}
    choice = {"index": 0, "message": message, "finish_reason": stop}
    return {**head, "object": "chat.completion", "choices": [choice], "usage": usage}, events


def _response_call(name, given):
    namespace, _, name = name.rpartition(".")
    call = {"call_id": f"call_{uuid.uuid4().hex[:24]}", "name": name}
    if namespace:
        call["namespace"] = namespace
    if isinstance(given, str):
        return {"type": "custom_tool_call", **call, "input": given}
    return {"type": "function_call", **call, "arguments": json.dumps(given)}


def _responses(body, reply):
    part = {"type": "output_text", "text": reply.text, "annotations": []}
    if reply.stop == "refusal":
        part = {"type": "refusal", "refusal": reply.text or "No."}
    items = [{"type": "message", "id": f"msg_{next(_ids)}", "role": "assistant", "content": [part]}]
    items = items if reply.text or not reply.calls else []
    items += [_response_call(name, given) for name, given in reply.calls]
    read = reply.input_tokens + reply.cached_tokens
    usage = {
        "input_tokens": read,
        "input_tokens_details": {"cached_tokens": reply.cached_tokens},
        "output_tokens": reply.output_tokens,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": read + reply.output_tokens,
    }
    head = {"id": f"resp_{next(_ids)}", "object": "response", "created_at": 1, "model": body["model"]}
    whole = {**head, "status": "completed", "output": items, "usage": usage}
    if reply.stop == "length":
        whole |= {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
    events = [{"type": "response.created", "response": {**head, "status": "in_progress", "output": []}}]
    for index, item in enumerate(items):
        events.append({"type": "response.output_item.done", "output_index": index, "item": item})
    return whole, [*events, {"type": f"response.{whole['status']}", "response": whole}]
