"""Small bar charts of times, as one SVG picture.

It has no background, and its colours can be read on light and dark pages alike.
"""

from collections.abc import Iterator, Mapping
from html import escape

from bench.table import seconds

INK, OURS, THEIRS = "#7a828c", "#2f81f7", "#8c959f"
COLUMNS, WIDTH, ROW = 2, 380, 22
# The widths of a row's parts.
NAME, BAR = 126, 176

Panel = Mapping[str, float]
"""The seconds that each contestant takes. The first is Mop."""


def _panel(title: str, panel: Panel) -> Iterator[str]:
    yield f'<text y="15" font-weight="bold">{escape(title)}</text>'
    for row, (name, time) in enumerate(panel.items(), 1):
        y, length = row * ROW + 16, max(BAR * time / max(panel.values()), 1)
        style = f' fill="{OURS}" font-weight="bold"' * (row == 1)
        yield (
            f'<g{style}><text y="{y}">{escape(name)}</text>'
            f'<rect x="{NAME}" y="{y - 11}" width="{length:.1f}" height="13"'
            f' fill="{OURS if row == 1 else THEIRS}"/>'
            f'<text x="{NAME + length + 6:.1f}" y="{y}">{seconds(time)}</text></g>'
        )


def draw(title: str, panels: Mapping[str, Panel]) -> str:
    """Each panel has a linear scale of its own. The title is for screen readers."""
    lines, top = [], 0
    titles = list(panels)
    for first in range(0, len(titles), COLUMNS):
        abreast = titles[first : first + COLUMNS]
        for column, name in enumerate(abreast):
            lines.append(f'<g transform="translate({column * WIDTH} {top})">')
            lines += [*_panel(name, panels[name]), "</g>"]
        top += (max(len(panels[name]) for name in abreast) + 2) * ROW
    width, height = COLUMNS * WIDTH, top - ROW
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
        f' viewBox="0 0 {width} {height}" role="img" fill="{INK}"'
        ' font-family="Helvetica, Arial, sans-serif" font-size="13">'
    )
    return "\n".join([head, f"<title>{escape(title)}</title>", *lines, "</svg>", ""])
