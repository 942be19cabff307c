"""The system's own timers. Each is given one command and a time of day, and touches no entry but ours."""

import os
import plistlib
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from xml.sax.saxutils import escape

from dreamwell.atomic import replace_file
from dreamwell.errors import BadInput, DreamwellError

# By default a task does not start on batteries, and a start that was missed is not made up for.
_WINDOWS_TASK = """\
<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <RegistrationInfo><Description>Dreamwell's nightly dream</Description></RegistrationInfo>
  <Triggers>
    <CalendarTrigger>
      <StartBoundary>{start}</StartBoundary>
      <ScheduleByDay><DaysInterval>1</DaysInterval></ScheduleByDay>
    </CalendarTrigger>
  </Triggers>
  <Principals>
    <Principal id="Author"><LogonType>InteractiveToken</LogonType></Principal>
  </Principals>
  <Settings>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <StartWhenAvailable>true</StartWhenAvailable>
  </Settings>
  <Actions Context="Author">
    <Exec><Command>{program}</Command><Arguments>{arguments}</Arguments></Exec>
  </Actions>
</Task>
"""


@dataclass(frozen=True)
class Nightly:
    command: list[str]
    hour: int
    minute: int


def usual_timer() -> str:
    """Return the name of the timer that this system usually has."""
    if own := {"darwin": "launchd", "win32": "schtasks"}.get(sys.platform):
        return own
    if shutil.which("systemctl"):
        session = _run("systemctl", "--user", "show-environment", check=False)
        if session.returncode == 0:
            return "systemd"
    if shutil.which("crontab"):
        return "cron"
    raise DreamwellError(
        "found neither a systemd user session nor crontab; have your own timer run `dreamwell dream`"
    )


def set_timer(timer: str, name: str, nightly: Nightly | None) -> None:
    """Create or replace the timer of that name, or with None remove it."""
    if nightly and not all(word.isprintable() for word in nightly.command):
        raise BadInput("a timer cannot be given a path with a control character in it")
    TIMERS[timer](name, nightly)


def _systemd(name: str, nightly: Nightly | None) -> None:
    folder = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "systemd", "user")
    service, timer = folder / f"{name}.service", folder / f"{name}.timer"
    if nightly is None:
        _run("systemctl", "--user", "disable", "--now", timer.name, check=False)
        service.unlink(missing_ok=True)
        timer.unlink(missing_ok=True)
        _run("systemctl", "--user", "daemon-reload", check=False)
        return
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "%": "%%"})
    program, *arguments = (f'"{word.translate(escapes)}"' for word in nightly.command)
    line = " ".join([program, *(word.replace("$", "$$") for word in arguments)])
    unit = "[Unit]\nDescription=Dreamwell's nightly dream\n\n"
    _save(service, f"{unit}[Service]\nType=oneshot\nNice=10\nExecStart={line}\n")
    when = f"OnCalendar=*-*-* {nightly.hour:02}:{nightly.minute:02}:00\nPersistent=true"
    _save(timer, f"{unit}[Timer]\n{when}\n\n[Install]\nWantedBy=timers.target\n")
    _run("systemctl", "--user", "daemon-reload")
    _run("systemctl", "--user", "enable", timer.name)
    _run("systemctl", "--user", "restart", timer.name)


def _launchd(name: str, nightly: Nightly | None) -> None:
    file = Path.home() / "Library" / "LaunchAgents" / f"{name}.plist"
    log = Path.home() / "Library" / "Logs" / f"{name}.log"
    domain = f"gui/{Path.home().stat().st_uid}"
    _run("launchctl", "bootout", f"{domain}/{name}", check=False)
    if nightly is None:
        file.unlink(missing_ok=True)
        log.unlink(missing_ok=True)
        return
    job = {
        "Label": name,
        "ProgramArguments": nightly.command,
        "StartCalendarInterval": {"Hour": nightly.hour, "Minute": nightly.minute},
        "ProcessType": "Background",
        "StandardErrorPath": str(log),
    }
    # If launchd made the log, anyone could read it.
    log.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    log.touch(mode=0o600)
    _save(file, plistlib.dumps(job).decode())
    _run("launchctl", "bootstrap", domain, str(file))


def _schtasks(name: str, nightly: Nightly | None) -> None:
    if nightly is None:
        _run("schtasks", "/Delete", "/F", "/TN", name, check=False)
        return
    now = datetime.now()
    start = now.replace(hour=nightly.hour, minute=nightly.minute, second=0, microsecond=0)
    # A first start in the past could count as one that was missed.
    if start <= now:
        start += timedelta(days=1)
    task = _WINDOWS_TASK.format(
        start=start.isoformat(),
        program=escape(subprocess.list2cmdline(nightly.command[:1])),
        arguments=escape(subprocess.list2cmdline(nightly.command[1:])),
    )
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "task.xml")
        file.write_text(task, encoding="utf-16")
        _run("schtasks", "/Create", "/F", "/TN", name, "/XML", str(file))


def _cron(name: str, nightly: Nightly | None) -> None:
    listed = _run("crontab", "-l", check=False)
    has_no_table = b"no crontab" in listed.stderr.lower() or b"no such file" in listed.stderr.lower()
    # Writing after a failed read would wipe the user's other jobs.
    if listed.returncode and not has_no_table:
        raise DreamwellError(f"`crontab -l` failed: {_complaint(listed)}")
    mark = f" # {name}".encode()
    lines = [line for line in listed.stdout.splitlines() if not line.endswith(mark)]
    if nightly:
        # Cron takes a bare % for a line break, and outside quotes the shell drops the backslash.
        line = " ".join("\\%".join(map(shlex.quote, word.split("%"))) for word in nightly.command)
        lines.append(os.fsencode(f"{nightly.minute} {nightly.hour} * * * {line} >/dev/null") + mark)
    _run("crontab", "-", input=b"".join(line + b"\n" for line in lines))


def _save(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    replace_file(file, text.encode())


def _run(*command: str, check: bool = True, input: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    try:
        done = subprocess.run(
            command, input=input, capture_output=True, timeout=60, env=os.environ | {"LC_ALL": "C"}
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise DreamwellError(f"cannot run {command[0]}: {error}") from error
    if check and done.returncode:
        raise DreamwellError(f"`{' '.join(command[:3])}` failed: {_complaint(done)}")
    return done


def _complaint(done: subprocess.CompletedProcess[bytes]) -> str:
    return (done.stderr or done.stdout).decode(errors="replace").strip() or f"exit status {done.returncode}"


TIMERS: dict[str, Callable[[str, Nightly | None], None]] = {
    "systemd": _systemd,
    "cron": _cron,
    "launchd": _launchd,
    "schtasks": _schtasks,
}
