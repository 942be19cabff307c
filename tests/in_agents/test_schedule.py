"""The timers' programs are stand-ins, alone on PATH, so no real timer can be reached."""

import json
import os
import plistlib
import shlex
import subprocess
import sys
from datetime import datetime, timedelta
from xml.etree import ElementTree

import pytest

from dreamwell import BadInput, DreamwellError
from dreamwell.agents.schedule import ScheduledJob, load_plan, run_nightly, schedule, unschedule
from tests.hook.loop import FIX, Shop, dreamwell, repository
from tests.model_server import ModelServer, Reply
from tests.transcripts import Claude

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the stand-ins are scripts")

STAND_IN = """#!{python} -IS
import json, os, sys
folder, name = os.path.split(sys.argv[0])
with open(folder + "/calls", "a") as log:
    print(json.dumps([name, *sys.argv[1:]]), file=log)
if os.path.exists(f"{{folder}}/{{name}}.fails"):
    sys.exit("not today")
if [name, sys.argv[1]] == ["crontab", "-l"]:
    if not os.path.exists(folder + "/table"):
        sys.exit("no crontab for ada")
    print(open(folder + "/table").read(), end="")
elif name == "crontab":
    open(folder + "/table", "w").write(sys.stdin.read())
elif "/XML" in sys.argv:
    open(folder + "/task", "wb").write(open(sys.argv[-1], "rb").read())
"""


@pytest.fixture
def shop(database, tmp_path):
    return Shop(database, repository(tmp_path / "shop")).hit_trap()


@pytest.fixture(autouse=True)
def timers(shop, tmp_path, monkeypatch):
    folder = tmp_path / "bin"
    folder.mkdir()
    for name in ("systemctl", "launchctl", "schtasks", "crontab"):
        (folder / name).write_text(STAND_IN.format(python=sys.executable))
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(folder))
    return folder


def calls(timers):
    return [json.loads(line) for line in (timers / "calls").read_text().splitlines()]


def task(timers, field):
    """A field of the task that `schtasks` was given."""
    return ElementTree.parse(timers / "task").findtext(f".//{{*}}{field}")


def plan(shop, timer="cron", **job):
    return schedule(shop.database.home, str(shop.root), ScheduledJob(shop.store.id, **job), "2:30", timer)


def night(shop):
    return run_nightly(shop.database.home)[str(shop.root)]


@pytest.mark.slow
def test_the_line_given_to_cron_dreams_with_an_empty_environment(shop, timers, home):
    theirs = "# mine\n0 1 * * * backup\n"
    (timers / "table").write_text(theirs)
    for _ in range(2):
        assert dreamwell("schedule", "--timer", "cron", "--at", "2:30", cwd=shop.root).returncode == 0
    line = (timers / "table").read_text().removeprefix(theirs)
    assert line.startswith("30 2 * * * ") and line.count("\n") == 1
    subprocess.run(["/bin/sh", "-c", line.split(" ", 5)[5]], env={"HOME": str(home)}, cwd="/", check=True)
    assert "1 change is waiting" in shop.briefing() and not shop.notes.exists()
    assert "0 accepted, 1 to review" in dreamwell("schedule", "--status", cwd=shop.root).stdout
    assert dreamwell("schedule", "--off", cwd=shop.root).returncode == 0
    assert (timers / "table").read_text() == theirs


def test_a_crontab_that_cannot_be_read_is_not_written(shop, timers):
    (timers / "crontab.fails").touch()
    with pytest.raises(DreamwellError, match="not today"):
        plan(shop)
    assert calls(timers) == [["crontab", "-l"]] and not load_plan(shop.database.home).jobs


def test_systemd(timers, home, tmp_path):
    ours = tmp_path / '100% "my" $home'
    schedule(ours, "/shop", ScheduledJob("store"), "23:05", "systemd")
    service, timer = sorted((home / ".config/systemd/user").iterdir())
    assert "OnCalendar=*-*-* 23:05:00\nPersistent=true" in timer.read_text()
    assert '100%% \\"my\\" $$home"\n' in service.read_text()
    assert ["systemctl", "--user", "enable", timer.name] in calls(timers)
    schedule(ours, "/mill", ScheduledJob("other"))
    assert unschedule(ours, "/shop") == ["/shop"] and "23:05" in timer.read_text()
    unschedule(ours, None)
    assert not timer.exists() and not service.exists()
    assert ["systemctl", "--user", "disable", "--now", timer.name] in calls(timers)


def test_launchd_then_schtasks(shop, timers, home):
    plan(shop, "launchd")
    file = home / "Library/LaunchAgents/dreamwell.plist"
    job = plistlib.loads(file.read_bytes())
    assert job["StartCalendarInterval"] == {"Hour": 2, "Minute": 30} and calls(timers)[-1][1] == "bootstrap"
    log = home / "Library/Logs/dreamwell.log"
    assert job["StandardErrorPath"] == str(log) and log.stat().st_mode & 0o077 == 0
    plan(shop, "schtasks")
    assert shlex.split(f"{task(timers, 'Command')} {task(timers, 'Arguments')}") == job["ProgramArguments"]
    assert not file.exists() and not log.exists()


def test_the_windows_task_runs_on_batteries_and_after_a_missed_night(timers, tmp_path):
    ours = tmp_path / "张 三 & <co>"
    before = datetime.now()
    schedule(ours, "/shop", ScheduledJob("store"), "2:30", "schtasks")
    start = datetime.fromisoformat(task(timers, "StartBoundary"))
    assert (start.hour, start.minute) == (2, 30) and before < start <= datetime.now() + timedelta(days=1)
    assert task(timers, "DaysInterval") == "1" and task(timers, "StartWhenAvailable") == "true"
    assert task(timers, "DisallowStartIfOnBatteries") == task(timers, "StopIfGoingOnBatteries") == "false"
    assert task(timers, "Arguments").endswith(f'--home "{ours}"')
    unschedule(ours, None)
    created, deleted = calls(timers)
    assert created[1:4] == ["/Create", "/F", "/TN"] and deleted[1:] == ["/Delete", "/F", "/TN", created[4]]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have one usual timer")
def test_without_systemd_it_uses_cron_and_without_that_says_so(shop, timers):
    (timers / "systemctl.fails").touch()
    assert plan(shop, None).timer == "cron"
    unschedule(shop.database.home, None)
    (timers / "crontab").unlink()
    with pytest.raises(DreamwellError, match="neither"):
        plan(shop, None)


def test_safe_accepts_the_trap_and_leaves_the_rest(shop):
    for day in ("2026-01-07", "2026-01-08"):
        session = Claude(start=day, cwd=shop.root).user("From now on, always use tabs in this project.")
        session.assistant(f"Noted on {day}.").write(shop.notes.parent)
    plan(shop, accept="safe")
    result = night(shop)
    assert (result.status, result.accepted, result.waiting) == ("completed", 1, 1)
    text = shop.briefing()
    assert FIX in shop.hint() and "tabs" not in text and "1 change is waiting" in text
    assert night(shop).accepted == 0


def test_keys_are_never_copied_and_a_failure_reaches_the_briefing(shop, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "from-the-shell")
    with pytest.raises(BadInput, match=r"nightly\.env"):
        plan(shop, model="anthropic:claude-haiku-4-5")
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    file = shop.database.home / "nightly.env"
    with ModelServer(lambda request: Reply("no", status=401)) as server:
        file.write_text(f"# mine\nexport ANTHROPIC_API_KEY='k'\nANTHROPIC_BASE_URL={server.url}\n")
        plan(shop, model="anthropic:claude-haiku-4-5", budget=0, accept="safe")
        assert (night(shop).status, server.requests) == ("partial", [])
    assert "did not finish" in shop.briefing() and "ANTHROPIC_API_KEY" not in os.environ
    file.unlink()
    done = dreamwell("schedule", "--run", cwd=shop.root)
    assert done.returncode == 1 and "failed" in done.stdout
    assert "failed: " in shop.briefing() and "ANTHROPIC_API_KEY" in shop.briefing()
    plan(shop)
    assert night(shop).status == "completed" and "failed:" not in shop.briefing()


def test_one_project_that_is_gone_does_not_stop_another(shop):
    schedule(shop.database.home, str(shop.root / "gone"), ScheduledJob("memstore_gone"), timer="cron")
    plan(shop)
    assert [each.status for each in run_nightly(shop.database.home).values()] == ["failed", "completed"]


@pytest.mark.parametrize("at", ["24:00", "3", "noon", "03:00\n"])
def test_a_bad_time(home, at):
    with pytest.raises(BadInput, match="time of day"):
        schedule(home, "/shop", ScheduledJob("store"), at)
