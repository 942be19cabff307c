import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

from dreamwell import __version__
from tests.commands import run

ROOT = Path(__file__).parents[1]


def test_the_wheel_holds_every_file_and_dreams_outside_the_checkout(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
        packed = set(wheel.namelist())
    files = (path for path in (ROOT / "src").rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    assert {path.relative_to(ROOT / "src").as_posix() for path in files} <= packed
    script = "import sys, dreamwell.cli as cli; print(cli.__file__, file=sys.stderr); cli.main()"
    done = subprocess.run(
        [sys.executable, "-c", script, "dream", "--example", "--json"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path / "site")},
        capture_output=True,
        text=True,
        check=True,
    )
    assert done.stderr.startswith(str(tmp_path))
    assert len(json.loads(done.stdout)["changes"]) == 4


def test_version():
    assert run("--version") == f"dreamwell, version {__version__}\n"


def test_completion():
    wanted = {"_DREAMWELL_COMPLETE": "bash_complete", "COMP_WORDS": "dreamwell dream --fo", "COMP_CWORD": "2"}
    done = subprocess.run(
        [sys.executable, "-m", "dreamwell"], env=os.environ | wanted, capture_output=True, check=True
    )
    assert done.stdout.split() == [b"plain,--focus"]


def test_no_color():
    def printed(**variables):
        command = [sys.executable, "-m", "dreamwell", "dream", "--example"]
        environment = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
        environment |= {"FORCE_COLOR": "1", "TERM": "xterm", **variables}
        return subprocess.run(command, env=environment, capture_output=True, check=True).stdout

    assert b"\x1b[32m" in printed()
    assert b"32m" not in printed(NO_COLOR="1")
