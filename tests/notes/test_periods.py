import pytest

from dreamwell.notes.claims import parse_claims


def fact(*fields):
    [claim] = parse_claims("- Works at Acme\n" + "".join(f"  - {field}\n" for field in fields))
    return claim


@pytest.mark.parametrize(
    ("day", "holds"),
    [("2020-12-31", False), ("2021-01-01", True), ("2023-10-31", True), ("2023-11-01", False)],
)
def test_a_fact_holds_through_the_whole_of_its_dates(day, holds):
    assert fact("Since: 2021", "Until: 2023-10").holds_on(day) is holds
    assert fact("起：2021", "止：2023-10").holds_on(day) is holds


def test_a_fact_that_was_replaced_ends_where_the_next_begins():
    replaced = fact("Until: 2023-10", "Status: retired")
    assert replaced.holds_on("2023-09-30")
    assert not replaced.holds_on("2023-10-01")
    assert not fact("Status: retired").holds_on("2023-09-30")


def test_what_is_still_to_come_is_not_over():
    assert not fact("Since: 2030").is_over("2026-01-31")


def test_a_label_without_a_date_is_the_owners_prose():
    claims = parse_claims("- The new parser\n  - Since: version 2\n  - Until: 2023-13\n")
    assert [claim.text for claim in claims] == ["The new parser", "Since: version 2", "Until: 2023-13"]


def test_the_words_by_which_a_fact_is_asked_for_are_no_claim():
    assert fact("Asked as: job, employed").asked_as == "job, employed"
