"""A time is read only if it can mean one moment."""

from datetime import UTC, datetime

import pytest

from dreamwell.sessions.times import parse_time
from dreamwell.wiki.reading import date_of


@pytest.mark.parametrize(
    "text",
    [
        "2026/3/4 19:00",
        "2026年3月4日 19：00",
        "March 4, 2026 7:00 PM",
        "4 March 2026 at 19:00",
        "Wed Mar 4 19:00:00 UTC 2026",
        "Wed, 04 Mar 2026 19:00:00 GMT",
        "Thu Mar 05 2026 03:00:00 GMT+0800",
        "2026/3/4 14:00 -05",
    ],
)
def test_a_time_with_one_meaning(text):
    assert parse_time(text) == datetime(2026, 3, 4, 19, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    "text",
    [
        *("04.03.2026", "3/4/2026 19:00", "25/01/26", "March 2026", "Mon Jan 2026", "March 4", "19:00"),
        *("March 4 2026 19:00 CST", "2026/3/4 19:00 CET+1", "2026-03-04 09-05-10", "soon", "9" * 30 + " May"),
    ],
)
def test_a_time_that_needs_a_guess_is_refused(text):
    with pytest.raises(ValueError):
        parse_time(text)


@pytest.mark.parametrize(
    ("opening", "date"),
    [
        ("Made this 3rd day of Sept., 2019", "2019-09-03"),
        ("February 30, 2020, amended March 2, 2021", "2021-03-02"),
        ("签订于2021年3月2日", "2021-03-02"),
        ("Dated 03/02/2021", ""),
    ],
)
def test_the_date_of_a_document(opening, date):
    assert date_of("lease.txt", opening) == date
