"""Writes a DataFrame as the CSV of a book. The program alone judges what its cells mean."""

import csv
import datetime
import io
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from pathfold.job_text import is_list, items_of, plain, toml_value


def _cell(value: Any, column: str) -> str:
    # Nearly all cells are of these types.
    if type(value) not in (str, float, int):
        value = plain(value)
        if pd.api.types.is_scalar(value) and pd.isna(value):
            return ""
        if is_list(value) or isinstance(value, bool | Mapping | datetime.date | np.datetime64):
            return toml_value(value, f"book.{column}")
    # A gap turns a column of counts or ids into floats.
    if isinstance(value, float):
        return "" if value != value else repr(value).removesuffix(".0")
    # Whatever else this is, its column may be one that the program ignores.
    return str(value)


def _with_index_as_columns(book: pd.DataFrame) -> pd.DataFrame:
    named = [name for name in book.index.names if name is not None and name not in book.columns]
    if named:
        return book.reset_index(named)
    is_text = pd.api.types.infer_dtype(book.index.to_numpy()) == "string"
    if is_text and "id" not in (str(title).strip().lower() for title in book.columns):
        return book.rename_axis("id").reset_index()
    return book


def book_csv(book: pd.DataFrame) -> str:
    """Named levels of the index are columns. So is an index of text, as `id`, in a book that has no ids."""
    book = _with_index_as_columns(book)
    columns = [[_cell(value, str(name)) for value in items_of(column)] for name, column in book.items()]
    text = io.StringIO()
    csv.writer(text).writerows([list(book.columns), *zip(*columns, strict=True)])
    return text.getvalue()
