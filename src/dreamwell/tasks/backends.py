"""What a `--model` value means, and which of them this machine seems to have. Nothing is run or contacted."""

import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from dreamwell.atomic import replace_file
from dreamwell.encoding import decode
from dreamwell.errors import BadInput
from dreamwell.settings import ModelSettings, Settings, load_settings, settings_file
from dreamwell.tasks.task import Model

AGENT = "agent"
FUNCTION = "function"
PROGRAMS = {"claude-cli": "claude", "codex-cli": "codex"}
SERVERS = ("anthropic", "openai", "ollama")

_CHEAP = {"anthropic": "claude-haiku-5-5", "openai": "gpt-6-luna"}
_THINKERS = re.compile(r"(claude-)?(haiku|sonnet|opus|fable|mythos)(-[5-9]|$)|gpt-[5-9]|o\d")
_LARGEST_OUTPUT_LIMIT = 64_000


@dataclass(frozen=True)
class Backend:
    provider: str
    name: str
    settings: ModelSettings

    @property
    def base_url(self) -> str | None:
        """None for the provider's own server."""
        if self.settings.base_url or self.provider not in SERVERS:
            return self.settings.base_url
        if self.provider != "ollama":
            return os.environ.get(f"{self.provider.upper()}_BASE_URL") or None
        host = os.environ.get("OLLAMA_HOST", "").rstrip("/") or "127.0.0.1"
        if "://" not in host:
            host = f"http://{host}" if ":" in host else f"http://{host}:11434"
        return f"{host}/v1"

    @property
    def key_variable(self) -> str | None:
        """A provider's key is not sent to a server named in the settings, unless they ask for that."""
        if self.settings.key_variable or self.settings.base_url or self.provider not in _CHEAP:
            return self.settings.key_variable
        usual = f"{self.provider.upper()}_API_KEY"
        if self.provider == "anthropic" and not _variable(usual) and _variable("ANTHROPIC_AUTH_TOKEN"):
            return "ANTHROPIC_AUTH_TOKEN"
        return usual

    @property
    def key(self) -> str:
        return _variable(self.key_variable or "")

    @property
    def uses_profile(self) -> bool:
        """Whether Anthropic's library is to sign in by itself, with a profile or by federation."""
        if self.provider != "anthropic" or self.key or self.settings.base_url or self.settings.key_variable:
            return False
        return bool(_variable("ANTHROPIC_PROFILE") or _variable("ANTHROPIC_FEDERATION_RULE_ID"))

    @property
    def headers(self) -> dict[str, str]:
        return {name: os.path.expandvars(value).strip() for name, value in self.settings.headers.items()}

    @property
    def thinks_unasked(self) -> bool:
        """Whether the model is of a family that thinks before it answers, unless it is told otherwise."""
        return bool(_THINKERS.match(self.name)) or (self.provider in PROGRAMS and not self.name)

    def output_limit(self, cut_offs: int) -> int:
        """Return the user's limit, or else the usual one, doubled for each reply that has been cut off."""
        if self.settings.max_output_tokens:
            return self.settings.max_output_tokens
        # Many other servers refuse a limit above 8,192.
        usual = 8_000 if self.base_url and not self.thinks_unasked else 16_000
        return min(usual << cut_offs, _LARGEST_OUTPUT_LIMIT)

    def lacks(self) -> str | None:
        """Return what stands in the way of a call, as far as can be told without making one."""
        if self.provider in PROGRAMS and not shutil.which(PROGRAMS[self.provider]):
            return f"the program `{PROGRAMS[self.provider]}` is not on PATH"
        if self.base_url and not _host(self.base_url):
            return "its base URL must look like http://HOST:PORT/PATH"
        needs_key = self.settings.key_variable or not self.base_url
        if self.key_variable and needs_key and not (self.key or self.uses_profile):
            return f"set {self.key_variable} to your key"
        for name, value in self.headers.items():
            if value.startswith("$") or not (value.isascii() and value.isprintable()):
                return f"its header {name} must be one line of ASCII, and any variable in it must be set"
        return None

    @property
    def place(self) -> str:
        """The server, without any password that its address holds."""
        return _host(self.base_url) if self.base_url else f"{self.provider}'s server"


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def _host(url: str) -> str:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        return ""
    return parts.netloc.rpartition("@")[2] if valid else ""


def model_name(model: Model, settings: Settings) -> str:
    """Return the name under which a model's calls are counted. Raises `BadInput` for an unknown one."""
    if not isinstance(model, str):
        return f"{FUNCTION}:{getattr(model, '__name__', type(model).__name__)}"
    found = backend(model, settings)
    if model == AGENT or found.provider in PROGRAMS or (found.provider in SERVERS and found.name.strip()):
        return model
    raise BadInput(
        f"{model!r} names no model: use anthropic:NAME, openai:NAME, ollama:NAME, "
        "claude-cli[:NAME], codex-cli[:NAME] or agent"
    )


def backend(model: str, settings: Settings) -> Backend:
    provider, _, name = model.partition(":")
    return Backend(provider, name, settings.models.get(model, ModelSettings()))


def check_model(model: Model, settings: Settings) -> None:
    """Raise `BadInput` before any work starts if the name is wrong, or its key or program is missing."""
    name = model_name(model, settings)
    if lack := backend(name, settings).lacks():
        raise BadInput(f"cannot use {name}: {lack}")


@dataclass(frozen=True)
class Available:
    model: str
    """The value for `--model`."""
    reason: str
    exact: bool = True
    """False if the user must put a model's name in place of `NAME`."""


def available_backends(settings: Settings) -> list[Available]:
    """Return the models that this host can use, the likeliest first. `agent` is always last."""
    found = [
        Available(model, "it is in your settings")
        for model in settings.models
        if model.partition(":")[0] in (*SERVERS, *PROGRAMS) and not backend(model, settings).lacks()
    ]
    for provider, cheap in _CHEAP.items():
        url, name = f"{provider.upper()}_BASE_URL", f"{provider.upper()}_MODEL"
        usual = Backend(provider, cheap, ModelSettings())
        if os.environ.get(url):
            named = os.environ.get(name) or (cheap if provider == "anthropic" else None)
            found.append(Available(f"{provider}:{named or 'NAME'}", f"{url} is set", exact=bool(named)))
        elif usual.key:
            found.append(Available(f"{provider}:{cheap}", f"{usual.key_variable} is set"))
    for model, program in (("claude-cli:haiku", "claude"), ("codex-cli", "codex")):
        if shutil.which(program):
            found.append(Available(model, f"`{program}` is installed"))
    if shutil.which("ollama"):
        named = _ollama_model()
        reason = "`ollama` is installed; start it with OLLAMA_CONTEXT_LENGTH=40000 or more"
        found.append(Available(f"ollama:{named or 'NAME'}", reason, exact=bool(named)))
    found.append(Available(AGENT, "the agent that you are talking to answers, and needs no key"))
    return list({available.model: available for available in found}.values())


def _ollama_model() -> str | None:
    """Return the model that Ollama pulled last."""
    folder = Path(os.environ.get("OLLAMA_MODELS") or "~/.ollama/models").expanduser()
    try:
        pulled = [path for path in folder.glob("manifests/*/library/*/*") if "embed" not in path.parent.name]
        newest = max(pulled, key=lambda path: path.stat().st_mtime, default=None)
    except OSError:
        return None
    return f"{newest.parent.name}:{newest.name}" if newest else None


def remember_model(home: Path, model: str) -> None:
    """Set `model` in the settings file, keeping its comments, layout and encoding."""
    import tomlkit

    model_name(model, load_settings(home))
    path = settings_file(home).resolve()
    try:
        home.mkdir(parents=True, exist_ok=True, mode=0o700)
        old = decode(path.read_bytes() if path.exists() else b"")
        document = tomlkit.parse(old.text)
        document["model"] = model
        replace_file(path, old.encode(document.as_string()))
    except OSError as error:
        raise BadInput(f"cannot write {path}: {error.strerror}") from error
