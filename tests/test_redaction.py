import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dreamwell.errors import BadInput
from dreamwell.redaction import find_secrets, redact, redact_all

RANDOM = "q7Zk2LmP9xW4vB8nR3tY6uC1dF5gH0jS2aE4"
PEM = "-----BEGIN RSA " + f"PRIVATE KEY-----\n{RANDOM}\n{RANDOM}\nAb==\n-----END RSA PRIVATE KEY-----"
SECRETS = [
    *(f"use {prefix}{RANDOM}." for prefix in ("sk-ant-api03-", "sk-proj-", "ghp_", "glpat-", "AIza", "hf_")),
    *(
        f"{prefix}{RANDOM}"
        for prefix in ("xoxb-12-", "sk_live_", "github_pat_", "npm_", "SG.abcdefghijklmnopq.")
    ),
    f"eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.{RANDOM}",
    f"密钥是sk-{RANDOM}请保存",
    f"数据库密码：{RANDOM}，别外传",
    f"postgres://app:{RANDOM}@db.example/shop",
    f"https://api.example/v1?page=2&access_token={RANDOM}&x=1",
    f"export AWS_SECRET_ACCESS_KEY=/{RANDOM}",
    f'{{\\"apiKey\\": \\"{RANDOM}\\"}}',
    f"curl -H 'Authorization: Bearer {RANDOM}'",
    f"login --password {RANDOM}",
    f"my password is {RANDOM}",
    f"- **Token**: `{RANDOM}`",
    PEM,
    PEM.replace("\n", "\\n"),
    PEM.partition("\nAb")[0],
]


@pytest.mark.parametrize("text", SECRETS)
def test_a_secret_is_replaced_once(text):
    redacted = redact(text)
    assert RANDOM not in redacted
    assert find_secrets(text)
    assert not find_secrets(redacted)
    assert redact(redacted) == redacted
    assert redact_all(["é before", text, "after"]) == ["é before", redacted, "after"]


@pytest.mark.parametrize(
    "form", ["DB_PASSWORD=%s", 'password = "%s"', "POSTGRES_PASSWORD: %s", "Server=db;Password=%s;"]
)
def test_a_dot_does_not_make_a_password_code(form):
    assert "otter" not in redact(form % "green.otter")
    assert redact(form % "db.password") == form % "db.password"


def test_the_text_around_it_stays():
    text = "café? id AKIA" + "Q7ZK2LMP9XW4VB8N, 然后 redis://:s3cret@cache:6379"
    assert redact(text) == "café? id [redacted aws-key], 然后 redis://:[redacted password]@cache:6379"


@pytest.mark.parametrize(
    "text",
    [
        "password = request.form['password']",
        "token = get_token_v2_from_env(name)",
        "api_key: process.env.API_KEY",
        "password: string;",
        "The password is required, and the token is refreshed hourly.",
        "max_token = 100000000000000",
        "export TOKEN=${GITHUB_TOKEN}",
        'API_KEY="your-api-key-here-123"',
        'cache_key = "user-profile-v2"',
        "git checkout task-add-the-new-risk-report-page-2",
        "commit 7acea0413e4eb9f648ff17a376385fa32ab9b99a",
        "http://localhost:3000/@vite/client and git@example.org:a/b.git",
        "A key file starts with -----BEGIN PRIVATE KEY----- and is kept out of git.",
    ],
)
def test_code_and_prose_raise_no_alarm(text):
    assert find_secrets(text) == []


def test_the_users_own_patterns():
    patterns = [r"ACME-\d+", "secret", "x*"]
    assert redact(redact("id ACME-42", patterns), patterns) == "id [redacted secret]"
    with pytest.raises(BadInput, match="redact"):
        redact("text", ["("])


@pytest.mark.parametrize("unit", ["token=", "-eyJ", "sk-", "://a:", "password ", PEM[:32], "bearer ", "-SG."])
def test_long_repeats_finish(unit):
    assert redact(unit * 50_000 + "(").endswith("(")


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(st.lists(st.sampled_from([*SECRETS, " ", "\n", '"', "password=", "abc123", "密码"])).map("".join))
def test_redacting_twice_is_redacting_once(text):
    assert redact(redact(text)) == redact(text)
