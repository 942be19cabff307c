import io
import json
import sys

import pytest

from dreamwell.cli import output

TEXT = "部署 café"


@pytest.fixture
def printed_on_windows(monkeypatch):
    """What a function prints to a pipe, which Python on Windows opens in the system's code page."""

    def printed(function, encoding="cp1252"):
        pipe = io.TextIOWrapper(io.BytesIO(), encoding=encoding)
        with monkeypatch.context() as windows:
            windows.setattr(output, "_IS_WINDOWS", True)
            windows.setattr(sys, "stdout", pipe)
            windows.setattr(sys, "stderr", pipe)
            output.prepare_streams()
            function(TEXT)
        return pipe.buffer.getvalue().strip()

    monkeypatch.delenv("PYTHONIOENCODING", raising=False)
    monkeypatch.delenv("PYTHONUTF8", raising=False)
    return printed


def test_text_reaches_a_pipe_whole(printed_on_windows):
    assert printed_on_windows(output.say) == TEXT.encode()


def test_json_means_the_same_in_any_code_page(printed_on_windows):
    assert json.loads(printed_on_windows(output.print_json).decode("ascii")) == TEXT


def test_an_encoding_that_the_user_chose_is_kept(printed_on_windows, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "gbk")
    assert printed_on_windows(output.say, "gbk") == TEXT.encode("gbk")
    monkeypatch.setenv("PYTHONIOENCODING", "utf-8")
    assert printed_on_windows(output.print_json, "utf-8") == f'"{TEXT}"'.encode()
