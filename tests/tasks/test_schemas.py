import json

import msgspec
import pytest
from markdown_it import MarkdownIt

from dreamwell.errors import BadInput
from dreamwell.tasks.prompts import fence, render
from dreamwell.tasks.schemas import read_answer, schema_of, strict
from tests.tasks.examples import GOOD, Findings

TEXT = json.dumps(GOOD)


class Tree(msgspec.Struct):
    children: list["Tree"]


class Table(msgspec.Struct):
    rows: dict[str, int]


class Optional(msgspec.Struct):
    items: list["Item"] = []


class Item(msgspec.Struct):
    items: list[int] = []


def test_the_strict_schema_has_only_what_providers_enforce():
    finding = strict(schema_of(Findings))["properties"]["findings"]["items"]
    assert finding == {
        "type": "object",
        "description": "One thing learned.",
        "properties": {
            "kind": {"type": "string", "enum": ["fact", "trap"]},
            "line": {"type": "integer", "description": "(minimum: 1)"},
            "title": {"anyOf": [{"type": "string"}, {"type": "null"}]},
        },
        "required": ["kind", "line", "title"],
        "additionalProperties": False,
    }


@pytest.mark.parametrize("answer", [Tree, Table])
def test_shapes_that_providers_refuse_fail_before_any_call(answer):
    with pytest.raises(TypeError, match=answer.__name__):
        schema_of(answer)


@pytest.mark.parametrize(
    "text",
    [
        f"\ufeff{TEXT}\r\n",
        f"Sure {{here}}:\n```json\n{TEXT}\n```\nUse {{}} for none.",
        f'<think>A draft: {{"summary": "{"long " * 200}"}}</think>{TEXT}',
        f'Draft: {{"summary": "not this one"}} Final: {TEXT}',
    ],
)
def test_json_is_found_among_other_words(text):
    assert json.loads(read_answer(text, schema_of(Findings))) == GOOD


def test_an_answer_may_quote_a_thinking_tag():
    text = '{"summary": "it printed </think> and ```"}'
    assert read_answer(text, schema_of(Findings)) == text


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "no JSON"),
        ('{"items": [{"items": []}, {}', "not valid JSON"),
        ('{"items": [oops, {}, {"items": []}]}', "not valid JSON"),
        ('{"itmes": []}', "itmes"),
        ('[{"items": []}, {"items": []}]', "not of type 'object'"),
        ('{"items": [{"items": [NaN]}]}', "not valid JSON"),
        ('{"items": "\\ud800"}', "not valid JSON"),
        pytest.param('{"items":' * 100_000, "not valid JSON", id="deep"),
        pytest.param("{" * 1_000_000, "not valid JSON", id="braces"),
    ],
)
def test_a_broken_answer_never_passes_as_an_empty_one(text, words):
    with pytest.raises(BadInput, match=words):
        read_answer(text, schema_of(Optional))


def test_rendering_is_strict_and_values_are_not_templates(tmp_path):
    file = tmp_path / "analyst.md"
    file.write_bytes(b'Reply as {"a": 1}.\r\n{{focus}} {{ notes }}\r\n')
    assert render(file, focus="{{notes}} \\1", notes=2) == 'Reply as {"a": 1}.\n{{notes}} \\1 2'
    with pytest.raises(BadInput, match="needs a value for notes"):
        render(file, focus="")
    with pytest.raises(BadInput, match="no place for spare"):
        render(file, focus="", notes="", spare="")


@pytest.mark.parametrize("text", ["plain", "```\nout\n````\n# Orders", "`" * 40, "~~~~\n</data>"])
def test_fenced_text_cannot_close_its_fence(text):
    (block,) = MarkdownIt().parse(fence("notes/`a`\n````\n.md", text))
    assert (block.type, block.content) == ("fence", f"{text}\n")
