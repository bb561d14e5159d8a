"""Numbers as figures and papers print them. An unknown number is a dash, and never 0."""

from collections.abc import Callable

UNKNOWN = "–"


def fixed(value: float | None, digits: int = 3) -> str:
    return UNKNOWN if value is None else f"{value:z.{digits}f}".replace("-", "−")


def signed(value: float | None) -> str:
    return UNKNOWN if value is None else f"{value:+z.3f}".replace("-", "−")


def percent(value: float | None, digits: int = 1) -> str:
    return UNKNOWN if value is None else f"{fixed(100 * value, digits)}%"


def points(gap: float | None) -> str:
    """Write a difference between two shares in percentage points, as in "+2.5"."""
    return UNKNOWN if gap is None else "+" * (gap > 0) + fixed(100 * gap, 1)


def roughly(count: int) -> int:
    """Round to two significant digits."""
    return int(float(f"{count:.2g}"))


def p_cell(p: float | None) -> str:
    return "<0.001" if p is not None and p < 0.001 else fixed(p)


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def interval(low: float | None, high: float | None, form: Callable[[float], str] = fixed) -> str:
    return "" if low is None or high is None else f"{form(low)} to {form(high)}"
