"""Works out where a line chart's points go. The report's template draws them as SVG."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, floor, log10

from alertd.workbench.evaluation import Curve

LEFT, RIGHT, TOP, BOTTOM = 48, 384, 10, 246
_FIFTHS = [0.0, 0.2, 0.4, 0.6, 0.8, 1.0]


@dataclass(frozen=True)
class Chart:
    title: str
    x_label: str
    y_label: str
    lines: Sequence[Curve]  # one for each set-up, in the report's order
    by_count: bool = False  # a few measured points on a logarithmic axis, rather than a dense curve of rates

    def x_ticks(self) -> list[float]:
        return sorted({x for line in self.lines for x, _ in line}) if self.by_count else _FIFTHS

    def y_ticks(self) -> list[float]:
        if not self.by_count:
            return _FIFTHS
        values = [y for line in self.lines for _, y in line]
        step = next(step for step in (0.01, 0.02, 0.05, 0.1, 0.2) if max(values) - min(values) <= 5 * step)
        high = max(1, ceil(max(values) / step - 1e-9))
        return [round(n * step, 2) for n in range(min(floor(min(values) / step), high - 1), high + 1)]

    def x(self, value: float) -> float:
        if self.by_count:
            ticks = self.x_ticks()
            value = log10(value / ticks[0]) / log10(ticks[-1] / ticks[0]) if len(ticks) > 1 else 0.5
        return round(LEFT + value * (RIGHT - LEFT), 1)

    def y(self, value: float) -> float:
        ticks = self.y_ticks()
        return round(BOTTOM - (value - ticks[0]) / (ticks[-1] - ticks[0]) * (BOTTOM - TOP), 1)

    def points(self, line: Curve) -> str:
        """Returns one point for each pixel that the line meets, so that a large test part makes no large page."""
        return " ".join(dict.fromkeys(f"{self.x(x):.0f},{self.y(y):.0f}" for x, y in line))
