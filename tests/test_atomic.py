import os

import pytest

from dreamwell import atomic


@pytest.fixture
def held_open(tmp_path, monkeypatch):
    """A file that cannot be replaced the first few times, as on Windows while another program reads it."""

    def hold(refusals):
        def replace(source, target):
            nonlocal refusals
            refusals -= 1
            if refusals >= 0:
                raise PermissionError("Access is denied")
            os.rename(source, target)  # noqa: PTH104

        monkeypatch.setattr(atomic, "_PAUSES", (0, 0))
        monkeypatch.setattr(os, "replace", replace)
        file = tmp_path / "briefing.json"
        file.write_bytes(b"old")
        return file

    return hold


def test_a_file_is_replaced_once_its_reader_lets_go(held_open):
    file = held_open(refusals=2)
    atomic.replace_file(file, b"new")
    assert file.read_bytes() == b"new" and list(file.parent.iterdir()) == [file]


def test_a_lasting_refusal_is_raised_and_leaves_the_old_file_alone(held_open):
    file = held_open(refusals=3)
    with pytest.raises(PermissionError):
        atomic.replace_file(file, b"new")
    assert file.read_bytes() == b"old" and list(file.parent.iterdir()) == [file]
