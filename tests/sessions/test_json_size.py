"""JSON is refused by its number of values, before it is decoded. Long texts are no reason."""

import json

import pytest

from dreamwell.errors import BadInput
from dreamwell.notes.catalog import create_store
from dreamwell.sessions.archive import read_events
from dreamwell.sessions.importing import import_bytes
from dreamwell.sessions.json_size import MAX_VALUES, check_values
from tests.transcripts import Claude

LIMIT = "1,000,000 JSON values"


@pytest.mark.parametrize(
    ("item", "values"), [("{}", 1), ("1000", 1), (r'"\\"', 1), (r'"\",[{"', 1), ('{"key": [null, "a"]}', 4)]
)
def test_values_of_every_kind_count_and_keys_do_not(item, values):
    def listed(share):
        return f"[{','.join([item] * int(share * MAX_VALUES / values))}]".encode()

    check_values(listed(0.99))
    with pytest.raises(BadInput, match=LIMIT):
        check_values(listed(1.01))


def test_a_long_text_is_read_whatever_it_holds(database):
    store, dump = create_store(database, "shop"), '{"a": [1, "\\"]},' * 400_000
    transcript = Claude().record("user", "Here is the dump.", toolUseResult={"stdout": dump})
    imported = import_bytes(database, store, transcript.text().encode(), "dump")
    [event] = read_events(database, store.id, transcript.id)
    assert (imported.skipped, event.text) == ((), "Here is the dump.")


@pytest.mark.parametrize("shape", ["first line", "later line", "document", "after half a backslash"])
def test_too_many_values_are_named(database, shape):
    start, crowd = Claude().user("Hello.").text().encode(), [{}] * (MAX_VALUES + 1)
    # In GBK, the second byte of this character is that of a backslash.
    chinese = ["这是一段用来测试的中文，它的编码不是统一码。" * 8 + "\u8846", *crowd]
    data, sessions = {
        "first line": lambda: (json.dumps({"messages": crowd}).encode(), 0),
        "later line": lambda: (start + json.dumps(crowd).encode() + b"\n", 1),
        "document": lambda: (b"[\n" + b"{},\n" * len(crowd) + b"{}]", 0),
        "after half a backslash": lambda: (
            start
            + Claude().user("朋友们，今天我们把服务的端口改了。" * 9).text().encode("gbk")
            + json.dumps(chinese, ensure_ascii=False).encode("gbk")
            + b"\n",
            1,
        ),
    }[shape]()
    imported = import_bytes(database, create_store(database, "shop"), data, "crowd")
    [skipped] = imported.skipped
    assert (len(imported.sessions), LIMIT in skipped.reason) == (sessions, True), skipped.reason
