"""A home for Codex with only the user's sign-in and model, since no flag keeps their AGENTS.md out."""

import os
import subprocess
import tempfile
import tomllib
from pathlib import Path
from typing import Any

import msgspec
import tomlkit

from dreamwell.encoding import decode
from dreamwell.errors import BadInput
from dreamwell.tasks.call import Unusable

_KEPT = (
    "model model_provider model_providers model_reasoning_effort openai_base_url chatgpt_base_url analytics "
    "forced_chatgpt_workspace_id forced_login_method"
)
_FEATURES_OFF = (
    "hooks memories plugins remote_plugin apps shell_tool unified_exec shell_snapshot view_image multi_agent "
    "goals image_generation browser_use computer_use sleep_tool tool_suggest daemon_auto_start "
    "daemon_updates unbounded_connection_retries"
)
_NO_TOOLS: dict[str, Any] = {
    "tool_mode": None,
    "multi_agent_version": None,
    "apply_patch_tool_type": None,
    "experimental_supported_tools": [],
    "supports_search_tool": False,
}
"""A model's entry in the catalogue switches these tools on, whatever the features say."""


def scratch_parent() -> Path | None:
    """Return where a task's folder must be for the sign-in to be linked into it. None for the usual place."""
    theirs = _users_home()
    other_drive = theirs.drive.lower() != Path(tempfile.gettempdir()).drive.lower()
    return theirs if other_drive and theirs.is_dir() else None


def make_home(folder: Path, program: str, effort: str | None) -> Path:
    """Make the home in a task's folder. Raises `Unusable` if the user's settings cannot be read."""
    theirs, home = _users_config(), folder / "home"
    home.mkdir()
    config = {key: theirs[key] for key in _KEPT.split() if key in theirs} | {
        "model_instructions_file": str(folder / "instructions.md"),
        "approval_policy": "never",
        "check_for_update_on_startup": False,
        "project_doc_max_bytes": 0,
        "web_search": "disabled",
        "tools": {"experimental_request_user_input": {"enabled": False}},
        "skills": {"include_instructions": False, "bundled": {"enabled": False}},
        "features": dict.fromkeys(_FEATURES_OFF.split(), False),
    }
    if effort:
        config["model_reasoning_effort"] = effort
    models = [entry | _NO_TOOLS for entry in _catalogue(program, home, theirs.get("model_catalog_json"))]
    if models:
        (home / "models.json").write_bytes(msgspec.json.encode({"models": models}))
        config["model_catalog_json"] = str(home / "models.json")
    (home / "config.toml").write_bytes(tomlkit.dumps(config).encode())
    sign_in = _users_home() / "auth.json"
    if sign_in.exists():
        # A link, not a copy: we never read it, and a renewed sign-in must reach the user's own file.
        try:
            (home / "auth.json").symlink_to(sign_in)
        except OSError:
            (home / "auth.json").hardlink_to(sign_in)
    return home


def sign_in_advice() -> str:
    """Return what to add to a failure if the sign-in is in the keyring, where it is filed under its home."""
    in_keyring = _users_config().get("cli_auth_credentials_store") in ("keyring", "auto")
    if not in_keyring or (_users_home() / "auth.json").exists():
        return ""
    return '; the keyring cannot be used: set `cli_auth_credentials_store = "file"` and sign in again'


def _users_home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or "~/.codex").expanduser().absolute()


def _users_config() -> dict[str, Any]:
    path = _users_home() / "config.toml"
    try:
        return tomllib.loads(decode(path.read_bytes()).text) if path.exists() else {}
    except (BadInput, tomllib.TOMLDecodeError) as error:
        raise Unusable(f"cannot read {path}: {error}") from error


class _Catalogue(msgspec.Struct):
    models: list[dict[str, Any]]


def _catalogue(program: str, home: Path, own_file: object) -> list[dict[str, Any]]:
    """Return the user's own list of models, or else the program's. An old program has none to show."""
    if own_file:
        path = _users_home() / Path(str(own_file)).expanduser()
        try:
            return msgspec.json.decode(path.read_bytes(), type=_Catalogue).models
        except (OSError, msgspec.DecodeError) as error:
            raise Unusable(f"cannot read {path}: {error}") from error
    try:
        shown = subprocess.run(
            [program, "debug", "models", "--bundled"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            cwd=home,
            env=os.environ | {"CODEX_HOME": str(home)},
            timeout=60,
            check=False,
        )
        return msgspec.json.decode(shown.stdout, type=_Catalogue).models
    except subprocess.TimeoutExpired as error:
        raise Unusable("`codex debug models` does not answer") from error
    except msgspec.DecodeError:
        return []
