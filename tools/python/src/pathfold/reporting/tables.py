"""Tables for the report. A long one shows its first page, and carries the rest as data for tables.js."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from html import escape

from pathfold.formatting import number, rounded_for

PAGE_ROWS = 20

CONTROLS = """<div class="controls" hidden><input type="search" placeholder="Filter rows" aria-label="Filter rows">
<output></output><button data-step="-1">Previous</button><button data-step="1">Next</button></div>"""


@dataclass(frozen=True)
class Column:
    title: str
    cells: list[str]
    is_number: bool = True


def note(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def texts(title: str, values: Iterable[object]) -> Column:
    return Column(title, [str(value) for value in values], is_number=False)


def numbers(title: str, values: Iterable[float], digits: int = 6) -> Column:
    return Column(title, [number(value, digits) if value == value else "" for value in values])


def rounded(title: str, values: Iterable[float], errors: Iterable[float]) -> Column:
    return Column(title, list(map(rounded_for, values, errors)))


def _class_of(column: Column) -> str:
    return ' class="number"' if column.is_number else ""


def table(columns: list[Column]) -> str:
    """Leaves out the columns that are blank throughout."""
    columns = [column for column in columns if any(column.cells)]
    count = len(columns[0].cells)
    head = "".join(f"<th{_class_of(column)}>{escape(column.title)}</th>" for column in columns)
    rows = "".join(
        "<tr>" + "".join(f"<td{_class_of(column)}>{escape(column.cells[row])}</td>" for column in columns) + "</tr>\n"
        for row in range(min(count, PAGE_ROWS))
    )
    page = f'<div class="scroll"><table><thead><tr>{head}</tr></thead>\n<tbody>{rows}</tbody></table></div>'
    if count <= PAGE_ROWS:
        return page
    # Without "<", no text can end the script element.
    data = json.dumps([column.cells for column in columns], separators=(",", ":")).replace("<", "\\u003c")
    return (
        f'<div class="long">{CONTROLS}{page}<noscript><p>The first {PAGE_ROWS} of {count:,} rows.</p></noscript>'
        f'<script type="application/json">{data}</script></div>'
    )
