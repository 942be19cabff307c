"""The running mean of each arm's score, as an SVG file and as a line of text."""

from collections.abc import Iterator
from html import escape

from dreamwell.evaluation.report import EvaluationResult, Report

# Okabe and Ito's colours, which stay apart for colour-blind readers.
_COLOURS = ("#666666", "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
_LEFT, _RIGHT, _TOP, _BOTTOM = 56, 696, 48, 348
_BARS = "▁▂▃▄▅▆▇█"


def sparkline(arm: EvaluationResult, width: int = 40) -> str:
    """Return an arm's running mean as a line of text, on a scale from 0 to 1."""
    count = len(arm.running_mean)
    width = min(width, count)
    shown = (arm.running_mean[(column + 1) * count // width - 1] for column in range(width))
    return "".join(_BARS[min(int(point.mean * len(_BARS)), len(_BARS) - 1)] for point in shown)


def svg(report: Report) -> str:
    height = _BOTTOM + 56 + 20 * len(report.arms)
    runs = f"{report.runs} runs, with 95% intervals" if report.runs > 1 else "one run"
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 720 {height}" width="720" height="{height}"'
        ' font-family="system-ui, sans-serif" font-size="13" role="img">',
        '<rect width="100%" height="100%" fill="white"/>',
        _text(_LEFT, 26, f"Running mean of the score: {report.model}, {runs}", "start"),
        *_axes(report),
        *(part for number in range(len(report.arms)) for part in _curve(report, number)),
        "</svg>\n",
    ]
    return "\n".join(parts)


def _x(report: Report, question: float) -> float:
    return round(_LEFT + (_RIGHT - _LEFT) * (question - 1) / max(report.finished - 1, 1), 1)


def _y(score: float) -> float:
    return round(_BOTTOM - (_BOTTOM - _TOP) * min(max(score, 0), 1), 1)


def _text(x: float, y: float, text: str, anchor: str = "middle") -> str:
    shown = escape("".join(filter(str.isprintable, text)))
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" fill="#222">{shown}</text>'


def _axes(report: Report) -> Iterator[str]:
    for score in (0, 0.25, 0.5, 0.75, 1):
        yield f'<path d="M{_LEFT} {_y(score)}H{_RIGHT}" stroke="#ddd"/>'
        yield _text(_LEFT - 8, _y(score) + 4, f"{score:.2f}", "end")
    step = 1 if report.finished <= 12 else 5 * (report.finished // 60 + 1)
    for question in sorted({1, *range(step, report.finished + 1, step)}):
        yield _text(_x(report, question), _BOTTOM + 18, str(question))
    yield _text((_LEFT + _RIGHT) / 2, _BOTTOM + 38, "question")
    if report.migration and report.migration < report.finished:
        x = _x(report, report.migration + 0.5)
        yield f'<path d="M{x} {_TOP}V{_BOTTOM}" stroke="#999" stroke-dasharray="4"/>'
        yield _text(x + 6, _BOTTOM - 8, "migration", "start")


def _curve(report: Report, number: int) -> Iterator[str]:
    """Yield the SVG elements of one arm."""
    arm, colour = report.arms[number], _COLOURS[number % len(_COLOURS)]

    def points(side: int) -> list[str]:
        return [
            f"{_x(report, question)},{_y(point.mean + side * (point.margin or 0))}"
            for question, point in enumerate(arm.running_mean, 1)
        ]

    pen, y = f'fill="none" stroke="{colour}" stroke-width="2"', _BOTTOM + 58 + 20 * number
    yield f'<polygon points="{" ".join(points(1) + points(-1)[::-1])}" fill="{colour}" opacity="0.1"/>'
    yield f'<polyline points="{" ".join(points(0))}" {pen}/>'
    yield f'<circle cx="{_x(report, report.finished)}" cy="{_y(arm.score.mean)}" r="3" fill="{colour}"/>'
    yield f'<path d="M{_LEFT} {y - 4}h24" {pen}/>'
    yield _text(_LEFT + 32, y, f"{arm.arm}: {arm.score.mean:.2f}", "start")
