"""The gate's checks on dates: each must follow from the evidence and the time at which it was given."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property

from dreamwell.dream.gate.evidence import CheckedEvidence
from dreamwell.dream.proposal import Evidence, Proposal
from dreamwell.dream.prose import tense, wording
from dreamwell.dream.prose.date_compounds import find_dates
from dreamwell.dream.prose.date_phrases import DatePhrase, find_date_phrases
from dreamwell.dream.prose.dates import named_by, readings, weekdays_in
from dreamwell.dream.prose.literals import missing
from dreamwell.dream.prose.periods import DAY, Period, period_of
from dreamwell.dream.prose.sentences import QUOTATION, pattern
from dreamwell.dream.record import Record
from dreamwell.notes.labels import language_of

_LONGEST_SOURCE = 4_000
_MOST_PHRASES = 40
_MOST_SHOWN = 6
_AMERICAN_MIDNIGHT, _ASIAN_MIDNIGHT = 8, 16
"""In hours of UTC. Before the one it may still be yesterday for a speaker, and after the other tomorrow."""
_AS_OF = pattern(
    r"\b(?:as\ of|as\ at|before|after|by|prior\ to|said|told|mentioned|old)\b[^.]{0,12}$|截[至止].{0,2}$"
)
_AS_OF_AFTER = pattern(r"\ ?(?:时|[之以]?[前后]|说|表示|提到)")
_RECURS = pattern(r"\b(?:every|each|always|never|usually|whenever|daily|weekly|monthly)\b|每|总是|通常")
_OWNED = pattern(r"\b(?:his|their|its|my|our|a|\w{1,30}'s)\ $")
_AHEAD = pattern(r"tomorrow|next\ |明[天年]|后天|下个?[周月]")


@dataclass(frozen=True)
class CheckedDates:
    faults: list[str]
    """What no evidence could make right."""
    unfounded: list[str]
    """A fault for each date that does not follow from the sources."""
    other_words: str
    """The proposal's words without the dates that were judged, for the check on literals."""


def check_dates(record: Record, proposal: Proposal, sources: Sequence[CheckedEvidence]) -> CheckedDates:
    """Hold the dates in a proposal's fields and words against its sources."""
    known = _KnownDates(proposal, sources, record.today)
    faults, unfounded = list(_form_faults(proposal)), []
    # Code closes a fact, on the date of the one that replaces it.
    until = "" if proposal.status == "retired" else proposal.until
    for name, period in (("since", period_of(proposal.since)), ("until", period_of(until))):
        if period and not known.allows(period, is_as_of=True):
            unfounded.append(f"`{name}` {period} does not follow from the evidence")
    words = other_words = "\n".join(proposal.new_words)
    if record.is_about_person:
        unfounded += _tense_faults(proposal, known)
    for phrase in find_date_phrases(words):
        if record.is_about_person and phrase.form == "weekday" and not known.allows_weekday(phrase):
            unfounded.append(f"“{phrase.text}” does not follow from the evidence")
        if phrase.is_relative or not named_by(phrase):
            continue
        if not record.is_about_person and _is_left_to_literals(phrase, known):
            continue
        is_as_of = _AS_OF.search(words[: phrase.start][-40:]) or _AS_OF_AFTER.match(words, phrase.end)
        if not known.allows_phrase(phrase, is_as_of=bool(is_as_of)):
            if not phrase.is_certain:
                continue
            unfounded.append(f"“{phrase.text}” does not follow from the evidence")
        # What is left of "a week-long camp" must not look like a command's flag.
        end = phrase.end + words.startswith("-", phrase.end)
        other_words = other_words[: phrase.start] + " " * (end - phrase.start) + other_words[end:]
    if stale := _stale_phrase(record, proposal):
        faults.append(f"“{stale}” will be wrong on a later day, so write its date instead")
    if stale or unfounded:
        (unfounded or faults)[-1] += f". {known.advice()}"
    return CheckedDates(faults=faults, unfounded=unfounded, other_words=other_words)


def _form_faults(proposal: Proposal) -> Iterator[str]:
    since, until = proposal.since, proposal.until
    for name, written in (("since", since), ("until", until)):
        if written and period_of(written) is None:
            yield f"`{name}` is no date: write a year, month or day, as in 2026, 2026-01 or 2026-01-31"
            return
    if until and since[: len(until)] > until and proposal.status != "retired":
        yield f"it ends ({until}) before it begins ({since})"


def _tense_faults(proposal: Proposal, known: "_KnownDates") -> Iterator[str]:
    """Yield a fault if what both the evidence and the fact tell in the past is dated after it was said."""
    # In Chinese a date takes the place of a tense, so the fact need only not look ahead.
    is_chinese = language_of(proposal.text) == "zh"
    is_told_as_past = not tense.may_be_ahead(proposal.text) if is_chinese else tense.is_past(proposal.text)
    if not (known.last_day and is_told_as_past and all(map(tense.is_past, known.sentences))):
        return
    if since := period_of(proposal.since):
        dates = [since]
    elif proposal.until:
        return
    else:
        dates = [period for phrase in find_date_phrases(proposal.text) for period in named_by(phrase)]
    if dates and all(period.first > known.last_day for period in dates):
        yield f"what has happened cannot begin in {dates[0]}, after it was said; a plan's date is its `until`"


def _is_left_to_literals(phrase: DatePhrase, known: "_KnownDates") -> bool:
    """Whether a phrase in a project's note needs no more than the check on literals.

    There a year may be a port, and a date is often copied from a program's output.
    """
    if not phrase.is_certain:
        return True
    month = phrase.parts.get("month", "")
    if month.isalpha() and missing([month], known.texts):
        return False
    return not known.allows_phrase(phrase, is_as_of=True)


def _stale_phrase(record: Record, proposal: Proposal) -> str:
    """Return the first words of the proposal that count from the day on which they were said, or ""."""
    if not proposal.by_model or proposal.role or proposal.action not in ("add", "correct"):
        return ""
    words = QUOTATION.sub("", "\n".join(proposal.new_words))
    if _RECURS.search(words):
        return ""
    # An application's agent may remember something before any conversation is archived.
    is_about_work = not record.is_about_person and (bool(record.sessions) or record.belongs_to != "user")
    phrases = find_date_phrases(words)
    is_dated = proposal.until or any(named_by(phrase) for phrase in phrases if phrase.is_certain)
    for phrase in phrases:
        before = words[: phrase.start][-40:]
        is_name = phrase.text[0].isupper() and before[-2:-1].isalpha()
        is_stale = phrase.is_relative and not is_name and not _OWNED.search(before)
        if is_about_work:
            # A program may well deal with "yesterday's log" or "last month".
            is_ahead = bool(_AHEAD.match(phrase.text)) and not words.startswith(("'s", "’s"), phrase.end)
            is_stale = is_stale and is_ahead and proposal.kind == "fact"
        elif phrase.form == "weekday" and not is_dated and before.endswith("on "):
            is_stale = words[phrase.end :].startswith((".", "\n", " at "))
        if is_stale:
            return phrase.text
    return ""


class _KnownDates:
    """The dates that follow from a proposal's sources, and those of the claims that it revises."""

    def __init__(self, proposal: Proposal, sources: Sequence[CheckedEvidence], today: str) -> None:
        self._sources, self._today = sources, today
        self._claims = [target.claim for target in proposal.targets]
        self.texts = [source.text for source in sources] + [claim.text for claim in self._claims]

    def allows_phrase(self, phrase: DatePhrase, *, is_as_of: bool) -> bool:
        return any(self.allows(period, is_as_of=is_as_of) for period in named_by(phrase))

    def allows_weekday(self, phrase: DatePhrase) -> bool:
        """Whether the sources name this day of the week, or give a date that falls on it."""
        named = weekdays_in(phrase.text)
        if phrase.is_relative or named <= weekdays_in("\n".join(self.texts)):
            return True
        days = [day for period in self._periods if period.finest == DAY for day in period.days]
        if not days:
            days = [day for source in self._sources for day in _local_days(source.evidence)]
        return named <= {day.weekday() for day in days}

    def allows(self, named: Period, *, is_as_of: bool) -> bool:
        """Whether a date follows.

        The day of saying always does `is_as_of`, that is, for what held then. It dates an event only
        where the words name no other time.
        """
        for source, phrases in zip(self._sources, self._phrases, strict=True):
            is_undated = not any(phrase.is_certain for phrase in phrases)
            days = _local_days(source.evidence)
            if (is_as_of or is_undated) and any(Period(day, day).allows(named) for day in days):
                return True
        return any(period.allows(named) for period in self._periods)

    def advice(self) -> str:
        """Return which dates would follow, and what to do."""
        gives, said = [], []
        for source, phrases in zip(self._sources, self._phrases, strict=True):
            day = next(iter(_local_days(source.evidence)), None)
            said += [f"{day}"] if day else []
            by_phrase: dict[str, list[str]] = {}
            for phrase, period in readings(phrases, day):
                if period.first.year > 1000 and str(period) not in by_phrase.get(phrase.text, ()):
                    by_phrase.setdefault(phrase.text, []).append(str(period))
            gives += [f"“{text}” gives {' or '.join(periods[:4])}" for text, periods in by_phrase.items()]
        gives = list(dict.fromkeys(gives))[:_MOST_SHOWN]
        if said:
            gives.append(f"what held when it was said is “as of” {' or '.join(dict.fromkeys(said))}")
        if not self._sources and self._today:
            return f"Today is {self._today}"
        if not gives:
            return "The evidence gives no date: quote words that do, or leave the date out"
        return f"What follows: {'; '.join(gives)}. A less exact date will do, and so will none"

    @cached_property
    def last_day(self) -> date | None:
        """The latest on which any of the sources may have been given."""
        return max((day for source in self._sources for day in _local_days(source.evidence)), default=None)

    @cached_property
    def sentences(self) -> list[str]:
        """For each source, the sentences that it quotes."""
        found = []
        for source in self._sources:
            quoted, message = source.evidence.quote, source.message
            if source.evidence.origin == "user" or len(message) < _LONGEST_SOURCE:
                quoted = "\n".join(wording.sentences_of(quoted, message))
            found.append(quoted[:_LONGEST_SOURCE])
        return found

    @cached_property
    def _phrases(self) -> list[list[DatePhrase]]:
        """For each source, those of the quoted sentences, or if they name no time, of the whole event."""
        found = []
        for source, quoted in zip(self._sources, self.sentences, strict=True):
            phrases = find_dates(quoted)
            if not any(phrase.is_certain for phrase in phrases):
                phrases += find_dates(source.message[:_LONGEST_SOURCE])
            found.append(phrases[:_MOST_PHRASES])
        return found

    @cached_property
    def _periods(self) -> list[Period]:
        periods = []
        for source, phrases in zip(self._sources, self._phrases, strict=True):
            days: Sequence[date | None] = _local_days(source.evidence)
            for day in days or [None]:
                periods += [period for _, period in readings(phrases, day)]
        for claim in self._claims:
            periods += filter(None, map(period_of, (claim.since, claim.until)))
            periods += [period for _, period in readings(find_date_phrases(claim.text), None)]
        return periods


def _local_days(cited: Evidence) -> Sequence[date]:
    """Return the day of an event where the speaker was.

    If their time zone is unknown, it is the day in UTC, then the other that it may have been. Midnight
    exactly stands for a date without a time.
    """
    if cited.time is None:
        return []
    day, hour = date.fromisoformat(cited.day), cited.time % 86_400 / 3600
    if cited.utc_offset:
        return [day]
    if hour >= _ASIAN_MIDNIGHT:
        return [day, day + timedelta(days=1)]
    if 0 < hour < _AMERICAN_MIDNIGHT:
        return [day, day - timedelta(days=1)]
    return [day]
