from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dreamwell.search.dates import periods
from dreamwell.search.hits import excerpt, passages
from dreamwell.search.ranking import Ranking
from dreamwell.search.tokens import Vocabulary, terms


def test_words_are_stemmed_and_stop_words_dropped():
    assert terms("The Tests were RUNNING at the café") == ["test", "run", "cafe"]


@pytest.mark.parametrize(
    "spelling", ["retry_limit", "retryLimit", "RETRY_LIMIT", "--retry-limit", "RetryLimit."]
)
def test_an_identifier_counts_whole_and_in_parts(spelling):
    assert set(terms(spelling)) == {"retri", "limit", "retrylimit"}


def test_acronyms_split_from_words_but_not_from_plurals():
    assert set(terms("HTTPServer URLs")) == {"http", "server", "httpserver", "url"}


def test_chinese_counts_as_characters_and_pairs():
    assert set(terms("先跑ｐｙｔｅｓｔ吧。")) == {"先", "跑", "先跑", "pytest", "吧"}


def test_half_a_surrogate_pair_is_passed_over():
    assert terms("left\ud83dright") == ["left", "right"]


def test_ranking_prefers_rare_words_and_leaves_out_the_unrelated():
    ranking = Ranking(["deploy the app", "deploy with helm", "deploy again", "lunch"])
    assert [position for position, _ in ranking.top("helm deploys", 9)] == [1, 2, 0]
    assert Ranking([]).top("helm", 3) == Ranking([""]).top("helm", 3) == []


@given(st.text("ab \n。", max_size=200))
def test_passages_lose_nothing_and_know_their_lines(text):
    found = list(passages(text, 20))
    assert "".join("".join(piece for _, piece in found).split()) == "".join(text.split())
    for line, piece in found:
        assert len(piece) <= 20
        assert piece.split("\n")[0] in text.split("\n")[line - 1]


def test_an_excerpt_opens_on_the_match():
    breaks, text = excerpt(
        "Filler line.\n" * 50 + "The walrus sleeps.\n" + "More filler.\n" * 50, {"walrus": 1}
    )
    assert breaks == 50
    assert text.startswith("…The walrus sleeps.") and text.endswith("…") and len(text) <= 402


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("on 2025-03-04", ["2025-03-04 2025-03-05"]),
        ("4th of March, 2025", ["2025-03-04 2025-03-05"]),
        ("Mar 4, 2025", ["2025-03-04 2025-03-05"]),
        ("2025年3月4日的部署", ["2025-03-04 2025-03-05"]),
        ("December 2025", ["2025-12-01 2026-01-01"]),
        ("in 2024", ["2024-01-01 2025-01-01"]),
        ("in June", ["2026-06-01 2026-07-01"]),
        ("what broke yesterday", ["2026-08-09 2026-08-10"]),
        ("it may need 2048 bytes", []),
        ("31 February 2025", []),
    ],
)
def test_dates_in_a_query(query, expected):
    found = periods(query, range(2026, 2027), datetime(2026, 8, 10, 12, tzinfo=UTC).timestamp())
    days = [[datetime.fromtimestamp(time, UTC).date() for time in (one.start, one.end)] for one in found]
    assert [f"{start} {end}" for start, end in days] == expected


@given(
    st.text()
    | st.text("aAbBzZ09_.- /=\n\t'éİß部署ｶﾞ\u0301\u0338\u00a0\u00ad’")
    | st.just("half \ud800 a pair")
)
def test_a_vocabulary_gives_the_same_terms(text):
    vocabulary = Vocabulary()
    for _ in range(2):
        assert sorted(filter(None, vocabulary.terms_of(text).split(" "))) == sorted(terms(text))
