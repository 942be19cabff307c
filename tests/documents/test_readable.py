import pytest
from hypothesis import given
from hypothesis import strategies as st

from dreamwell.documents.readable import read_markdown
from dreamwell.wiki.reading import read_source


def words(text, **kind):
    return " ".join(" ".join(read_markdown(text, **kind).lines).split())


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("Run `a <b> [c](d)` on <file> or Array<string>.", "Run `a <b> [c](d)` on <file> or Array<string>."),
        (
            "See [the\nguide](a.md 'T') and [b][ref], not a[0][1].\n\n[ref]: /b",
            "See the guide and b, not a[0][1].",
        ),
        ("A[^1] [[Page|name]] ![alt](a.png) <https://example.org>", "A name https://example.org"),
        (
            "import duties are paid\nfrom 'the purse'.\n\nexport them",
            "import duties are paid from 'the purse'. export them",
        ),
        ("import A from 'a'\nimport './b.css'\n\nWords.", "Words."),
        ("<details><summary>Why</summary>\n\nSo.<br>Yes.</details>", "Why So. Yes."),
        ("<style>p {color: red}</style>\n<!-- a\n\n```\nb -->Words.", "Words."),
        ("{% raw %}A {{< ref b >}}c{% endraw %} {#id}", "A c"),
        ("> [!NOTE]\n> Mind the step.", "Mind the step."),
        ('!!! note "Title"\n\n    Mind the <b>step</b>.', "Mind the step."),
        (":::tip Mind the step. :::", "Mind the step."),
        ("Code:\n\n    <b>kept</b>\n\n- item\n\n    <b>gone</b>", "Code: <b>kept</b> - item gone"),
        (
            "```mdx-code-block\nimport A from 'a'\n```\n\nWords.\n\n```js\nimport B from 'b'\n```",
            "Words. import B from 'b'",
        ),
        ("> ```sh\n> ls <b/>\n> ```", "ls <b/>"),
        ("<pre><code>a <i>\n  b</code></pre>", "a <i> b"),
        ("An unclosed <!-- comment, {% mark and [link](", "An unclosed <!-- comment, {% mark and [link]("),
    ],
)
def test_markup_goes_and_words_stay(text, read):
    assert words(text) == read


def test_braces_are_javascript_only_in_mdx():
    assert words("A {props.b} `{c}`", is_mdx=True) == "A `{c}`"
    assert words("A {props.b}") == "A {props.b}"


def test_a_label_lasts_as_long_as_its_tab():
    text = '=== "Linux"\n\n    Use apt here.\n\n=== "Mac"\n\n    Use brew here.\n\nThen start it.'
    assert [passage.label for passage in read_source("a.md", text).passages] == ["Linux", "Mac", ""]


def test_a_table_of_contents_needs_no_links_to_be_left_out():
    text = "Contents:\n\n- Wet\n- Dry\n- Fired\n\n&nbsp;\n\n## Wet\n\nSoft.\n\n## Dry\n\n## Fired\n\nHard."
    assert [passage.quote for passage in read_source("a.md", text).passages] == ["Soft.", "Hard."]


PIECES = [
    *(
        "\n",
        "\n\n",
        "    ",
        "```",
        "```sh\n",
        "`",
        "> ",
        "- ",
        "# ",
        "|",
        "| a |\n| ---- |\n",
        "---\n",
        "\\",
        ":",
    ),
    *(
        "<A label='b'>",
        "</A>",
        "<pre>",
        "</pre>",
        "<a href='c'>",
        "</a>",
        "<!--",
        "-->",
        "{",
        "}",
        ":::d",
        ":::",
    ),
    *(
        "[",
        "![",
        "]",
        "](e)",
        "[f]: g",
        "[[h]]",
        "import i from 'j'",
        "Some words that make up a whole sentence. ",
    ),
]


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join), st.sampled_from(["a.md", "a.mdx"]))
def test_any_text_keeps_its_lines_and_each_passage_is_at_its_own(text, name):
    source = read_source(name, text)
    assert source.text.count("\n") == text.count("\n")
    for place, passage in enumerate(source.passages):
        assert source.says(source.line_at(passage.start), passage.quote)
        assert passage.lead is None or passage.lead < place
