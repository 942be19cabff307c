"""One task on one back end, from the budget check to the saved answer.

All that it needs is plain data or in the database, so any process can run it, and running it again is free.
"""

import random
from dataclasses import dataclass, replace
from threading import Event

import msgspec

from dreamwell.database.connection import Database
from dreamwell.errors import BadInput, DreamwellError
from dreamwell.settings import Settings
from dreamwell.tasks import ledger
from dreamwell.tasks.backends import PROGRAMS, Backend, backend
from dreamwell.tasks.call import (
    CANCELED,
    CUT_OFF,
    IMPORTING,
    TOO_LONG,
    Busy,
    NoReply,
    Reply,
    Request,
    TooLarge,
    Unusable,
    WrongLimitName,
    dropped_reply,
    one_line,
)
from dreamwell.tasks.prices import estimate_input, estimate_tokens, priced
from dreamwell.tasks.schemas import read_answer, to_json
from dreamwell.tasks.task import Cause, Function, Schema, Usage

BAD_REPLIES_A_TASK = 3
BAD_REPLIES_A_JOB = 6
"""And one more for every four answers, so that a long job survives a few."""
BUSY_TRIES = 7
FIRST_PAUSE_SECONDS = 1.0
LONGEST_PAUSE_SECONDS = 120.0

_other_limit_name: dict[tuple[str | None, str], bool] = {}
"""By address and model: whether the server has turned out to want the output limit under its other name."""


class TaskOutcome(msgspec.Struct, frozen=True):
    answer: str | None = None
    """JSON that fits the schema."""
    reason: str = ""
    cause: Cause = "failed"
    """This and `reason` say why there is no answer."""
    final: bool = False
    """Whether the model's other tasks would fail for the same reason."""
    final_if_repeated: bool = False
    """Whether that is to be assumed once a second task has failed in the same words."""


def run_request(
    database: Database,
    request: Request,
    settings: Settings,
    stop: Event | None = None,
    function: Function | None = None,
) -> TaskOutcome:
    """Ask until there is an answer or a reason to give up. `function` is the model, if that is a callable."""
    run = _Run(database, request, settings, backend(request.model, settings), stop or Event(), function)
    try:
        return run.outcome()
    except ledger.OverBudget as error:
        return TaskOutcome(reason=str(error), cause="over_budget")
    except Unusable as error:
        return TaskOutcome(reason=f"cannot use {request.model}: {error}", final=True)


def ask_function(function: Function, prompt: str, schema: Schema) -> str:
    """Return a function's answer to a task that a server handed out, and keeps the account of.

    Raises `DreamwellError` if it gives none that fits the schema.
    """
    fault = None
    for _ in range(BAD_REPLIES_A_TASK):
        reply = _call_function(function, _asked_again(prompt, fault) if fault else prompt, schema)
        fault = reply.fault
        try:
            if not fault:
                return read_answer(reply.text, schema)
        except BadInput as error:
            fault = str(error)
    raise DreamwellError(f"gave up after {BAD_REPLIES_A_TASK} tries: {fault}")


@dataclass
class _Run:
    database: Database
    request: Request
    settings: Settings
    model: Backend
    stop: Event
    function: Function | None
    plain: bool = False
    busy: int = 0
    renamed_limit: bool = False
    ceiling: int | None = None
    """The most output to ask for, once the server has refused more."""

    def outcome(self) -> TaskOutcome:
        """Try until there is an answer or a reason to stop. Raises `Unusable` or `OverBudget`."""
        request = self.request
        while True:
            if saved := ledger.saved_answers(self.database, request.store, [request.key]):
                return TaskOutcome(saved[request.key])
            if self.stop.is_set():
                return TaskOutcome(reason=CANCELED, cause="canceled")
            past = ledger.history(self.database, request)
            if past.bad >= BAD_REPLIES_A_JOB + past.answered // 4:
                fault = _advised(past.last_fault)
                reason = f"cannot use {request.model}: too many of its replies were useless ({fault})"
                return TaskOutcome(reason=reason, cause="bad_replies", final=True)
            if len(past.faults) >= BAD_REPLIES_A_TASK:
                reason = f"gave up after {len(past.faults)} tries: {_advised(past.faults[-1])}"
                return TaskOutcome(reason=reason, cause="bad_replies")
            if lack := self.model.lacks():
                raise Unusable(lack)
            self.plain |= past.plain
            if outcome := self._try(past):
                return outcome

    def _try(self, past: ledger.TaskHistory) -> TaskOutcome | None:
        """Make one call if the budget allows. Returns None where it is worth going round again."""
        request = self.request
        if past.faults:
            request = msgspec.structs.replace(request, prompt=_asked_again(request.prompt, past.faults[-1]))
        limit = self._output_limit(request, past.cut_offs)
        if limit < min(request.output_tokens, self.model.output_limit(0)):
            return TaskOutcome(reason=f"the task is too long for the `context_tokens` of {request.model}")
        with self.database.write() as connection:
            entry = ledger.enter(connection, request, self.settings, limit)
        if entry is None:
            self.stop.wait(0.2)
            return None
        rate = self.model.settings.calls_per_minute
        if rate and self.stop.wait(ledger.take_turn(self.database, request.model, rate)):
            ledger.cancel_call(self.database, entry.id)
            return None
        server = (self.model.base_url, request.model)
        other_name = _other_limit_name.get(server, False)
        try:
            reply = self._call(request, entry.output_limit, other_name)
        except NoReply as error:
            self._write_off(entry, error.paid)
            if isinstance(error, WrongLimitName) and not self.renamed_limit:
                _other_limit_name[server], self.renamed_limit = not other_name, True
                return None
            return self._turned_away(error, entry.output_limit, past)
        except BaseException:
            self._settle(entry, dropped_reply(canceled=True), limit)
            raise
        if outcome := self._settle(entry, reply, limit):
            return outcome
        if reply.fault == TOO_LONG and self._output_limit(request, past.cut_offs + 1) <= limit:
            return TaskOutcome(
                reason=f"gave up at {limit:,} tokens: {_advised(TOO_LONG)}", cause="bad_replies"
            )
        if reply.fault == CUT_OFF and len(past.faults) + 1 < BAD_REPLIES_A_TASK:
            self.stop.wait(FIRST_PAUSE_SECONDS * 2 ** len(past.faults))
        return None

    def _output_limit(self, request: Request, cut_offs: int) -> int:
        limits = [self.model.output_limit(cut_offs)]
        if self.ceiling:
            limits.append(self.ceiling)
        if context := self.model.settings.context_tokens:
            limits.append(context - estimate_input(request.instructions, request.prompt, request.schema))
        return min(limits)

    def _call(self, request: Request, output_limit: int, other_limit_name: bool) -> Reply:
        if self.function:
            return _call_function(self.function, request.whole_prompt, request.schema)
        if self.model.provider in PROGRAMS:
            from dreamwell.tasks.programs import call_program

            return call_program(self.model, request, output_limit, self.stop)
        with IMPORTING:
            from dreamwell.tasks.servers import call_server
        return call_server(
            self.model, request, output_limit, self.stop, plain=self.plain, other_limit_name=other_limit_name
        )

    def _write_off(self, entry: ledger.LedgerEntry, paid: Reply | None) -> None:
        """Close a call that gave nothing. What it cost stays in the spend, and the model is not blamed."""
        if paid is None:
            ledger.cancel_call(self.database, entry.id)
            return
        with self.database.write() as connection:
            ledger.settle(connection, entry.id, self._usage(entry, paid))

    def _turned_away(self, error: NoReply, limit: int, past: ledger.TaskHistory) -> TaskOutcome | None:
        """Deal with a call that got no reply: wait, lower the limit, try without a schema, or give up."""
        if isinstance(error, Unusable):
            raise error
        if isinstance(error, Busy):
            self.busy += 1
            pause = FIRST_PAUSE_SECONDS * 2 ** (self.busy - 1) if error.seconds is None else error.seconds
            if self.busy >= BUSY_TRIES or pause > LONGEST_PAUSE_SECONDS:
                raise Unusable(f"{error}; try again later")
            self.stop.wait(pause * random.uniform(1, 1.25))
            return None
        rejection = f"{self.request.model} rejected the request: {error}"
        if isinstance(error, TooLarge):
            if limit <= self.request.output_tokens:
                return TaskOutcome(reason=f"{rejection}; set its `context_tokens`, and tasks are made to fit")
            self.ceiling = max(limit // 2, self.request.output_tokens)
            return None
        # Servers word their refusal of a schema in too many ways to tell it from any other.
        if not self.plain:
            self.plain = True
            return None
        return TaskOutcome(reason=rejection, final_if_repeated=not past.answered)

    def _settle(self, entry: ledger.LedgerEntry, reply: Reply, wanted_limit: int) -> TaskOutcome | None:
        """Record a reply's cost and its answer or fault. Returns None if the task is to be tried again."""
        answer, fault = None, reply.fault
        if not fault:
            try:
                answer = read_answer(reply.text, self.request.schema)
            except BadInput as error:
                fault = str(error)
        starved = reply.stopped_by == "output_limit" and entry.output_limit < wanted_limit
        blamed = None if starved or reply.stopped_by == "cancel" else fault
        with self.database.write() as connection:
            usage = self._usage(entry, reply)
            ledger.settle(connection, entry.id, usage, answer=answer, fault=blamed, plain=self.plain)
        if starved:
            return TaskOutcome(reason="the budget ran out in the middle of a reply", cause="over_budget")
        return TaskOutcome(answer) if answer else None

    def _usage(self, entry: ledger.LedgerEntry, reply: Reply) -> Usage:
        """Return the usage that the back end reported, or else our estimate."""
        usage = reply.usage
        if usage is None or not usage.input_tokens:
            usage = replace(entry.estimate, output_tokens=estimate_tokens(reply.text), cost_usd=None)
        own_price = self.model.settings.input_price is not None
        return priced(usage, self.model) if usage.cost_usd is None or own_price else usage


def _call_function(function: Function, prompt: str, schema: Schema) -> Reply:
    try:
        given = function(prompt, schema)
        return Reply(given if isinstance(given, str) else to_json(given))
    except Exception as error:  # noqa: BLE001 (the user's code, and its failure is reported)
        return Reply(fault=f"the function raised {type(error).__name__}: {one_line(error)}")


def _asked_again(prompt: str, fault: str) -> str:
    return f"{prompt}\n\nAn earlier reply to this could not be used: {fault}"


def _advised(fault: str | None) -> str | None:
    """Return a fault with its cure, if the user has one."""
    if fault == TOO_LONG:
        return f"{fault}; raise the model's `max_output_tokens`, or lower its `effort`"
    return fault
