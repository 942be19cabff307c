"""What a dream with a model would cost, with no call."""

from collections.abc import Sequence

from dreamwell.settings import Settings
from dreamwell.tasks.backends import backend, model_name
from dreamwell.tasks.prices import expected
from dreamwell.tasks.task import Model, Usage

_CHARACTERS_A_TOKEN = 3.5
_INSTRUCTIONS = 2000
_ANSWER = 2500
_TASK = 28_000


def forecast(analysts: Sequence[int], model: Model, settings: Settings) -> Usage:
    """From each analyst's input tokens. Later steps depend on the answers, so theirs are typical sizes."""
    if not analysts:
        return Usage()
    usual = backend(model_name(model, settings), settings)
    strong = backend(model_name(settings.organiser_model or model, settings), settings)
    answers = [min(_ANSWER, 300 + tokens // 10) for tokens in analysts]
    calls = [(usual, tokens, answer) for tokens, answer in zip(analysts, answers, strict=True)]
    # About every second analyst asks for more or needs a repair, and has a correction to be checked.
    calls += [(usual, _INSTRUCTIONS * 2, _ANSWER // 4), (strong, _INSTRUCTIONS, 200)] * (
        (len(analysts) + 1) // 2
    )
    # The organiser, and then the mending of cues.
    calls += [
        (strong, _INSTRUCTIONS + sum(answers), max(answers)),
        (strong, _INSTRUCTIONS + max(answers), 300),
    ]
    return sum((expected(by, read, written) for by, read, written in calls), Usage())


def person_forecast(readers: Sequence[tuple[int, int]], model: Model, settings: Settings) -> Usage:
    """From each reader's input and likely output tokens, in a dream about a person."""
    if not readers:
        return Usage()
    usual = backend(model_name(model, settings), settings)
    strong = backend(model_name(settings.organiser_model or model, settings), settings)
    calls = [(usual, read, written) for read, written in readers]
    # About every second reader needs a repair. The facts are then related, without most of their fields.
    calls += [(usual, _INSTRUCTIONS, _ANSWER // 4)] * (len(readers) // 2)
    calls.append((strong, _INSTRUCTIONS // 2 + sum(written for _, written in readers) // 2, 300))
    return sum((expected(by, read, written) for by, read, written in calls), Usage())


def rough_forecast(unread: int, model: Model, settings: Settings) -> Usage:
    """From the size of the conversation alone, which costs a rule dream no time."""
    tokens = int(min(unread, max(40_000, unread / 9)) / _CHARACTERS_A_TOKEN)
    tasks = -(-tokens // _TASK)
    return forecast([_INSTRUCTIONS + tokens // tasks for _ in range(tasks)], model, settings)
