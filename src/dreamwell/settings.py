"""The user's `settings.toml` in Dreamwell's home. Every key is optional; an unknown one is an error."""

from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from dreamwell.encoding import decode
from dreamwell.errors import BadInput

_MAX_BYTES = 1_000_000

Dollars = Annotated[float, msgspec.Meta(ge=0, le=1e9)]
Count = Annotated[int, msgspec.Meta(ge=1)]
TimeSpan = Annotated[float, msgspec.Meta(gt=0, le=1e9)]
HeaderName = Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z0-9_-]+\Z")]
Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]


class ModelSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A `[models."provider:name"]` table."""

    base_url: str | None = None
    key_variable: str | None = None
    """The environment variable that holds the key, if not the usual one, which `base_url` never gets."""
    input_price: Dollars | None = None
    """Dollars for a million tokens."""
    output_price: Dollars | None = None
    context_tokens: Count | None = None
    max_output_tokens: Count | None = None
    """Without it, the limit grows when a reply is cut off."""
    effort: Effort | None = None
    """How much the model is to think. None leaves that to the provider."""
    calls_per_minute: Count | None = None
    """For all the processes that share the database."""
    extra: dict[str, Any] = {}
    """Fields merged into each request's body."""
    headers: dict[HeaderName, str] = {}
    """Added to each request. `$NAME` in a value stands for that environment variable."""

    def __post_init__(self) -> None:
        if (self.input_price is None) != (self.output_price is None):
            raise ValueError("give both `input_price` and `output_price`, or neither")


class ServerSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The `[server]` table."""

    models: dict[str, str] = {}
    """The back end for each model name that clients may ask for. `*` stands for any other."""
    model: str = "rules"
    """The name that the server asks for in its own dreams."""
    dream_every_seconds: TimeSpan = 3600
    parallel_dreams: Count = 4
    retention_days: TimeSpan | None = None
    audit_days: TimeSpan = 365
    worker_timeout_seconds: TimeSpan = 30


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    redact: tuple[str, ...] = ()
    """Regular expressions for the user's own secrets."""
    max_new_notes: int | None = None
    guidance: Literal["minimal", "explicit"] = "minimal"
    model: str | None = None
    organiser_model: str | None = None
    budget_usd: Dollars = 2.0
    budget_tokens: Count = 2_000_000
    """The budget where a model's price is unknown."""
    parallel_tasks: Count = 4
    models: dict[str, ModelSettings] = {}
    server: ServerSettings = msgspec.field(default_factory=ServerSettings)


def settings_file(home: Path) -> Path:
    return home / "settings.toml"


def load_settings(home: Path) -> Settings:
    """Read the settings, or return the defaults if there is no file. Raises `BadInput` for a bad one."""
    path = settings_file(home)
    if not path.exists():
        return Settings()
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise BadInput("it is larger than 1 MB")
        return msgspec.toml.decode(decode(path.read_bytes()).text, type=Settings)
    except (OSError, BadInput, msgspec.DecodeError) as error:
        raise BadInput(f"cannot read {path}: {error}") from error
    except RecursionError as error:
        raise BadInput(f"cannot read {path}: it is nested too deeply") from error
