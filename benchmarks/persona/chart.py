"""The headline chart, as SVG: the share in persona by turn, and beside it the cost in tokens."""

from collections.abc import Iterator, Sequence
from html import escape
from typing import NamedTuple

_WIDTH, _HEIGHT = 880, 380
_LEFT, _RIGHT, _TOP, _BOTTOM = 56, 560, 48, 310
_BARS, _BAR_WIDTH = 600, 200
# Colours that stay apart for colour-blind readers, and dashes for print. The last series is ours.
_STYLES = (("#777777", "2 4"), ("#e69f00", "8 4"), ("#cc79a7", "12 3 2 3"))
_OURS = ("#0072b2", "none")


class Series(NamedTuple):
    name: str
    by_turn: Sequence[float]
    overall: float
    tokens: float


def svg(series: Sequence[Series], caption: str) -> str:
    turns = len(series[0].by_turn)
    dearest = max(each.tokens for each in series)
    styles = [*_STYLES[: len(series) - 1], _OURS]
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {_HEIGHT}"'
        ' font-family="sans-serif" font-size="13" fill="#222">',
        f'<rect width="{_WIDTH}" height="{_HEIGHT}" fill="#fff"/>',
        _text(_LEFT, 26, "Replies in persona, by turn", 'font-size="16" font-weight="bold"'),
        _text(_BARS, 26, "Tokens in a request", 'font-size="16" font-weight="bold"'),
        *_axes(turns),
        _text(_LEFT, _HEIGHT - 16, caption, 'fill="#555"'),
    ]
    for place, (each, (colour, dashes)) in enumerate(zip(series, styles, strict=True)):
        stroke = f'fill="none" stroke="{colour}" stroke-width="2.5" stroke-dasharray="{dashes}"'
        points = (f"{_x(t, turns):.1f},{_y(v):.1f}" for t, v in enumerate(each.by_turn, 1))
        top, width = _TOP + 14 + 66 * place, _BAR_WIDTH * each.tokens / dearest
        parts += [
            f'<polyline points="{" ".join(points)}" {stroke}/>',
            f'<path d="M{_BARS} {top - 4}h28" {stroke}/>',
            _text(_BARS + 36, top, f"{each.name}: {each.overall:.0%}"),
            f'<rect x="{_BARS}" y="{top + 9}" width="{width:.1f}" height="18" fill="{colour}"/>',
            _text(_BARS + width + 6, top + 23, f"{each.tokens:,.0f}"),
        ]
    return "\n".join([*parts, "</svg>\n"])


def _axes(turns: int) -> Iterator[str]:
    for share in (0, 0.25, 0.5, 0.75, 1):
        yield f'<path d="M{_LEFT} {_y(share):.1f}H{_RIGHT}" stroke="#e2e2e2"/>'
        yield _text(_LEFT - 8, _y(share) + 4, f"{share:.0%}", 'text-anchor="end"')
    step = max(1, turns // 6)
    for turn in sorted({1, *range(step, turns + 1, step)}):
        yield _text(_x(turn, turns), _BOTTOM + 20, str(turn), 'text-anchor="middle"')


def _x(turn: int, turns: int) -> float:
    return _LEFT + (_RIGHT - _LEFT) * (turn - 1) / max(1, turns - 1)


def _y(share: float) -> float:
    return _BOTTOM - (_BOTTOM - _TOP) * share


def _text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{escape(words)}</text>'
