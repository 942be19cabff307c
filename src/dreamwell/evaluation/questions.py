"""Questions about a database: reading a user's file of them, and telling a right answer from a wrong one."""

import csv
import io
import json
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from pathlib import Path

from dreamwell.documents.files import reason
from dreamwell.encoding import decode
from dreamwell.errors import BadInput
from dreamwell.evaluation.sandbox import select
from dreamwell.text import encodable, squeeze

_NAMES = {"question": "question", "问题": "question", "answer": "answer", "答案": "answer"}
_NAMES |= {"sql": "sql", "query": "sql"}
_SIGNS = re.compile(r"^(-?)[$€£¥] ?| ?[$€£¥%]$")
_PLAIN = re.compile(r"[+-]?(?:\d{1,40}(?:\.\d{0,40})?|\.\d{1,40})(?:e[+-]?\d\d?)?")
_GROUPED = re.compile(r"-?[1-9]\d{0,2}(?:[, '’]\d{3})+(?:\.\d+)?")
_DECIMAL_COMMA = re.compile(r"-?(?:\d+|[1-9]\d{0,2}(?:[. '’]\d{3})+),\d+")
_TWO_WAYS = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")
_LOCAL_DATE = re.compile(r"\d\d?([/.-])\d\d?\1(?:19|20)\d\d|\d\d?/\d\d?/\d\d")
_DAYS = ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
_Row = tuple[str, dict[str, object]]


@dataclass(frozen=True)
class ExamQuestion:
    text: str
    answer: str
    database: str


def is_right(given: str, expected: str) -> bool:
    """Whether an answer agrees: a number as far as `expected` is written, a text but for case and spacing."""
    wanted, got = _number(expected), _number(given)
    if day := _day(given):
        return day == _day(expected) or wanted in ((day - _SPREADSHEET_EPOCH).days, int(f"{day:%Y%m%d}"))
    if wanted is None or got is None:
        return _plain(given) == _plain(expected)
    # Nobody is asked for the tail of 33.333333333333336.
    place = max(min(int(wanted.as_tuple().exponent), 0), min(wanted.adjusted() - 3, -2))
    return abs(got - wanted) <= Decimal(10) ** place / 2


def _plain(text: str) -> str:
    return squeeze(unicodedata.normalize("NFKC", text)).casefold().strip("\"'`“” ").rstrip(".。")


def _day(text: str) -> datetime | None:
    for form in _DAYS:
        with suppress(ValueError):
            return datetime.strptime(squeeze(re.sub("[-/,年月日]", " ", _plain(text))), form)
    return None


def _number(text: str) -> Decimal | None:
    text = _SIGNS.sub(r"\1", _plain(text).replace("−", "-"))
    if _GROUPED.fullmatch(text):
        text = re.sub("[, '’]", "", text)
    elif _DECIMAL_COMMA.fullmatch(text):
        text = re.sub("[. '’]", "", text).replace(",", ".")
    return Decimal(text) if _PLAIN.fullmatch(text) else None


def read_questions(file: Path, database: Path) -> list[ExamQuestion]:
    """Read JSON, JSON lines or a table. A row has a `question`, and its `answer` or `sql` that gives it."""
    try:
        text = decode(file.read_bytes()).text
        if text.lstrip().startswith("```"):
            text = re.sub(r"(?m)^```\w*", "", text)
        rows = list(_objects(text) if text.lstrip().startswith(("[", "{")) else _table(text))
        questions = [_question(place, row, database) for place, row in rows]
    except (OSError, BadInput, ValueError, RecursionError, csv.Error) as error:
        raise BadInput(f"cannot read {file}: {reason(error)}") from error
    if not questions:
        raise BadInput(f"{file} holds no questions")
    return questions


def _name(key: str) -> str:
    return _NAMES.get(key.strip(" :*").lower().removesuffix("s"), "")


def _objects(text: str) -> Iterator[_Row]:
    """Yield each JSON object's place and its fields."""
    # Numbers stay as they are written, since that says how exact an answer must be.
    decoder, values, at = json.JSONDecoder(parse_float=str, parse_int=str), [], 0
    while start := re.compile(r"[^\s,]").search(text, at):
        value, at = decoder.raw_decode(text, start.start())
        values.append(value)
    if len(values) == 1 and isinstance(values[0], dict):
        lists = [field for field in values[0].values() if isinstance(field, list) and field]
        values = next((items for items in lists if isinstance(items[0], dict)), values)
    if len(values) == 1 and isinstance(values[0], list):
        values = values[0]
    for number, value in enumerate(values, 1):
        if not isinstance(value, dict):
            raise BadInput(f'item {number} is not like {{"question": "...", "answer": "..."}}')
        yield f"item {number}", {_name(key): field for key, field in value.items()}


def _table(text: str) -> Iterator[_Row]:
    """Yield a table's rows. The header tells the delimiter, and whatever stands above it is a title."""
    lines = io.StringIO(text, newline=None).readlines()
    for top, line in enumerate(lines[:50]):
        for delimiter in ",;\t|":
            header = [
                _name(cell)
                for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            ]
            if "question" in header and {"answer", "sql"}.intersection(header):
                return _rows(lines, top + 1, header, delimiter)
    raise BadInput("it is neither JSON nor a table with the columns `question` and `answer`")


def _rows(lines: list[str], top: int, header: list[str], delimiter: str) -> Iterator[_Row]:
    reader = csv.reader(lines[top:], delimiter=delimiter, skipinitialspace=True, strict=delimiter == ",")
    for cells in reader:
        place, row = f"line {top + reader.line_num}", dict(zip(header, cells, strict=False))
        if not "".join(cells).strip("-: \t") or list(map(_name, cells)) == header:
            continue
        if "".join(cells[len(header) :]).strip():
            raise BadInput(f"{place} has more cells than the header; quote any that holds `{delimiter}`")
        if delimiter == ";" and _TWO_WAYS.fullmatch(answer := row.get("answer", "").strip()):
            raise BadInput(f"{place}: {answer} can be read two ways; drop the separator, or add a final 0")
        yield place, {**row}


def _question(place: str, row: dict[str, object], database: Path) -> ExamQuestion:
    values = ["" if row.get(name) is None else row[name] for name in ("question", "answer", "sql")]
    if any(isinstance(value, list | dict) for value in values):
        raise BadInput(f"{place}: a question and its answer must each be one text or number")
    question, answer, sql = (encodable(str(value).strip()) for value in values)
    if not question or not (answer or sql):
        raise BadInput(f"{place} has no `question`" if not question else f"{place} has no `answer` or `sql`")
    if _LOCAL_DATE.fullmatch(answer):
        raise BadInput(f"{place}: the date {answer} can be read two ways; write it like 2026-01-31")
    return ExamQuestion(question, answer or _computed(place, sql, database), str(database))


def _computed(place: str, sql: str, database: Path) -> str:
    try:
        columns, rows = select(database, sql)
    except BadInput as error:
        raise BadInput(f"the `sql` of {place} failed: {error}") from error
    if len(rows) != 1 or len(columns) != 1:
        raise BadInput(f"the `sql` of {place} must give one value")
    return rows[0][0]
