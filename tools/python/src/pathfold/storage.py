"""Reads a results file into memory, checking every array against its hash."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import h5py
import numpy as np
import xxhash
from numpy.typing import NDArray

from pathfold.errors import InputError

FORMAT = "pathfold results"
FORMAT_VERSION = 2
# Only a restart needs the rest of this group, and for a large book it is most of the file.
UNREAD_GROUP = "accumulators"
PILOT_GROUP, SHIFTED_TRADES = "accumulators/pilot", "shifted_trades"

Array: TypeAlias = NDArray[Any]


@dataclass
class Group:
    attributes: dict[str, Any] = field(default_factory=dict)
    arrays: dict[str, Array] = field(default_factory=dict)
    # The arrays that label a dimension.
    scales: set[str] = field(default_factory=set)


def _plain(value: Any) -> Any:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return value.item() if isinstance(value, np.generic) else value


def _hash(values: Array) -> int:
    if values.dtype != object:
        return xxhash.xxh3_64_intdigest(np.ascontiguousarray(values).reshape(-1).view(np.uint8))
    chained = 0
    for text in values.flat:
        chained = xxhash.xxh3_64_intdigest(text, seed=chained)
    return chained


def _read_array(dataset: Any, file_size: int) -> Array:
    # Nothing is compressed, so no array is larger than its file.
    if dataset.nbytes > file_size:
        raise ValueError(f"{dataset.name} has an impossible size")
    values: Array = dataset[...]
    if _hash(values) != int(dataset.attrs["xxh3"]):
        raise ValueError(f"{dataset.name} does not match its hash")
    if values.dtype.kind not in "SO":
        return values
    return np.array([text.decode(errors="replace") for text in values.tolist()], dtype=object)


def _read_groups(source: Any, name: str, file_size: int, groups: dict[str, Group]) -> None:
    group = groups[name] = Group({key: _plain(value) for key, value in source.attrs.items()})
    for key in source:
        if not isinstance(source.get(key, getlink=True), h5py.HardLink):
            raise ValueError(f"{key} is a link")
        member = source[key]
        if not isinstance(member, h5py.Dataset):
            _read_groups(member, f"{name}/{key}".lstrip("/"), file_size, groups)
        elif not name.startswith(UNREAD_GROUP) or key == SHIFTED_TRADES:
            group.arrays[key] = _read_array(member, file_size)
            if member.is_scale:
                group.scales.add(key)


def _expect_known_format(file: Any, path: Path) -> None:
    if str(_plain(file.attrs.get("format"))) != FORMAT:
        raise InputError(f"{path}: is an HDF5 file, but not a results file of `pathfold run`")
    version = file.attrs["format_version"]
    if not 1 <= version <= FORMAT_VERSION:
        raise InputError(f"{path}: has format version {version}, and this package reads up to {FORMAT_VERSION}")


def damage(path: Path, cause: Exception) -> InputError:
    return InputError(f"{path}: is damaged or incomplete ({cause})")


def read_groups(path: Path) -> dict[str, Group]:
    """The groups by name, with "" for the root."""
    path.open("rb").close()  # HDF5's own words for a missing file would not help
    if not h5py.is_hdf5(path):
        raise InputError(f"{path}: is not an HDF5 file; expected the results file of `pathfold run`")
    groups: dict[str, Group] = {}
    try:
        # A results file is never changed in place, and many cluster file systems have no locks.
        with _open_unlocked(path) as file:
            _expect_known_format(file, path)
            _read_groups(file, "", path.stat().st_size, groups)
    except InputError:
        raise
    except (OSError, KeyError, ValueError, RuntimeError, TypeError, AttributeError) as error:
        raise damage(path, error) from error
    return groups


def _open_unlocked(path: Path) -> Any:
    try:
        return h5py.File(path, "r", locking=False)
    except (OSError, ValueError):
        # HDF5 refuses that if this process already has the file open with a lock, as xarray does.
        return h5py.File(path, "r")
