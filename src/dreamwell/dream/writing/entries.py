"""The Markdown of one claim, as a dream writes it."""

import re
from collections.abc import Mapping

from dreamwell.dream.gate.check import Passed
from dreamwell.dream.proposal import Proposal
from dreamwell.dream.record import Record
from dreamwell.notes.labels import Language, label, language_of
from dreamwell.redaction import redact
from dreamwell.text import clip, squeeze

TITLE_LENGTH = 60
_HINT_LENGTH = 200
_QUOTES = 2
_QUOTE_LENGTH = 120
_CONJUNCTION = re.compile(r"(?:if|when|while|on|in|for|with|during|before|after)\b", re.IGNORECASE)


def field(name: str, value: str, language: Language, indent: str = "") -> str:
    return f"{indent}- {label(name, language)}{'：' if language == 'zh' else ': '}{squeeze(value)}\n"


def fields(values: Mapping[str, str], language: Language) -> str:
    return "".join(field(name, value, language) for name, value in values.items() if value)


def evidence_text(record: Record, passed: Passed, language: Language) -> str:
    """The best quotes, and how often and how lately it was seen. Committed notes cite, and do not quote."""
    evidence = passed.proposal.evidence
    # Fetched text is cited without its words, or the note would hand a planted instruction on.
    quotes = ", ".join(
        f"{record.short_ids.get(cited.session, cited.session)}:{cited.line}"
        + ("" if record.is_committed or cited.origin == "content" else f' "{_quotable(cited.quote, record)}"')
        for cited in evidence[:_QUOTES]
    )
    count = len(passed.support)
    last = passed.proposal.said_on
    if not count:
        return quotes
    if language == "zh":
        return f"{quotes}；见于 {count} 个会话" + (f"，最近一次 {last}" if last else "")
    seen = "seen in 1 session" if count == 1 else f"seen in {count} sessions"
    return f"{quotes}; {seen}" + (f", {'on' if count == 1 else 'last on'} {last}" if last else "")


def entry(record: Record, passed: Passed, id: str, language: Language) -> str:
    proposal = passed.proposal
    limits = {"condition": proposal.condition, "since": proposal.since, "until": proposal.until}
    lesson = fields({proposal.kind: proposal.text, **limits}, language)
    values = {
        "asked": ("，" if language == "zh" else ", ").join(proposal.asked_as),
        "evidence": evidence_text(record, passed, language),
        "counterexample": proposal.counterexample,
        "status": label(proposal.status, language),
    }
    return f"## {id} {title(passed)}\n{lesson}{cue_lines(proposal, language)}{fields(values, language)}"


def plain_words(proposal: Proposal) -> str:
    """Return a claim with all that limits it, on one line and with no labels, for a shared file."""
    text, condition = squeeze(proposal.text), squeeze(proposal.condition).rstrip(".。")
    exception = squeeze(proposal.counterexample)
    if language_of(text) == "zh":
        text = f"{text.rstrip('。')}（仅限{condition}）。" if condition else text
        return f"{text}例外：{exception}" if exception else text
    if condition:
        condition = re.sub(r"(?i)^only ", "", condition)
        opening = _CONJUNCTION.match(condition)
        limit = opening[0].lower() + condition[opening.end() :] if opening else f"if {condition}"
        text = f"{text.rstrip('.')} (only {limit})."
    return f"{text} Exception: {exception}" if exception else text


def cue_lines(proposal: Proposal, language: Language) -> str:
    return "".join(field("cue", cue.text, language) for cue in proposal.cues)


def title(passed: Passed) -> str:
    return squeeze(passed.proposal.title) or clip(passed.proposal.text, TITLE_LENGTH)


def hint(text: str) -> str:
    """Short enough for the index, and never cut inside a code span."""
    short = clip(text, _HINT_LENGTH)
    return short if short.count("`") % 2 == 0 else short[: short.rindex("`")].rstrip("` ") + " …"


def _quotable(quote: str, record: Record) -> str:
    return redact(squeeze(quote), record.secret_patterns)[:_QUOTE_LENGTH].rstrip()
