"""Writes Python values as the TOML of a job. The program alone judges what they mean."""

import datetime
import decimal
import enum
import json
import numbers
import os
import re
from collections.abc import Iterable, KeysView, Mapping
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


def _in_order_of(assets: Any, value: Any) -> Any:
    """A list follows the order of `assets`, so an axis that is labelled with them does too."""
    if not isinstance(value, pd.Series | pd.DataFrame) or not is_list(assets):
        return value
    names = list(assets)
    for axis, labels in zip(("index", "columns"), value.axes, strict=False):
        if labels.is_unique and len(labels) == len(names) and labels.isin(names).all():
            value = value.reindex(**{axis: names})
    return value


def _pairs(table: Mapping[Any, Any], place: str) -> list[str]:
    items = {key: _in_order_of(table.get("assets"), item) for key, item in table.items() if item is not None}
    return [f"{_key(key)} = {toml_value(item, f'{place}.{key}')}" for key, item in items.items()]


def is_list(value: Any) -> bool:
    """A set has no order, and an iterator would be empty in the next run."""
    ordered = list | tuple | range | KeysView | np.ndarray | pd.Series | pd.Index | pd.api.extensions.ExtensionArray
    return isinstance(value, ordered)


def plain(value: Any) -> Any:
    """As one of Python's own types, if it stands for one."""
    if isinstance(value, enum.Enum):
        return plain(value.value)
    if isinstance(value, np.ndarray | pd.DataFrame):
        array = np.asarray(value)
        return array if array.ndim else plain(array[()])
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, np.floating):
        # The 0.2 that a float32 shows is the number meant, not 0.20000000298.
        return float(str(value))
    if isinstance(value, numbers.Integral) and not isinstance(value, np.timedelta64):
        return int(value)
    if isinstance(value, os.PathLike | bytes):
        return os.fsdecode(value)
    return value


def toml_value(value: Any, place: str) -> str:
    """One value on one line. `place` names it in an error."""
    value = plain(value)
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int):
        # Only a seed is this large, and it may be text.
        return str(value) if value < 2**63 else _quoted(str(value))
    if isinstance(value, float | decimal.Decimal):
        return repr(float(value))
    if isinstance(value, str):
        return _quoted(value)
    if isinstance(value, datetime.date | np.datetime64) and not pd.isna(value):
        return _date(value)
    if isinstance(value, Mapping):
        return "{" + ", ".join(_pairs(value, place)) + "}"
    if is_list(value):
        return "[" + ", ".join(toml_value(item, f"{place}[{i}]") for i, item in enumerate(items_of(value), 1)) + "]"
    raise InputError(f"{place.lstrip('.')}: expected a number, text, date, list or dict, found {type(value).__name__}")


def items_of(values: Any) -> list[Any]:
    """pandas would hand out float32 values as doubles."""
    if isinstance(values, pd.Series | pd.Index):
        return list(values.array) if values.dtype.kind == "f" and values.dtype != float else values.tolist()
    return list(values)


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
