import pytest

from dreamwell.errors import BadInput
from dreamwell.notes.index import find_index, loaded_lines
from dreamwell.notes.links import find_links, is_local, resolve
from dreamwell.notes.paths import check_path, slug


def test_links_are_found_outside_code():
    text = (
        '- [`a`](a.md "Title") `[no](no.md)` [[Page#Part|shown]] ![picture](p.png)\n\n'
        "```\n[no](no.md)\n```\n[b](<my b.md>) [c](c(1).md)\n\n[d]: d.md\n"
    )
    assert [(link.line, link.text, link.target, link.wiki) for link in find_links(text)] == [
        (1, "`a`", "a.md", False),
        (1, "shown", "Page#Part", True),
        (6, "b", "my b.md", False),
        (6, "c", "c(1).md", False),
        (8, "d", "d.md", False),
    ]


@pytest.mark.parametrize(
    ("raw", "local", "path"),
    [
        ("[x](b.md#part)", True, "topics/b.md"),
        ("[x](../index.md)", True, "index.md"),
        ("[x](/index.md)", True, "index.md"),
        ("[x](./my%20c.md)", True, "topics/my c.md"),
        ("[[My C]]", True, "topics/my c.md"),
        ("[[index]]", True, "index.md"),
        ("[x](../../index.md)", True, None),
        ("[x](gone.md)", True, None),
        ("[x](https://example.com/b.md)", False, None),
        ("[x](#part)", False, None),
    ],
)
def test_where_links_lead(raw, local, path):
    [link] = find_links(raw)
    assert (link.raw, is_local(link)) == (raw, local)
    assert resolve(link, "topics/a.md", {"index.md", "topics/b.md", "topics/my c.md"}) == path


@pytest.mark.parametrize(
    "path",
    ["", "/a", "../a", "a/../b", "a//b", "./a", "a/", "a\\b", "C:/a", "a\n", "a\u202e", "a/" * 20 + "a"],
)
def test_bad_paths_are_refused(path):
    with pytest.raises(BadInput, match="cannot be a note's path"):
        check_path(path)


@pytest.mark.parametrize(
    ("title", "name"),
    [
        ("CON", "con-note"),
        ("a:b", "a-b"),
        ("../Don't use `npm`.", "dont-use-npm"),
        ("部署前：先跑 pytest", "部署前-先跑-pytest"),
        ("???", "note"),
        ("长" * 300, "长" * 48),
    ],
)
def test_slugs_are_file_names_on_every_system(title, name):
    assert slug(title) == name


def test_the_index_and_what_loads_of_it():
    assert find_index(["a/MEMORY.md", "index.md", "MEMORY.md"]) == "MEMORY.md"
    assert find_index(["INDEX.md"]) == "INDEX.md"
    assert find_index(["a/index.md"]) is None
    assert [loaded_lines(text) for text in ("", "a", "a\n", "a\nb", "a\n" * 292)] == [0, 1, 1, 2, 200]
    assert loaded_lines(("a" * 999 + "\n") * 30) == 25
