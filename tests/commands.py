"""Running the command line in this process, as a user would type it."""

import json

from click.testing import CliRunner

from dreamwell.cli import main


def run(*arguments, code=0, input=None):
    """What it printed, standard error included."""
    return _invoke(arguments, code, input).output


def data(*arguments, code=0, input=None):
    return json.loads(_invoke((*arguments, "--json"), code, input).stdout)


def _invoke(arguments, code, input):
    result = CliRunner().invoke(main, [str(each) for each in arguments], input=input, catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


class Project:
    """A folder of notes and one of transcripts, dreamt over by name."""

    def __init__(self, folder):
        self.folder, self.memory, self.sessions = folder, folder / "notes", folder / "sessions"
        self.memory.mkdir(parents=True)
        self.sessions.mkdir()

    def note(self, path, text):
        file = self.memory / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text if isinstance(text, bytes) else text.encode())
        return file

    def add(self, *transcripts):
        for transcript in transcripts:
            transcript.write(self.sessions)
        return self

    def dream(self, *flags, code=0):
        return data("dream", "--memory", self.memory, "--sessions", self.sessions, *flags, code=code)

    def files(self):
        found = sorted(path for path in self.memory.rglob("*") if path.is_file())
        return {path.relative_to(self.memory).as_posix(): path.read_bytes() for path in found}
