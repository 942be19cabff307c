"""`review --web` as a process of its own, its guards, and `review --html`."""

import os
import re
import signal
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import httpx2
import pytest

from dreamwell.web.local import local_site
from tests.commands import run
from tests.web import stores


def test_web_prints_an_address_that_opens_the_dream(home):
    dream = stores.example(home)
    command = [sys.executable, "-m", "dreamwell", "review", "--web", "--no-open"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            address = process.stdout.readline().strip()
            assert re.fullmatch(rf"http://127\.0\.0\.1:\d+/[\w-]{{32}}{dream.path}", address)
            assert 'id="change-1"' in httpx2.get(address, trust_env=False, timeout=60).text
            if os.name == "posix":
                process.send_signal(signal.SIGTERM)
                process.wait(30)
        finally:
            process.kill()


def test_it_listens_on_loopback_with_a_new_token_each_time(database):
    with local_site(database) as one, local_site(database) as other:
        assert one.listener.getsockname()[0] == "127.0.0.1"
        assert urlsplit(one.address).path != urlsplit(other.address).path


def test_a_taken_port_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"cannot listen on port {port}" in run("review", "--web", "--no-open", "--port", port, code=1)


def test_without_the_token_nothing_is_read_or_done(home, site, http):
    dream = stores.example(home)
    original, root = dream.files(), site.rpartition("/")[0]
    assert not http.get(dream.path).cookies
    for base in (root, f"{root}/wrong", site[:-1], f"{root}/é"):
        assert http.get(base + dream.path).status_code == 403
        assert http.post(base + dream.path, data={"action": "accept"}).status_code == 403
    assert dream.files() == original


def test_another_host_name_is_refused(http):
    for host, status in (("rebound.invalid", 403), ("127.0.0.1.invalid:80", 403), ("localhost:8000", 200)):
        assert http.get("/", headers={"host": host}).status_code == status


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "https://elsewhere.invalid"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site"},
        {"sec-fetch-site": "same-site"},
    ],
)
def test_a_cross_site_post_is_refused(home, site, http, headers):
    dream = stores.example(home)
    original = dream.files()
    assert http.post(dream.path, data={"action": "accept"}, headers=headers).status_code == 403
    http.get(dream.path, params={"action": "accept"})
    assert dream.files() == original
    http.post(dream.path, data={"action": "accept"}, headers={"origin": site.rpartition("/")[0]})
    assert dream.files() != original


def test_the_report_is_one_private_file_that_loads_nothing(home, tmp_path):
    stores.example(home)
    file = tmp_path / "report.html"
    run("review", "--html", file)
    text = file.read_text(encoding="utf-8")
    assert text.count('class="change ') == 4 and 'class="event' in text
    assert not re.search(r'<script|<form|<link|src=|href="(?!#)|url\("(?!data:)', text)
    assert os.name != "posix" or file.stat().st_mode & 0o077 == 0


def test_the_terminal_obeys_nothing_in_a_note_or_a_transcript(tmp_path):
    dream = stores.hostile(tmp_path)
    for arguments in (["review", dream.id], ["show", "hostile:1"], ["search", "script", "--all"]):
        said = run(*arguments)
        assert "<script>" in said and not set(said) & set("\x1b\x07\u202e")


def test_flags_that_do_not_go_together():
    assert "go with --web" in run("review", "--port", 8000, code=2)
    assert "not both" in run("review", "--web", "--html", "report.html", code=2)
