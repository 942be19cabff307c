"""Which model a dream, a wiki or an evaluation is to use."""

from dreamwell.errors import BadInput
from dreamwell.settings import Settings
from dreamwell.tasks.task import Model

RULES = "rules"
"""Given in place of a model, it asks for none."""


class BadModel(BadInput):
    """The name is no model's, or no model was given where one is needed."""


def wanted_model(settings: Settings, asked: Model | None) -> Model | None:
    """Return the model that was asked for, or else the one in the settings. None stands for rules alone."""
    model = asked or settings.model
    if not model or model == RULES:
        return None
    return model


def choose_model(settings: Settings, asked: Model | None, *, will_call: bool = True) -> str | None:
    """Return the name of the wanted model, once it has been checked. None stands for rules alone.

    Raises `BadModel` for a wrong name. If this process `will_call` the model, a missing key or program
    raises `BadInput`, before any work is done.
    """
    model = wanted_model(settings, asked)
    if model is None:
        return None
    # A dream by rules alone does without this import.
    from dreamwell.tasks.backends import check_model, model_name

    try:
        name = model_name(model, settings)
    except BadInput as error:
        raise BadModel(str(error)) from error
    if will_call:
        check_model(model, settings)
    return name
