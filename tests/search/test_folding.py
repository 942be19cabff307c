import unicodedata

import pytest

from dreamwell import Memory
from dreamwell.search import index, tokens
from dreamwell.search.corpus import index_corpus
from dreamwell.search.folding import fold
from dreamwell.search.hits import verbatim
from dreamwell.search.links import search_documents
from dreamwell.search.tokens import terms
from dreamwell.web.text import matches

ALIKE = [
    ("İzmir", "izmir"),
    ("IŞIK", "ışık"),
    ("Größe", "GROSSE"),
    ("ΔΡΟΜΟΣ", "δρόμος"),
    ("Ἀθῆναι", "αθηναι"),
    ("Ёлка", "елка"),
    ("за́мок", "ЗАМОК"),
    ("Đường", "duong"),
    ("Łódź", "lodz"),
    ("Brønnøysund", "BRONNOYSUND"),
    ("Ｒｅｄｉｓ", "redis"),
    ("ｶﾞｲﾄﾞ", "ガイド"),
    (unicodedata.normalize("NFD", "Nguyễn"), "nguyen"),
    ("Ọ̀yọ́", "oyo"),
    ("مَدْرَسَة", "مدرسة"),
    ("أحمد", "احمد"),
    ("שָׁלוֹם", "שלום"),
    ("ԵՐԵՎԱՆ", "երեվան"),
    ("Ver\u00adtrag", "vertrag"),
]
DIFFERENT = [
    ("कल", "काल"),
    ("कर्म", "करम"),
    ("ज़रा", "जरा"),
    ("ไม่", "ไม้"),
    ("かき", "かぎ"),
    ("はん", "ぱん"),
    ("달", "닭"),
    ("мой", "мои"),
]


@pytest.mark.parametrize(("one", "other"), ALIKE)
def test_spellings_of_a_word_meet(one, other):
    assert terms(one) == terms(other) != []
    assert verbatim(f"{one} depot", f"the {other} depot") > 1
    assert matches(f"at {one} now", other) == f"at <mark>{one}</mark> now"


@pytest.mark.parametrize(("one", "other"), DIFFERENT)
def test_different_letters_stay_apart(one, other):
    assert set(terms(one)) - set(terms(other))
    assert fold(one) != fold(other)


def test_a_hindi_word_is_not_cut_at_its_marks():
    assert len(terms("हिन्दी")) == 1


@pytest.mark.parametrize("word", ["thé", "mẹ", "ön", "åt"])
def test_a_word_is_no_stop_word_for_looking_like_one(word):
    assert terms(word)


def test_every_letter_meets_its_other_case_and_its_folded_form():
    for letter in map(chr, range(0xC0, 0x10000)):
        # In capitals, the iota below an ancient Greek vowel becomes a letter.
        if unicodedata.category(letter) in ("Ll", "Lu") and "\u0345" not in unicodedata.normalize(
            "NFD", letter
        ):
            word = f"q{letter}q"
            assert set(terms(word)) & set(terms(word.swapcase().lower())) & set(terms(fold(word))), letter


def test_sessions_notes_and_documents_are_found_and_shown_as_written(database, tmp_path):
    memory = Memory("travel")
    filler = "Nothing of note here. " * 40
    for number, (written, _) in enumerate(ALIKE):
        text = f"{filler}We saw {written} today. {filler}"
        memory.add_session([{"role": "user", "content": text}], id=f"{number}")
        memory.write(f"{number}.md", text)
        (tmp_path / f"{number}.md").write_text(text, encoding="utf-8")
    corpus = index_corpus(database, tmp_path).corpus
    for written, typed in ALIKE:
        hits = [memory.search(typed, within=kind)[0] for kind in ("sessions", "notes")]
        hits.append(search_documents(database, corpus, typed)[0])
        assert all(written in hit.text for hit in hits)


def test_an_index_of_the_first_layout_is_rebuilt(database, tmp_path, monkeypatch):
    memory = Memory("travel")
    memory.write("trip.md", "- İzmir in May\n")
    (tmp_path / "trip.md").write_text("İzmir in May\n", encoding="utf-8")
    with monkeypatch.context() as earlier:
        earlier.setattr(index, "_LAYOUT", 1)
        earlier.setattr(tokens, "for_analyzer", str)
        corpus = index_corpus(database, tmp_path).corpus
        assert not memory.search("izmir")
    assert memory.search("izmir")
    assert search_documents(database, corpus, "izmir")
