"""Everyday ways to name a time, said on Wednesday 2025-03-12, each with a right date and a near miss."""

import pytest

from tests.dream.test_dates import refusal

AT = "2025-03-12T12:00Z"
PHRASINGS = [
    ("The inspection is on the 9th of next month", "2025-04-09", "2025-03-09"),
    ("I was paid on the 28th of last month", "2025-02-28", "2025-03-28"),
    ("We move in June next year", "2026-06", "2025-06"),
    ("Dad retired in August of last year", "2024-08", "2025-08"),
    ("Last year in February I had surgery", "2024-02", "2025-02"),
    ("The recital is Thursday next week", "2025-03-20", "2025-03-13"),
    ("Next week on Friday I fly home", "2025-03-21", "2025-03-14"),
    ("I had the scan on Monday last week", "2025-03-03", "2025-03-10"),
    ("The results come two weeks from tomorrow", "2025-03-27", "2025-03-13"),
    ("The wedding is a week on Saturday", "2025-03-22", "2025-03-15"),
    ("My visa runs out three days after next Monday", "2025-03-20", "2025-03-17"),
    ("I must pay ten days before 1 May", "2025-04-21", "2025-05-01"),
    ("I start a fortnight from today", "2025-03-26", "2025-03-19"),
    ("The boiler is serviced in a fortnight", "2025-03-26", "2025-02-26"),
    ("I gave up coffee two and a half years ago", "2022-09", "2023-03"),
    ("We met eighteen months ago", "2023-09", "2024-09"),
    ("I sold the van six weeks back", "2025-01", "2025-04"),
    ("The course starts the week after next", "2025-03-25", "2025-03-18"),
    ("I was ill the month before last", "2025-01", "2025-02"),
    ("We skied the weekend before last", "2025-03-01", "2025-03-08"),
    ("My contract ends at the end of next month", "2025-04-30", "2025-03-31"),
    ("I retire at the end of the year", "2025-12", "2025-06"),
    ("I joined early last year", "2024-02", "2024-11"),
    ("The rent goes up at the start of May", "2025-05-01", "2025-05-31"),
    ("We bought the house in '98", "1998", "2098"),
    ("I emigrated in June '15", "2015-06", "2025-06"),
    ("The fair is the second Saturday of next month", "2025-04-12", "2025-03-15"),
    ("The vote is on the last Friday in May", "2025-05-30", "2025-03-07"),
    ("I'll hand in my notice on Monday", "2025-03-17", "2025-03-10"),
    ("Two years ago in July we drove to Oslo", "2023-07", "2024-07"),
    ("I finished my degree the summer before last", "2023-07", "2024-07"),
    ("I saw her a week ago yesterday", "2025-03-04", "2025-03-11"),
    ("I'm away for a week from Friday", "2025-03-14", "2025-04-14"),
    ("Our baby was born on 2 November last year", "2024-11-02", "2025-11-02"),
    ("我明年二月生孩子", "2026-02", "2025-02"),
    ("我前年八月搬的家", "2023-08", "2024-08"),
    ("上个月20号发的工资", "2025-02-20", "2025-03-20"),
    ("这个月二十八号交房", "2025-03-28", "2025-04-28"),
    ("下下个月一号入职", "2025-05-01", "2025-04-01"),
    ("合同下个月底到期", "2025-04-30", "2025-03-31"),
    ("我去年年底换了工作", "2024-12", "2025-12"),
    ("我打算年底回国", "2025-12", "2025-05"),
    ("明年初我要考研", "2026-01", "2026-10"),
    ("我一年半以前开始学琴", "2023-09", "2024-03"),
    ("两个半月前做的手术", "2025-01", "2024-10"),
    ("我是08年来北京的", "2008", "2017"),
    ("我九八年出生", "1998", "2098"),
    ("我21年6月领的证", "2021-06", "2025-06"),
    ("我在这儿住了12年", "2013", "2012"),
    ("大前年我爸退休了", "2022", "2023"),
    ("去年夏天去了青岛", "2024-07", "2025-07"),
    ("上上周六参加了婚礼", "2025-03-01", "2025-03-08"),
    ("半个月后复查", "2025-03-27", "2025-02-26"),
    ("我四月中旬休假", "2025-04", "2025-05"),
    ("下周的周四开会", "2025-03-20", "2025-03-13"),
    ("再过三天就是我生日", "2025-03-15", "2025-03-09"),
    ("My interview is a week from Friday", "2025-03-21", "2025-03-14"),
    ("I broke my arm a fortnight ago", "2025-02-26", "2025-03-05"),
    ("I quit a year and a half ago", "2023-09", "2024-03"),
    ("I bought a flat the year before last", "2023", "2024"),
    ("My lease ends at the end of the month", "2025-03-31", "2025-03-01"),
    ("I graduated in '09", "2009", "1909"),
    ("I'm in Oslo from the 3rd to the 7th of June next year", "2026-06-07", "2025-06-07"),
    ("我去年十月结婚了", "2024-10", "2025-10"),
    ("我明年3月到5月在日本", "2026-05", "2026-06"),
    ("我月底搬家", "2025-03-31", "2025-04-30"),
    ("我19年毕业的", "2019", "2006"),
    ("我是95年的", "1995", "1930"),
]


@pytest.mark.parametrize(("said", "follows", "does_not"), PHRASINGS)
def test_the_right_date_follows_and_a_near_miss_does_not(said, follows, does_not):
    assert refusal(said, until=follows, at=AT) is None
    assert refusal(said, until=does_not, at=AT)


@pytest.mark.parametrize(
    ("said", "text", "since"),
    [
        ("We got married in October.", "The user married in October 2025.", "2025-10"),
        ("We got married in October.", "The user married in October 2025.", ""),
        ("I saw the doctor on Monday.", "The user saw the doctor.", "2025-03-17"),
        ("我十月结婚了。", "用户于2025年10月结婚。", "2025-10"),
    ],
)
def test_what_has_happened_does_not_begin_after_it_was_said(said, text, since):
    assert "after it was said" in refusal(said, text, since=since, at=AT)


@pytest.mark.parametrize(
    ("said", "text", "fields"),
    [
        ("We got married in October.", "The user married in October 2024.", {"since": "2024-10"}),
        ("We get married in October.", "The user is married from October 2025.", {"since": "2025-10"}),
        ("I booked a trip in October.", "The user booked a trip in October 2025.", {"until": "2025-10"}),
        ("I got a job starting in May.", "The user starts a job in May 2025.", {"since": "2025-05"}),
        ("我十月就要结婚了。", "用户于2025年10月结婚。", {"since": "2025-10"}),
    ],
)
def test_a_plan_may_be_told_in_any_tense(said, text, fields):
    assert refusal(said, text, at=AT, **fields) is None


@pytest.mark.parametrize(
    ("said", "right", "wrong"),
    [
        ("Dentist tomorrow.", "Dentist on Thursday 13 March.", "Dentist on Monday 13 March."),
        ("I swim on Tuesdays.", "The user swims every Tuesday.", "The user swims every Thursday."),
        ("我明天看牙医。", "用户3月13日周四看牙医。", "用户3月13日周一看牙医。"),
        ("I have two kids.", "The user has 2 kids.", "The user has three kids."),
        ("I have 25 hens.", "The user has twenty-five hens.", "The user has twenty hens."),
        ("I have twins.", "The user has two children.", "The user has 3 children."),
        ("I owe 1,200 euros.", "Owes twelve hundred euros.", "Owes two thousand euros."),
        ("我有俩孩子。", "用户有两个孩子，十分可爱。", "用户有三个孩子。"),
    ],
)
def test_weekdays_and_numbers_in_words_must_follow_too(said, right, wrong):
    assert refusal(said, right, at=AT) is None
    assert refusal(said, wrong, at=AT)
