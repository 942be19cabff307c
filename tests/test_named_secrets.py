"""Values beside a name, in the forms that files use. Every value here is made up."""

import base64
import json
import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dreamwell.redaction import find_secrets, redact, redact_all, shapes
from dreamwell.server.keys import add_key
from dreamwell.web.local import local_site

GENERATED = ["FaKeVaLuEnOtReAlQzXw", "f4k3v4lu3n0tr34l9x8z", "0123456789abcdef0123456789abcdef"]
CHOSEN = ["Madeup_Walrus77", "madeup77", "M@deup!Walrus"]
WORDS = ["madeupwalrus", "MadeupWalrusTusk", "madeup-walrus-tusk"]

# In these, any word is a password.
SURE_PASSWORDS = r"""
DB_PASSWORD=§
export PGPASSWORD=§ && psql
docker run -e MYSQL_ROOT_PASSWORD=§ -d mysql
      - SMTP_PASS=§
ENV ADMIN_PASSWORD §
    POSTGRES_PASSWORD: §
  password: §
  password: §  # rotate in May
   14→  password: §
+  adminPassword: '§'
password = §
password            = §
spring.datasource.password=§
DB_PASSWORD         §
| DB_PASSWORD | § |
password = "§"
password: str = "§"
password: Optional[str] = '§'
password: SecretStr = SecretStr("§")
const dbPassword: string = `§`;
let password: &str = "§";
var password string = "§"
char password[] = "§";
private static final String DB_PASSWORD = "§";
password := "§"
    Password:     "§",
'password' => '§',
:password => "§"
config["password"] = "§"
define('DB_PASSWORD', '§');
source.setPassword("§");
connect(user="app", password="§")
{"user":"app","password":"§"}
{"name": "DB_PASSWORD", "value": "§"}
- name: DB_PASSWORD⏎  value: §
password: >-⏎  §
<password>§</password>
<db:Password type="text">§</db:Password>
<add key="DbPassword" value="§" />
<server user="app" password="§"/>
<key>Password</key>⏎<string>§</string>
Server=db;User Id=app;Password=§;Encrypt=true
"Driver={SQL};Uid=app;Pwd=§;"
jdbc:postgresql://db/shop?user=app&password=§&ssl=true
jdbc:oracle:thin:app/§@db:1521/shop
host=db user=app password=§ dbname=shop
amqp://app:§@queue.example/
app:§@tcp(db:3306)/shop
tool --password=§ --verbose
tool --db-password § --verbose
java -Ddb.password=§ -jar app.jar
mysql -u app -p§ shop
curl -s -u app:§ https://shop.example
CREATE USER app WITH PASSWORD '§';
CREATE USER app IDENTIFIED BY '§';
machine shop.example login app password §
$env:DB_PASSWORD = "§"
Password=§;Server=db
password=§ host=db
auth: { user: 'app', pass: '§' }
String password = new String("§");
encryptionKey := []byte("§")
["--password", "§"]
requirepass §
DB_PASSWORD_PROD=§
The password is "§".
JWT_SECRET=§
clientSecret: "§",
SECRET_KEY = '§'
API_KEY=§
const apiKey: string = "§";
X-Api-Key: §
пароль: §
GITHUB_TOKEN: §
"""
LIKELY_PASSWORDS = """
The password is §.
Use the staging password: § for now
password     §
| password | § |
os.getenv("DB_PASSWORD", "§")
{ user: app, password: §, port: 1 }
数据库密码是§，别外传
"""
KEYS = """
"SecretAccessKey": "§"
aws_secret_access_key     = §
token: §
STRIPE_KEY=§
API_KEY_STAGING=§
//registry.example/:_authToken=§
AccountName=shop;AccountKey=§;EndpointSuffix=example
https://shop.example/?key=§&page=2
tool --token § run
curl -H "Authorization: Basic §"
Authorization: Bearer §
PRIVATE-TOKEN: §
Cookie: session=§
"auth": "§"
"""
ORDINARY = r"""
The password is base64-encoded, and the secret is sha256-hashed.
password: base64-encoded
The token is base64-encoded.
git switch sk-1234-fix-login
git push origin sk-1234-fix-the-login-page-for-OAuth2
wslpath -u 'C:\Users\x'
docker run -u 1000:1000 image; docker exec -u root:docker box; rsync -u host:folder/file .
password = os.environ["DB_PASSWORD"]
password = getpass.getpass("Password: ")
password = input("Password: ").strip() or "none"
    password = hashed
        self.password = password
connect(user=user, password=db_password2)
DB_PASSWORD=os.getenv("X")
DB_PASSWORD=${DB_PASSWORD}
DB_PASSWORD=$(cat /run/secrets/db)
DB_PASSWORD=$dbPassword
DB_PASSWORD=%DB_PASSWORD%
DB_PASSWORD=<your password>
DB_PASSWORD=⏎DB_HOST=localhost
DB_PASSWORD_FILE=/run/secrets/db
PWD=/home/someone/shop
OLDPWD=/a0/shop
password: ${{ secrets.DB_PASSWORD }}
password: "{{ vault_password }}"
password: !vault |
password: *default
password: SecretStr
password: Optional[str] = None
  password: hashedPassword
  password: req.body.password,
token: string;
	Password string `json:"password"`
	Token    token.Token
Password: required
"password": "Password must have 8 characters"
"forgotPassword": "Forgot your password?"
RESET_PASSWORD = "reset-password"
passwordEnv = "DB_PASSWORD"
<input type="password" name="password" value="">
<label for="password">Passphrase</label>
usage: tool --password PASSWORD --token TOKEN
Pass the --password flag, or use --password-stdin instead.
Set `DB_PASSWORD` and `API_KEY` in `.env`.
- `DB_PASSWORD`: database password
- API key: stored in 1Password
- Password: 1Password
- Secret: rotated
| `API_KEY` | required |
The password is in 1Password.
secretName: shop-tls-certificate
existingSecret: shop-database
secret: true
raise KeyError("installfolderv2")
secret: Uint8Array
password: String!
- Password: bcrypt-hashed
The secret is HMAC-SHA256
showPassword: "toggle"
src/password:1234:foo
private_key: id_ed25519
id = Column(Integer, primary_key=True)
max_tokens: 4096
MAX_TOKENS=200000
<li key={item.id}>
key: "user-profile-settings-v2"
token: "punctuation.definition.string"
cache_key = "0123456789abcdef0123456789abcdef"
public_key: Ed25519PublicKey
private_key: Ed25519PrivateKey | None
--- PASS: TestLogin2 (0.01s)
PASS: test_login_v2
PASS  src/login2.test.ts
first pass: tokenize
bypass=everything
author: someone123
Authorization: Bearer $TOKEN
Use bearer authentication-tokens here
postgres://app:${DB_PASSWORD}@db/shop
mysql -u app -p shop
http://localhost:3000/0123456789abcdef0123456789abcdef
"""


def lines(table):
    return [line.replace("⏎", "\n") for line in table.strip("\n").split("\n")]


def assert_only_the_value_goes(form, value):
    text = form.replace("§", value)
    expected = form.replace("session=", "")
    for wrap in (
        str,
        "Before it\n{}\nAfter it".format,
        lambda text: json.dumps({"out": text}, ensure_ascii=False),
    ):
        redacted = redact(wrap(text))
        assert re.sub(r"\[redacted [a-z-]+\]", "§", redacted) == wrap(expected)
        assert not find_secrets(redacted)


@pytest.mark.parametrize("form", lines(SURE_PASSWORDS))
def test_where_only_a_literal_can_stand_any_value_goes(form):
    for value in [*GENERATED, *CHOSEN, *WORDS]:
        if "@" not in value or "@" not in form:
            assert_only_the_value_goes(form, value)


@pytest.mark.parametrize("form", lines(LIKELY_PASSWORDS))
def test_elsewhere_a_value_goes_if_it_is_no_word(form):
    for value in [*GENERATED, *CHOSEN]:
        assert_only_the_value_goes(form, value)
    assert not find_secrets(form.replace("§", "somewhere"))


@pytest.mark.parametrize("form", lines(KEYS))
def test_a_generated_key_goes(form):
    for value in GENERATED:
        assert_only_the_value_goes(form, value)


@pytest.mark.parametrize(
    ("form", "value"),
    [
        ('passphrase = "§"', "madeup walrus tusk polish"),
        ("DB_PASSWORD=§", "m4de;up&(walrus#1"),
        ("DB_PASSWORD=§", "83920174"),
        ("DB_PASSWORD=§", "made.up.walrus7"),
        ("DB_PASSWORD=§", "MADEUP_WALRUS_77"),
        ("DB_PASSWORD=§", "my-madeup-secret"),
        ("password: '§'", "выдуманный"),
        ("API_KEY=§", "f4k3" * 200),
        ("token=§", "madeup7walrus7"),
        ("token: §", "00000000-0000-4000-a000-000000000000"),
        ("export KEY=§", "dw_" + "0f" * 32),
        ("Open http://127.0.0.1:8123/§/dreams", "FaKe-VaLuE_nOtReAl0QzXw1FaKe2VaL"),
    ],
)
def test_an_awkward_value_goes_whole(form, value):
    assert_only_the_value_goes(form, value)


def test_dreamwells_own_keys_go(database):
    assert redact(f"use {add_key(database, 'laptop')}.") == "use [redacted dreamwell-key]."
    with local_site(database) as site:
        assert redact(site.address) == site.address.rpartition("/")[0] + "/[redacted token]"


@pytest.mark.parametrize("form", ["sk-§", "token: §", '"SecretAccessKey": "§"', "http://localhost:8123/§"])
def test_nearly_every_random_key_goes(form):
    generator = random.Random(0)
    keys = [base64.urlsafe_b64encode(generator.randbytes(24)).decode() for _ in range(500)]
    assert sum(key in redact(form.replace("§", key)) for key in keys) <= 10


def test_json_inside_json_inside_json():
    text = json.dumps(json.dumps(json.dumps({"apiKey": GENERATED[0], "page": "two"})))
    assert json.loads(json.loads(json.loads(redact(text)))) == {"apiKey": "[redacted token]", "page": "two"}


@pytest.mark.parametrize("text", lines(ORDINARY))
def test_ordinary_text_stays(text):
    assert redact(text) == text
    assert not find_secrets(json.dumps({"out": text}))


PARTS = [
    *(
        "password",
        "API_KEY",
        "token",
        "=",
        ": ",
        " ",
        "\n",
        '"',
        "'",
        "<",
        ">",
        "}",
        "İ",
        "密码",
        "sk-",
        "ghp_",
        "_",
        "-",
    ),
    *("AKIA", "SG.", "ya29.", "dw_", "curl -u a:", "://a:", "@b", *GENERATED, *CHOSEN, *WORDS),
]
TEXTS = st.lists(st.sampled_from(PARTS), max_size=12).map("".join)


@settings(max_examples=400, deadline=None, derandomize=True, database=None)
@given(st.lists(TEXTS, max_size=4))
def test_one_scan_over_many_texts_finds_what_a_scan_of_each_does(texts):
    assert redact_all(texts) == [redact(text) for text in texts]
    assert all(redact(redact(text)) == redact(text) for text in texts)


@settings(max_examples=400, deadline=None, derandomize=True, database=None)
@given(TEXTS)
def test_the_clues_lead_to_every_key_that_a_plain_scan_finds(text):
    plain = {match.span() for match in shapes._KEY.finditer(text) if not shapes._is_branch_name(match[0])}
    assert plain <= {(secret.start, secret.end) for secret in shapes._keys(text)}
