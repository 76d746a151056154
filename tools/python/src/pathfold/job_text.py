"""Writes Python values as the TOML of a job and the CSV of a book. The program alone judges what they mean."""

import csv
import datetime
import decimal
import json
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pathfold.errors import InputError


def _quoted(text: str) -> str:
    # TOML takes JSON's escapes, and also wants one for DEL.
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def _key(key: object) -> str:
    return str(key) if re.fullmatch(r"[A-Za-z0-9_-]+", str(key)) else _quoted(str(key))


def _date(value: datetime.date | np.datetime64) -> str:
    stamp = pd.Timestamp(value)
    return stamp.date().isoformat() if stamp == stamp.normalize() else stamp.isoformat()


def _pairs(table: Mapping[Any, Any], place: str) -> list[str]:
    return [f"{_key(key)} = {toml_value(item, f'{place}.{key}')}" for key, item in table.items() if item is not None]


def toml_value(value: Any, place: str) -> str:
    """One value on one line. `place` names it in an error."""
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value[()]
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, int | np.integer):
        # Only a seed is this large, and it may be text.
        return str(value) if value < 2**63 else _quoted(str(value))
    if isinstance(value, float | np.floating | decimal.Decimal):
        return repr(float(value))
    if isinstance(value, str | os.PathLike):
        return _quoted(os.fspath(value))
    if isinstance(value, datetime.date | np.datetime64) and not pd.isna(value):
        return _date(value)
    if isinstance(value, Mapping):
        return "{" + ", ".join(_pairs(value, place)) + "}"
    if isinstance(value, list | tuple | range | np.ndarray | pd.Series | pd.Index):
        return "[" + ", ".join(toml_value(item, f"{place}[{i}]") for i, item in enumerate(value, 1)) + "]"
    raise InputError(f"{place.lstrip('.')}: expected a number, text, date, list or dict, found {type(value).__name__}")


def _is_tables(items: Iterable[Any]) -> bool:
    kinds = {isinstance(item, Mapping) for item in items}
    return kinds == {True}


def job_toml(job: Mapping[str, Any]) -> str:
    """Laid out as a person would write it, since the results file keeps it."""
    loose = {}
    tables: list[tuple[str, str, Mapping[Any, Any]]] = []
    for name, value in job.items():
        if isinstance(value, Mapping) and name == "asset" and _is_tables(value.values()):
            tables += [(f"[asset.{_key(key)}]", f"asset.{key}", table) for key, table in value.items()]
        elif isinstance(value, Mapping):
            tables.append((f"[{_key(name)}]", name, value))
        elif isinstance(value, list | tuple) and _is_tables(value):
            tables += [(f"[[{_key(name)}]]", f"{name}[{i}]", table) for i, table in enumerate(value, 1)]
        else:
            loose[name] = value
    blocks = [_pairs(loose, "")] + [[header, *_pairs(table, place)] for header, place, table in tables]
    return "\n\n".join("\n".join(block) for block in blocks if block) + "\n"


def _cell(value: Any, column: str) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        # A gap turns a column of counts or ids into floats.
        return "" if value != value else repr(float(value)).removesuffix(".0")
    if value is None or (pd.api.types.is_scalar(value) and pd.isna(value)):
        return ""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return toml_value(value, f"book.{column}")


def write_book(book: pd.DataFrame, path: Path) -> None:
    """Named levels of the index are columns. So is an index of text, as `id`, in a book that has no ids."""
    named = [name for name in book.index.names if name is not None and name not in book.columns]
    if named:
        book = book.reset_index(named)
    elif book.index.inferred_type == "string" and "id" not in map(str.lower, map(str, book.columns)):
        book = book.rename_axis("id").reset_index()
    columns = [[_cell(value, str(name)) for value in column.tolist()] for name, column in book.items()]
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([list(book.columns), *zip(*columns, strict=True)])
