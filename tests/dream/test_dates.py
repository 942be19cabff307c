"""Which dates the gate lets a claim have. As a rule, its evidence was given on Thursday 2023-11-09."""

import subprocess
import sys
from dataclasses import replace
from datetime import datetime

import pytest

from dreamwell.dream.gate.check import Passed, check
from dreamwell.dream.model.person.conversations import conversation_batches
from dreamwell.dream.proposal import Evidence, Proposal
from dreamwell.dream.record import Record
from dreamwell.dream.writing.entries import evidence_text
from dreamwell.sessions.events import Event, Session

NOON = "2023-11-09T12:00Z"


def refusal(said, text="It happened.", *, at=NOON, quote="", belongs_to="user", **fields):
    moment = at and datetime.fromisoformat(at)
    offset = int(moment.utcoffset().total_seconds() // 60) if at else 0
    events = [Event(1, "message", "user", said, at and moment.timestamp(), utc_offset=offset)]
    record = Record(
        {}, [Session("s", "", "plain", "s", 0, 0, 1, "")], lambda id: events, belongs_to=belongs_to
    )
    claim = Proposal("add", "", text=text, status="confirmed", by_model=True, **fields)
    (decision,) = check(record, [replace(claim, evidence=(Evidence("s", 1, quote or said),))])
    return None if isinstance(decision, Passed) else decision.reason


@pytest.mark.parametrize(
    ("said", "follows", "does_not"),
    [
        ("I lost my job last month", "2023-10 2023 2023-11-09", "2023-03 2023-09 2023-10-17 2022"),
        ("I went yesterday", "2023-11-08", "2023-11-07 2023-11-10"),
        ("Dentist tomorrow at 3pm", "2023-11-10", "2023-11-11"),
        ("We leave the day after tomorrow", "2023-11-11", "2023-11-10"),
        ("I slept badly last night", "2023-11-08", "2023-11-07"),
        ("I saw her last Friday", "2023-11-03", "2023-11-10 2023-11-02"),
        ("The interview is next Friday", "2023-11-10 2023-11-17", "2023-11-03"),
        ("The party is on Saturday", "2023-11-11", "2023-11-12"),
        ("We camped last weekend", "2023-11-04 2023-11-05", "2023-11-11"),
        ("I ran a race last week", "2023-10-30 2023-10", "2023-10-20"),
        ("We moved two weeks ago", "2023-10-26", "2023-11-23"),
        ("I quit a few months ago", "2023-08", "2023-01 2023-08-09"),
        ("It began twenty-five years ago", "1998", "2018"),
        ("I have lived here for three years", "2020", "2019"),
        ("I start next month", "2023-12", "2024-01 2023-10"),
        ("I fly in 3 days", "2023-11-12", "2023-11-06"),
        ("We went to Spain last summer", "2023-07 2022", "2023-02 2024"),
        ("I've been vegan since 2019", "2019", "2019-05 2018"),
        ("We married in March last year", "2022-03", "2022-04"),
        ("we married in march", "2023-03", "2023-05"),
        ("I'm away until the 20th", "2023-11-20", "2023-11-21"),
        ("Tokyo next Tuesday for five days", "2023-11-14 2023-11-19", "2023-11-25"),
        ("I'm off from 3 to 8 December", "2023-12-03 2023-12-08", "2023-12-09"),
        ("It is due 12/25/2023", "2023-12-25", "2023-12-24"),
        ("I may march with my sister April", "2023-11", "2023-05 2023-03 2023-04"),
        ("We sat in the sun", "2023-11-09", "2023-11-08 2023-11-04 2023-11-05"),
        ("我上个月失业了", "2023-10", "2023-09 2023-10-09"),
        ("下周二面试", "2023-11-14", "2023-11-07 2023-11-21"),
        ("上星期五见了她", "2023-11-03", "2023-11-10"),
        ("我去年结婚了", "2022", "2021 2022-11"),
        ("前年买的房", "2021", "2022"),
        ("明天去看牙医", "2023-11-10", "2023-11-11"),
        ("昨晚没睡好", "2023-11-08", "2023-11-07"),
        ("十二年前搬到杭州", "2011", "2021"),
        ("半年前辞职", "2023-05", "2022"),
        ("两周后出差", "2023-11-23", "2023-10-26"),
        ("明年三月毕业", "2024-03", "2024-04"),
        ("下个月15号考试", "2023-12-15", "2023-12-16"),
        ("我从二〇一九年开始吃素", "2019", "2020"),
    ],
)
def test_a_field_must_follow_from_the_words_and_their_time(said, follows, does_not):
    assert [date for date in follows.split() if refusal(said, since=date)] == []
    assert [date for date in does_not.split() if not refusal(said, until=date)] == []


JOB, ZH_JOB = "I lost my job last month", "我上个月失业了"


@pytest.mark.parametrize(
    ("said", "text"),
    [
        (JOB, "The user lost their job in October 2023."),
        (JOB, "The user lost their job in Oct. 2023."),
        (JOB, "The user lost their job in October."),
        (JOB, "The user lost their job in 2023-10."),
        (JOB, "The user lost their job in 2023."),
        (JOB, "The user was out of work as of 9 November 2023."),
        (JOB, "The user may march for a job, and heard from April and May."),
        (JOB, "The user lost the job in April's team."),
        ("I got a puppy", "The user got a puppy in November 2023."),
        ("I ran last week", "The user ran in the week before November 9th, 2023."),
        ("We camped last weekend", "The user camped on 4-5 November 2023."),
        ("Her birthday is June 5th", "Mia's birthday is on 5 June."),
        ("I like Tomorrow Never Dies", "The user likes Tomorrow Never Dies."),
        ("Send me last week's news every Monday", "The user wants last week's news every Monday."),
        ("I'm in my last year at school", "The user is in their last year at school."),
        ("I swim on Fridays", "The user swims on Fridays."),
        (ZH_JOB, "用户2023年10月失业。"),
        (ZH_JOB, "用户十月失业，截至2023年11月9日没有工作。"),
    ],
)
def test_words_may_give_a_date_that_follows(said, text):
    assert refusal(said, text) is None


@pytest.mark.parametrize(
    ("said", "text"),
    [
        (JOB, "The user lost their job in March."),
        (JOB, "The user lost their job in May."),
        (JOB, "The user's September layoff left them without a job."),
        (JOB, "The user lost their job in October 2022."),
        (JOB, "The user lost their job on 17 October 2023."),
        (JOB, "The user lost their job in November 2023."),
        (JOB, "The user lost their job in 2021."),
        (f"{JOB}, April says I may march on", "The user lost their job in April."),
        (ZH_JOB, "用户三月失业。"),
        (ZH_JOB, "用户2022年10月失业。"),
    ],
)
def test_any_other_date_is_refused_with_those_that_follow(said, text):
    reason = refusal(said, text)
    assert "does not follow" in reason and "gives 2023-10;" in reason


def test_a_date_from_another_sentence_counts_only_where_the_quoted_one_has_none():
    assert refusal(f"{JOB}. My sister married in March.", "Lost it in March.", quote="I lost my job")
    assert not refusal("March 3 was great. I got a puppy.", "Got a puppy in March.", quote="I got a puppy")


@pytest.mark.parametrize(
    ("said", "text", "cure"),
    [
        ("Dentist tomorrow", "The user sees the dentist tomorrow.", "2023-11-10"),
        ("Dentist on Friday", "The user sees the dentist on Friday.", "2023-11-10"),
        (JOB, "The user lost their job last month.", "2023-10"),
        ("I moved two years ago", "The user moved two years ago.", "2021"),
        ("下周二面试", "用户下周二面试。", "2023-11-14"),
    ],
)
def test_a_relative_date_is_not_stored(said, text, cure):
    reason = refusal(said, text)
    assert "write its date" in reason and cure in reason


@pytest.mark.parametrize("written", ["October 2023", "2023-13", "2023-02-30", "2023-00", "23-10", "２０２３"])
def test_a_field_that_is_no_date_is_refused(written):
    assert "is no date" in refusal(JOB, since=written)


def test_nothing_ends_before_it_begins():
    assert "before it begins" in refusal(JOB, since="2023-11-09", until="2023-10")
    assert refusal(JOB, since="2023-11-09", until="2023-11") is None


@pytest.mark.parametrize(
    ("at", "follow"),
    [("00:00", [10]), ("03:00", [9, 10]), ("12:00", [10]), ("22:00", [10, 11])],
)
def test_the_speakers_day_may_not_be_that_of_utc(at, follow):
    days = [
        day
        for day in (9, 10, 11)
        if not refusal("Dentist tomorrow", f"On {day} Nov.", at=f"2023-11-09T{at}Z")
    ]
    assert days == follow


@pytest.mark.parametrize("at", ["19:00-07:00", "07:30+08:00", "23:59+05:30", "00:00-03:00"])
def test_a_known_time_zone_leaves_one_day(at):
    days = [
        day for day in (9, 10, 11) if not refusal("Dentist tomorrow", f"On {day} Nov.", at=f"2023-11-09T{at}")
    ]
    assert days == [10]


def test_a_dream_shows_and_writes_the_speakers_day():
    time = datetime.fromisoformat("2025-03-12T19:00-07:00").timestamp()
    events = [Event(1, "message", "user", "I am vegan.", time, utc_offset=-420)]
    record = Record(
        {}, [Session("s", "", "plain", "s", time, time, 1, "")], lambda id: events, belongs_to="user"
    )
    assert "s:1 2025-03-12 Wed user" in conversation_batches(record, {}, 1000)[0].digest
    (passed,) = check(
        record,
        [Proposal("add", "", text="Is vegan.", status="confirmed", evidence=(Evidence("s", 1, "vegan"),))],
    )
    assert evidence_text(record, passed, "en").endswith("on 2025-03-12")


def test_without_a_time_only_the_calendars_dates_follow():
    assert "gives no date" in refusal(JOB, since="2023-10", at=None)
    assert refusal("We met on 5 March 2021", "They met in March 2021.", since="2021", at=None) is None
    assert refusal("We met on 5 March", "They met on March 5.", at=None) is None


@pytest.mark.parametrize(
    "text",
    [
        "The report shows last month's totals, and yesterday is left out.",
        "The job reads tomorrow's prices.",
        "The server listens on port 2019.",
        "The API version is 2024-06-01.",
        "Run `date -d tomorrow` for the stamp.",
    ],
)
def test_a_projects_notes_may_speak_of_days(text):
    assert refusal(text, text, belongs_to="project") is None


def test_a_projects_notes_invent_no_date_either():
    assert "`2023`" in refusal("It listens on a port", "It listens on port 2023.", belongs_to="project")
    assert "does not follow" in refusal("We froze it", "It was frozen in March.", belongs_to="project")
    assert "write its date" in refusal("Freeze tomorrow", "The freeze is tomorrow.", belongs_to="project")
    assert refusal("Freeze tomorrow", "The freeze is on 10 November 2023.", belongs_to="project") is None


def test_a_dream_by_rules_imports_nothing_for_dates():
    command = [sys.executable, "-X", "importtime", "-m", "dreamwell", "dream", "--example"]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "gate.meaning" in imported and "dateparser" not in imported and "date_phrases" not in imported


def test_a_length_of_time_in_a_compound_leaves_no_flag_behind():
    assert refusal("I ran a week-long camp for kids", "The user ran a week-long camp for kids.") is None
