"""Keep text from running as a formula in a spreadsheet, in a way that can be undone.

An apostrophe goes before `=`, `+`, `-` or `@` wherever a spreadsheet might start a cell: at the
start, and after a semicolon, tab or line break, on which other locales split.
"""

import re

_CELL_START = r"(^|[;\t\r\n])"
_FORMULA = r"(?=[' ]*[=+\-@])"
_UNSAFE = re.compile(_CELL_START + _FORMULA)
_ESCAPED = re.compile(_CELL_START + "'" + _FORMULA)
_NUMBER = re.compile(r"[+-][0-9]+(\.[0-9]*)?([eE][+-]?[0-9]+)?")


def escape(text: str) -> str:
    """`text` as a spreadsheet will show it and not run it. A signed number stays a number."""
    return text if _NUMBER.fullmatch(text) else _UNSAFE.sub(r"\1'", text)


def unescape(text: str) -> str:
    """The inverse of `escape`."""
    return _ESCAPED.sub(r"\1", text) if "'" in text else text
