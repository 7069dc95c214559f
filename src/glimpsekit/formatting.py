"""How numbers read in every table, on a terminal or a page."""


def readable(cell: object) -> str:
    """A table cell as text: floats rounded for reading, and a dash for no value."""
    if cell is None or cell != cell:
        return "-"
    if isinstance(cell, float):
        return f"{cell:.3f}" if 0.001 <= abs(cell) < 10 and not cell.is_integer() else f"{cell:.5g}"
    return str(cell)
