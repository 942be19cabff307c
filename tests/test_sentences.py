"""One splitter cuts the sentences of dreams, wikis and search."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dreamwell.dream.prose.sentences import sentences as own_sentences
from dreamwell.dream.prose.wording import sentences_of
from dreamwell.search.hits import excerpt
from dreamwell.sentences import split_sentences
from dreamwell.text import unspaced
from dreamwell.wiki.reading import sentences as wiki_sentences


@pytest.mark.parametrize(
    "sentences",
    [
        ["It runs on 3.11.", "does it work?", "Yes!"],
        ["Use a queue, e.g. Redis.", "Compare Redis vs. Kafka."],
        ["Run `git add . && make` first.", "Then push."],
        ['He said "Stop."', "We stopped."],
        ['Did he say "Use port 80." yesterday?'],
        ["? no test files"],
        ["先跑测试。", "可以部署吗？"],
    ],
)
def test_where_sentences_end(sentences):
    assert split_sentences(" ".join(sentences)) == sentences


def test_the_caller_says_whether_an_initial_ends_a_sentence():
    text = "Ask Ana B. Silva for logs, dumps etc. Thanks."
    assert split_sentences(text) == ["Ask Ana B.", "Silva for logs, dumps etc.", "Thanks."]
    assert split_sentences(text, cut_if_doubtful=False) == [text]


@given(st.text('ab A.?。`")\n\r'))
def test_nothing_but_space_is_lost(text):
    assert unspaced("".join(split_sentences(text))) == unspaced(text)


def test_dreams_wikis_and_search_cut_alike():
    first = "Should the release script run `git add . ` for us, e.g. Before each tag is made?"
    text = f"{first} The old script did that for years and nobody minded."
    assert next(own_sentences(text)) == first
    assert sentences_of("the release script run", text) == [first]
    assert wiki_sentences(text)[0].quote.strip() == first
    assert excerpt("Filler words here. " * 30 + text, {"tag": 1})[1].startswith(f"…{first}")
