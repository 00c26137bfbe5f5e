"""Markdown tables."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from bench.measure import Measurement


@dataclass
class Table:
    title: str
    header: Sequence[str]
    rows: list[Sequence[str]] = field(default_factory=list)
    note: str = ""
    measured: dict[str, dict[str, Measurement]] = field(default_factory=dict)
    """By row and contestant, in the tables that the chart is drawn from."""

    def add(self, *cells: object) -> None:
        self.rows.append([str(cell) for cell in cells])

    def __str__(self) -> str:
        widths = [max(3, *map(len, cells)) for cells in zip(self.header, *self.rows, strict=True)]
        rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]

        def line(cells: Sequence[str]) -> str:
            figures = map(str.rjust, cells[1:], widths[1:])
            return f"| {' | '.join([cells[0].ljust(widths[0]), *figures])} |"

        body = "\n".join(map(line, [self.header, rule, *self.rows]))
        return f"### {self.title}\n\n{body}\n\n{self.note}".rstrip()


def seconds(value: float) -> str:
    return f"{value:.2f} s" if value >= 1 else f"{value * 1000:.{1 if value < 0.1 else 0}f} ms"


def megabytes(size: float) -> str:
    return f"{size / 1e6:,.0f} MB" if size >= 1e6 else f"{size / 1e3:.0f} KB"


def times(ratio: float) -> str:
    return f"{ratio:.1f}x"
