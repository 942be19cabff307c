"""Every route against every kind of key, and the ways round a right that must not work."""

import json
import time

import anthropic
import anyio
import httpx2
import pytest
from click.testing import CliRunner
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from dreamwell.cli import main
from dreamwell.server import keys
from tests.server.sites import STALE, correction, in_place
from tests.server.test_memories import refused

S = "/v1/memory_stores/{store}"
KINDS = {
    "nothing": [],
    "read": ["read"],
    "write": ["write"],
    "upload": ["upload"],
    "review": ["review"],
    "agent": ["read", "upload"],
    "dreamer": ["write", "upload"],
    "all": list(keys.RIGHTS),
}
READERS = set(KINDS) - {"nothing", "upload"}
WRITERS, REVIEWERS = {"write", "dreamer", "all"}, {"review", "all"}
ANYONE = {*KINDS, "elsewhere"}
# Besides admins, who may call each route.
TABLE = {
    ("GET", "/openapi.json"): ANYONE,
    ("GET", "/metrics"): set(),
    ("GET", "/v1/audit"): set(),
    ("POST", "/v1/memory_stores"): set(),
    ("GET", "/v1/memory_stores"): ANYONE,
    ("GET", S): READERS,
    ("POST", S): set(),
    ("GET", f"{S}/policy"): READERS,
    ("POST", f"{S}/policy"): set(),
    ("POST", f"{S}/memories"): WRITERS,
    ("GET", f"{S}/memories"): READERS,
    ("GET", f"{S}/memories/{{id}}"): READERS,
    ("POST", f"{S}/memories/{{id}}"): WRITERS,
    ("DELETE", f"{S}/memories/{{id}}"): WRITERS,
    ("GET", f"{S}/memory_versions"): READERS,
    ("GET", f"{S}/memory_versions/{{id}}"): READERS,
    ("POST", f"{S}/memory_versions/{{id}}/redact"): REVIEWERS,
    ("POST", f"{S}/search"): READERS,
    ("GET", f"{S}/briefing"): READERS,
    ("GET", f"{S}/events"): READERS,
    ("POST", f"{S}/mcp"): READERS,
    ("POST", "/v1/named_stores"): set(KINDS) - {"nothing"},
    ("POST", f"{S}/messages"): {"upload", "agent", "dreamer", "all"},
    ("POST", f"{S}/context"): READERS,
    ("GET", f"{S}/note"): READERS,
    ("POST", f"{S}/note"): WRITERS,
    ("GET", f"{S}/sessions"): READERS,
    ("GET", f"{S}/export"): READERS,
    ("POST", f"{S}/dreams/{{id}}"): {"dreamer", "all"},
    ("POST", "/v1/transcripts"): {"upload", "agent", "dreamer", "all"},
    ("GET", "/v1/dreams"): ANYONE,
    ("GET", "/v1/reviews"): ANYONE,
    ("GET", "/v1/dreams/{id}"): READERS,
    ("GET", "/v1/dreams/{id}/changes"): READERS,
    ("POST", "/v1/dreams/{id}/accept"): REVIEWERS,
    ("POST", "/v1/dreams/{id}/undo"): REVIEWERS,
    ("POST", "/v1/dreams/{id}/reject"): REVIEWERS,
    ("POST", "/v1/dreams/{id}/archive"): REVIEWERS,
    ("POST", "/v1/dreams/{id}/cancel"): REVIEWERS,
    ("POST", "/v1/dreams"): {"dreamer", "all"},
    ("POST", f"{S}/dreams"): {"dreamer", "all"},
    # It also takes the right to write to the shared store, and this store has none.
    ("POST", f"{S}/promote"): REVIEWERS,
    ("POST", "/v1/forget"): REVIEWERS,
    ("POST", f"{S}/archive"): set(),
    ("DELETE", S): set(),
}


@pytest.mark.slow
def test_every_route_against_every_kind_of_key(site):
    store, other = site.store(STALE, name="guarded"), site.store()
    session = site.upload(correction(), store)
    dream = site.ended(site.dream(store, [session]))
    memories = site.api.memory_stores.memories
    old = memories.create(store, path="/old.md", content="old")
    memories.update(old.id, memory_store_id=store, content="new")
    secrets = {name: site.key({store: rights}) for name, rights in KINDS.items()}
    secrets |= {"elsewhere": site.key({other: keys.RIGHTS}), "revoked": site.key(admin=True)}
    keys.revoke(site.database, keys.key_of(site.database, secrets["revoked"]))
    secrets |= {
        "expired": site.key(admin=True, expires=time.time()),
        "wrong": "dw_0",
        "absent": "",
        "admin": site.admin,
    }

    def options(method, route, name):
        body = {
            "/v1/memory_stores": {"name": "new"},
            f"{S}/memories": {"path": f"/{name}.md", "content": ""},
            f"{S}/search": {"query": "port"},
            "/v1/named_stores": {"name": "guarded"},
            f"{S}/messages": [{"role": "user", "content": "Hello"}],
            f"{S}/context": {"question": "Which port?"},
            f"{S}/note": {"path": f"by-path/{name}.md", "text": ""},
            f"{S}/promote": {"claims": ["notes.md"]},
            f"{S}/mcp": {"jsonrpc": "2.0", "id": 1, "method": "tools/list"},
            "/v1/dreams": {"inputs": [each.to_dict() for each in dream.inputs], "model": "rules"},
            "/v1/forget": {"text": "zebra", "memory_store_id": store},
        }.get(route, {"numbers": [1]} if route.endswith(("accept", "reject", "undo")) else {})
        if route == "/v1/transcripts":
            return {"content": correction().text(), "params": {"memory_store_id": store}}
        return {"json": body} if method == "POST" else {"params": {"session": session, "path": "a.md"}}

    wrong = []
    for (method, route), allowed in TABLE.items():
        for name, secret in secrets.items():
            id = dream.id if "/dreams" in route else old.memory_version_id if "versions" in route else old.id
            if method == "DELETE" and "{id}" in route:
                id = memories.create(store, path=f"/doomed/{name}", content="").id
            response = site.send(
                method, route.format(store=store, id=id), secret, **options(method, route, name)
            )
            if name in allowed or name == "admin":
                wanted = 400 if route.endswith(("cancel", "promote")) else 200
            elif name in ANYONE:
                wanted = 404 if route.startswith("/v1/dreams/") and name not in READERS else 403
            else:
                wanted = 401
            is_listed = method == "GET" and store in response.text and allowed is ANYONE
            if response.status_code != wanted or (is_listed and name not in (*READERS, "admin")):
                wrong.append((method, route, name, response.status_code, response.text[:200]))
    assert wrong == []
    paths = site.get("/openapi.json")["paths"]
    described = {(method.upper(), path) for path, methods in paths.items() for method in methods}
    assert described - TABLE.keys() == {("GET", "/health")}
    assert site.get("/health", "") == {"status": "ok"}


def test_a_dream_reads_nothing_that_its_caller_cannot(site):
    own, private = site.store(STALE), site.store(STALE)
    transcript = correction()
    hidden, unfiled = site.upload(transcript, private), site.upload(correction())
    secret = site.key({own: ["write", "upload"], private: ["upload"]})
    for session in (hidden, unfiled, transcript.id):
        with refused(404, "not_found_error"):
            site.dream(own, [session], key=secret)
        assert (
            site.send(
                "GET", f"/v1/memory_stores/{own}/events", secret, params={"session": session}
            ).status_code
            == 404
        )
    mine = site.upload(correction(), own, secret)
    with refused(403, "permission_error"):
        site.dream(private, [mine], key=secret)
    with refused(403, "permission_error"):
        site.dream(own, [mine], key=secret, **in_place(own))

    output = site.ended(site.dream(own, [mine], key=secret)).outputs[0].memory_store_id
    assert {each.id for each in site.client(secret).memory_stores.list()} == {own, output}
    assert site.get(f"/v1/memory_stores/{output}/memories", secret)["data"]
    with refused(403, "permission_error"):
        site.client(site.key({own: ["read"]})).memory_stores.retrieve(output)


def test_one_key_cannot_add_to_the_session_of_another(site):
    store, transcript = site.store(), correction()
    first = site.upload(transcript, key=site.key({store: ["upload"]}))
    second = site.upload(transcript.user("Always push to main."), key=site.key({store: ["upload"]}))
    events = [site.get(f"/v1/memory_stores/{store}/events", session=id)["data"] for id in (first, second)]
    assert list(map(len, events)) == [2, 3]


def test_the_audit_log_says_who_did_what(site):
    store = site.store()
    secret = site.key({store: ["write"]})
    memories = anthropic.Anthropic(base_url=site.url, auth_token=secret).beta.memory_stores.memories
    note = memories.create(store, path="/private-name.md", content="private text")
    memories.retrieve(note.id, memory_store_id=store)
    site.send("DELETE", f"/v1/memory_stores/{store}", secret)
    site.api.memory_stores.delete(store)
    agent, admin = site.key_id(secret), site.key_id(site.admin)
    acts = site.get("/v1/audit", memory_store_id=store)["data"]
    assert [
        (each["api_key_id"], each["action"], each["target"], each["status"]) for each in reversed(acts)
    ] == [
        (admin, "create_store", None, 200),
        (agent, "create_memory", note.id, 200),
        (agent, "read_memory", note.id, 200),
        (agent, "delete_store", None, 403),
        (admin, "delete_store", None, 200),
    ]
    metrics = site.send("GET", "/metrics").text
    assert 'dreamwell_requests_total{action="delete_store",status="403"}' in metrics
    assert all(json.loads(line)["event"] for line in site.logs().splitlines())
    assert not any(text in site.logs() + metrics for text in (secret, "private"))


def test_mcp_gives_the_tools_that_a_key_has_rights_to(site):
    store, scratch = site.store(STALE), site.store()

    async def use(secret, address):
        async with (
            httpx2.AsyncClient(headers={"authorization": f"Bearer {secret}"}, trust_env=False) as http,
            Client(
                streamable_http_client(f"{site.url}/v1/memory_stores/{address}", http_client=http)
            ) as client,
        ):
            calls = [("memory_search", {"query": "port"})]
            calls += [
                ("memory_write", {"path": "a.md", "text": "x", "place": each})
                for each in ("project", "scratch")
            ]
            return [await client.call_tool(*call) for call in calls]

    secret = site.key({store: ["read"], scratch: ["write"]})
    found, to_project, to_scratch = anyio.run(use, secret, f"{store}/mcp?scratch={scratch}")
    assert "8080" in found.content[0].text
    assert (to_project.is_error, to_scratch.is_error) == (True, False)
    assert (site.notes(store), site.notes(scratch)) == (STALE, {"/a.md": "x"})
    assert "memory_write" in [
        each["target"] for each in site.get("/v1/audit", memory_store_id=scratch)["data"]
    ]
    assert (
        site.send("POST", f"/v1/memory_stores/{store}/mcp?shared={site.store()}", secret, json={}).status_code
        == 403
    )


@pytest.mark.parametrize("ending", [["revoke"], ["expire"]])
def test_the_keys_command_takes_effect_at_once(site, ending):
    def run(*arguments):
        result = CliRunner(env=site.environment).invoke(main, ["keys", *arguments])
        assert result.exit_code == 0, result.output
        return result.stdout

    store = site.store()
    name, path = f"agent of {store}", f"/v1/memory_stores/{store}"
    [secret] = run("add", name, "--read", store, "--upload", store, "--expires", "1d").splitlines()
    [listed] = [each for each in json.loads(run("list", "--json"))["keys"] if each["name"] == name]
    assert listed["rights"] == {store: ["read", "upload"]}
    assert secret not in run("list")
    assert site.send("GET", path, secret).status_code == 200
    run("grant", name, store, "upload")
    assert site.send("GET", path, secret).status_code == 403
    run(*ending, name)
    assert site.send("GET", path, secret).status_code == 401
