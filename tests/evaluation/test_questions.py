import pytest

from dreamwell.errors import BadInput
from dreamwell.evaluation.questions import is_right, read_questions


@pytest.fixture
def read(tmp_path, pets):
    def reading(text, encoding="utf-8"):
        (tmp_path / "questions").write_bytes(text.encode(encoding))
        return [(each.text, each.answer) for each in read_questions(tmp_path / "questions", pets)]

    return reading


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        '[{"question": "Heaviest, in kg?", "answer": 30.5}]',
        '{"title": "Pets", "questions": [{"Question": "Heaviest, in kg?", "Answer": "30.5"}]}',
        '\n{"question": "Heaviest, in kg?", "sql": "SELECT max(kg) FROM pets"}\r\n',
        'id,question,answer\r\n1,"Heaviest, in kg?",30.5\r\n,,\r\n',
        "My pets\n\nQuestion ; Answer\nHeaviest, in kg?;30.5",
        '```json\n[{"question": "Heaviest, in kg?", "answer": 30.5}]\n```\n',
        "answer\tquestion\r30.5\tHeaviest, in kg?\r",
        "| Question | Answer |\n|---|---|\n| Heaviest, in kg? | 30.5 |",
    ],
)
def test_files_as_people_save_them(read, text, encoding):
    assert read(text, encoding) == [("Heaviest, in kg?", "30.5")]


def test_zero_is_an_answer(read):
    assert read('{"question": "Cats?", "answer": 0}\n{"question": "Kg?", "answer": 4.50}') == [
        ("Cats?", "0"),
        ("Kg?", "4.50"),
    ]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "neither JSON nor a table"),
        ("[]", "no questions"),
        ('[{"question": "Who?"}]', "item 1 has no `answer`"),
        ('{"question": "Who?", "answer": ["Rex"]}', "one text or number"),
        ('{"question": "Who?", "answer": 1}\n{"question"', "line 2"),
        ('{"question": "Who?", "sql": "SELECT * FROM pets"}', "must give one value"),
        ('{"question": "Who?", "sql": "SELECT * FROM cats"}', "no such table"),
        ("question,answer\nHow many, in all?,3", "line 2 has more cells"),
        ("question;answer\nHow many?;1,250", "1,250 can be read two ways"),
        ("question,answer\nWhen?,01/02/2026", "can be read two ways"),
    ],
)
def test_a_bad_file_is_explained(read, text, complaint):
    with pytest.raises(BadInput, match=complaint):
        read(text)


@pytest.mark.parametrize(
    ("given", "expected", "right"),
    [
        ("$1,234.50", "1234.5", True),
        ("1234.4999999", "1.234,50", True),
        ("1234.51", "1234.50", False),
        ("123450", "1234.50", False),
        ("33.33", "33.333333333333336", True),
        ("33.3", "33.333333333333336", False),
        ("0.002", "0.001", False),
        ("1001", "1000", False),
        ("-3", "3", False),
        ("nan", "3", False),
        ("3 or 4", "3", False),
        ("2026-01-03", "3 Jan 2026", True),
        ("2026-01-03", "46025", True),
        ("2026-03-01", "2026/01/03", False),
        (" rex.", "Rex", True),
        ("Rex or Tom", "Rex", False),
    ],
)
def test_marking(given, expected, right):
    assert is_right(given, expected) == right
