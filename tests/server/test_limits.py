"""Whatever is sent, the answer is no 500, and what is past a limit writes nothing."""

import gzip
import http.client
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import tomlkit

from tests.server.sites import STALE, Site, correction

MB = 1024 * 1024


def head_alone(site, path, length, key):
    """The status that comes before any of the body has been sent."""
    connection = http.client.HTTPConnection(site.url.removeprefix("http://"), timeout=30)
    try:
        connection.request("POST", path, headers={"x-api-key": key, "content-length": str(length)})
        return connection.getresponse().status
    finally:
        connection.close()


def test_what_is_past_a_limit_is_refused_whole(site):
    store = site.store()
    memories, uploads = f"/v1/memory_stores/{store}/memories", f"/v1/transcripts?memory_store_id={store}"
    assert head_alone(site, memories, MB + 1, site.admin) == 413
    assert head_alone(site, uploads, 64 * MB + 1, site.admin) == 413
    assert head_alone(site, uploads, MB, "wrong") == 401
    note = b'{"path": "/a.md", "content": "x"'
    bomb = gzip.compress(correction().text().encode() + (b" " * MB + b"\n") * 65, 1)
    crowded = gzip.compress(correction().text().encode() + b"[" + b"{}," * 20_000_000 + b"{}]\n", 1)
    for path, body, status, reason in [
        (memories, iter([note, *[b" " * (MB // 4)] * 4, b"}"]), 413, "1 MB"),
        (memories, note + b', "x": ' + b"[" * 32 + b"]" * 32 + b"}", 400, "32 levels"),
        (memories, b"[" * MB, 400, "32 levels"),
        (memories, note, 400, "not JSON"),
        (memories, note.replace(b"x", b"\\ud800") + b"}", 400, "not JSON"),
        (memories, note.replace(b"x", b"\xff") + b"}", 400, "not JSON"),
        (memories, b"", 400, "body"),
        (f"{memories}?x={'y' * 8192}", note + b"}", 414, "8192"),
        (f"{memories}/%00", b"{}", 400, "NUL"),
        (f"{memories}/", b"{}", 404, "route"),
        (uploads, bomb, 400, "64 MB"),
        (uploads, crowded, 400, "1,000,000 JSON values"),
    ]:
        response = site.send("POST", path, content=body)
        assert (response.status_code, reason in response.json()["error"]["message"]) == (status, True), path[
            :200
        ]
    assert site.send("PUT", memories).status_code == site.send("POST", "/health").status_code == 405
    assert site.notes(store) == {}
    assert site.post(f"/v1/memory_stores/{store}/search", query="port")["hits"] == []
    assert site.send("POST", memories, content=note + b"}").status_code == 200


@pytest.mark.slow
def test_schemathesis_finds_no_server_error(new_url, tmp_path):
    """It is given real ids, or few requests would pass a 404. SCHEMATHESIS_EXAMPLES makes it longer."""
    with Site(tmp_path, new_url()) as site:
        site.serve()
        store = site.store(STALE)
        session = site.upload(correction(), store)
        dream = site.ended(site.dream(store, [session]))
        [note] = site.api.memory_stores.memories.list(store)
        ids = {"/memories/": note.id, "/memory_versions/": note.memory_version_id, "/dreams/": dream.id}
        config = {
            "parameters": {"path.store": store, "query.session": session},
            "operations": [
                *({"include-path-regex": part, "parameters": {"path.id": id}} for part, id in ids.items()),
                *(
                    {"include-operation-id": name, "parameters": {"path.store": site.store()}}
                    for name in ("delete_store", "archive_store")
                ),
                {"include-operation-id": "delete_memory", "parameters": {"path.id": "mem_none"}},
            ][::-1],
        }
        (tmp_path / "schemathesis.toml").write_text(tomlkit.dumps(config))
        options = {
            "--header": f"x-api-key: {site.admin}",
            "--checks": "not_a_server_error,response_schema_conformance",
            "--phases": os.environ.get("SCHEMATHESIS_PHASES", "fuzzing"),
            "--max-examples": os.environ.get("SCHEMATHESIS_EXAMPLES", "10"),
            "--seed": "1",
            "--suppress-health-check": "all",
        }
        program = shutil.which("schemathesis", path=Path(sys.executable).parent)
        command = [
            program,
            "run",
            f"{site.url}/openapi.json",
            *(f"{name}={value}" for name, value in options.items()),
        ]
        result = subprocess.run(command, cwd=tmp_path, env=site.environment, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
        answers = [json.loads(line) for line in site.logs().splitlines()]
        assert [each for each in answers if each["level"] == "error"] == []
        assert len({each["action"] for each in answers if each.get("status") == 200}) > 20
