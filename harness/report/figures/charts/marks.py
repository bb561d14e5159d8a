"""What all charts share: their colours, and short ways to write Vega-Lite.

Users' text appears only as data, never in an expression or as a field's name. A chart adds its own
fields to each row of a table, and these begin with an underscore.
"""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Protocol

from harness.analysis.rows import Table
from harness.report.figures.charts.text import FONT_SIZE, LINE, SMALL_SIZE, printable

Spec = dict[str, Any]

INK, SOFT, RULE, GRID = "#1b2430", "#566170", "#aab3be", "#e3e7ec"
BLUE, PALE_BLUE, ORANGE = "#0b5394", "#6aa5d8", "#b85400"
CONFIG: Spec = {
    "font": "Helvetica, Arial, Liberation Sans, sans-serif",
    "view": {"stroke": None},
    "text": {"fontSize": FONT_SIZE, "color": INK, "lineHeight": LINE},
    "axis": {
        "labelFontSize": SMALL_SIZE,
        "labelColor": SOFT,
        "labelLimit": 0,
        "titleFontSize": FONT_SIZE,
        "titleFontWeight": "normal",
        "titleColor": INK,
        "gridColor": GRID,
        "domain": False,
        "ticks": False,
        "labelPadding": 5,
        "labelFlush": False,
    },
    "legend": {
        "orient": "bottom",
        "labelFontSize": SMALL_SIZE,
        "labelColor": INK,
        "labelLimit": 0,
        "titleFontSize": SMALL_SIZE,
        "titleFontWeight": "normal",
        "titleColor": INK,
        "titleLimit": 0,
        "layout": {"bottom": {"direction": "vertical", "margin": 3, "offset": 8}},
    },
}


class Chart(Protocol):
    @property
    def rows(self) -> Table:
        """There is one row for each mark, whatever the width."""

    def layout(self, width: int) -> Spec:
        """Describe how the rows are drawn in this many pixels."""


class Symbol(NamedTuple):
    """Symbols differ in shape or filling as well as in colour, so that grey print keeps them."""

    meaning: str
    shape: str = "circle"
    colour: str = BLUE
    hollow: bool = False


def datum(item: Any, **more: Any) -> dict[str, Any]:
    """Join an item's `row` of a table with the fields that draw it."""
    fields = item._asdict() | more
    row: dict[str, Any] = fields.pop("row")
    fields["about"] = printable(fields["about"])
    return row | {f"_{name}": value for name, value in fields.items()}


def marks(kind: str, encoding: Spec, only: str | None = None, **style: Any) -> Spec:
    """Draw a mark for each row, or for those that pass the expression `only`."""
    about = {"field": "_about", "type": "nominal"}
    layer: Spec = {
        "mark": {"type": kind, **style},
        "encoding": encoding | {"description": about, "tooltip": about},
    }
    return layer | ({"transform": [{"filter": only}]} if only else {})


def guides(kind: str, values: Table, encoding: Spec, **style: Any) -> Spec:
    """Draw marks that stand for no row, such as headings and reference lines."""
    mark = {"type": kind, "aria": False, **style}
    return {"data": {"values": values}, "mark": mark, "encoding": encoding}


def segments(ends: Iterable[tuple[float, float, float, float]], **style: Any) -> Spec:
    """Draw a straight line for each (x, y, x2, y2)."""
    values = [dict(zip(("x", "y", "x2", "y2"), four, strict=True)) for four in ends]
    encoding = {"x": pixels("x"), "y": pixels("y"), "x2": {"field": "x2"}, "y2": {"field": "y2"}}
    return guides("rule", values, encoding, **style)


def labels(placed: Iterable[tuple[float, float, list[str]]], **style: Any) -> Spec:
    """Write each list of lines at its x and y, which by default are its top left corner."""
    values = [{"x": round(x, 1), "y": round(y, 1), "lines": lines} for x, y, lines in placed]
    encoding = {"x": pixels("x"), "y": pixels("y"), "text": {"field": "lines"}}
    return guides("text", values, encoding, **{"align": "left", "baseline": "top"} | style)


def pixels(field: str) -> Spec:
    return {"field": field, "type": "quantitative", "scale": None, "axis": None}


def looked_up(name: str, values: Iterable[float], index: str = "datum._n") -> Spec:
    """Give each row the field `name`, from a list of numbers that depends on the width."""
    return {"calculate": f"{[round(float(value), 1) for value in values]}[{index}]", "as": name}


def symbol_encoding(symbols: Sequence[Symbol], used: Iterable[int]) -> Spec:
    """Draw each row as the symbol numbered in its `_symbol`, and list those in use in a legend."""
    numbers = sorted(set(used))
    shown = [symbols[number] for number in numbers]
    meanings = [symbol.meaning for symbol in symbols]  # These are never users' text.
    legend = {"title": None, "labelExpr": f"{meanings}[datum.value]", "direction": "vertical"}
    looks = {
        "shape": [symbol.shape for symbol in shown],
        "stroke": [symbol.colour for symbol in shown],
        "fill": ["white" if symbol.hollow else symbol.colour for symbol in shown],
    }
    return {
        channel: {
            "field": "_symbol",
            "type": "nominal",
            "scale": {"domain": numbers, "range": values},
            "legend": legend if any(symbol.meaning for symbol in shown) else None,
        }
        for channel, values in looks.items()
    }


class Axis(NamedTuple):
    """A scale from `low` at the pixel `start` to `high` at the pixel `end`."""

    title: str
    low: float
    high: float
    ticks: list[float]
    start: float
    end: float
    format: str = ",~f"
    log: bool = False

    @classmethod
    def holding(
        cls,
        title: str,
        values: Iterable[float | None],
        start: float,
        end: float,
        format: str = ",~f",
    ) -> "Axis":
        """Choose round ticks that hold all the values. With the format `,d` they are whole."""
        # Equal scores can differ in their last digits, if they were summed in another order.
        known = [round(value, 9) for value in values if value is not None] or [0]
        low, high = min(known), max(known)
        if math.isclose(low, high, rel_tol=1e-6):
            low, high = min(low, 0), max(high, 0) if high else 1
        rough = (high - low) / min(8, max(2, abs(end - start) // 42))
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= 0.999 * rough)
        step = max(step, 1) if format == ",d" else step
        steps = range(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1)
        ticks = [float(f"{number * step:.12g}") for number in steps]
        if high <= 1 < ticks[-1]:  # No score or share can pass 1.
            ticks[-1] = 1
        return cls(title, ticks[0], ticks[-1], ticks, start, end, format)

    def at(self, value: float) -> float:
        low, high, value = map(math.log if self.log else float, (self.low, self.high, value))
        return self.start + (self.end - self.start) * (value - low) / (high - low)

    def of(self, field: str, **axis: Any) -> Spec:
        scale: Spec = {"domain": [self.low, self.high], "range": [self.start, self.end]}
        scale |= {"type": "log" if self.log else "linear", "nice": False}
        guide = {"title": self.title, "values": self.ticks, "format": self.format, "grid": True}
        return {"field": field, "type": "quantitative", "scale": scale, "axis": guide | axis}
