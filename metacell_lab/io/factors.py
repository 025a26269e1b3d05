"""Categorical labels in the engine's `Factor` format."""

import re
from collections.abc import Callable, Sequence
from typing import TypedDict

import numpy as np
import pandas as pd
from natsort import natsorted
from numpy.typing import ArrayLike, NDArray

MAX_CATEGORY_COUNT = 200
"""A column with more levels is treated as an identifier or a measurement, not an annotation."""

# How pandas and R spell a missing label after a column is converted to text.
_MISSING = frozenset({"", "nan", "NaN", "NA", "<NA>"})
_INTEGER_FLOAT = re.compile(r"(-?\d+)\.0+")


class Factor(TypedDict):
    codes: NDArray[np.int32]
    """Each row's index in `levels`, or -1 for a missing label."""
    levels: list[str]


def format_label(value: object) -> str:
    """Return the canonical spelling of a label: 3, 3.0, "3.0" and " 3" all give "3"."""
    text = (value.decode(errors="replace") if isinstance(value, bytes) else str(value)).strip()
    text = text.replace("\0", "\ufffd")  # HDF5 strings cannot contain NUL.
    integer = _INTEGER_FLOAT.fullmatch(text)
    return integer[1] if integer else text


def is_continuous(values: pd.Series) -> bool:
    """Test for non-integer floats. Integer labels with missing values also have a float dtype."""
    return values.dtype.kind == "f" and bool((values.dropna() % 1 != 0).any())


def compose_indices(outer: ArrayLike, inner: NDArray[np.integer]) -> NDArray[np.int32]:
    """Return `outer[inner]`, in which an index of -1 gives -1."""
    return np.append(outer, np.int32(-1)).astype(np.int32)[inner]


def to_factor(
    values: pd.Series | pd.Categorical | NDArray[np.generic] | Sequence[object],
    is_missing: Callable[[str], bool] = _MISSING.__contains__,
) -> Factor:
    """Encode `values` with the levels in use, in category order or else in natural sort order."""
    column = pd.Series(values)
    is_categorical = isinstance(column.dtype, pd.CategoricalDtype)
    codes, unique_values = pd.factorize(column, sort=is_categorical)
    texts = [format_label(value) for value in unique_values]
    levels = [text for text in dict.fromkeys(texts) if not is_missing(text)]
    if not is_categorical:
        levels = sorted(levels, key=float) if column.dtype.kind in "iuf" else natsorted(levels)
    level_codes = {level: code for code, level in enumerate(levels)}
    new_codes = [level_codes.get(text, -1) for text in texts]
    return {"codes": compose_indices(new_codes, codes), "levels": levels}


def sort_by_first_cell(factor: Factor) -> Factor:
    """Order the levels by first occurrence. Seeds follow level order, so spelling has no effect."""
    order = pd.unique(factor["codes"])
    order = order[order >= 0]
    new_codes = np.full(len(factor["levels"]), -1)
    new_codes[order] = np.arange(len(order))
    return {
        "codes": compose_indices(new_codes, factor["codes"]),
        "levels": [factor["levels"][code] for code in order],
    }


def make_unique(names: list[str]) -> list[str]:
    """Append "-1", "-2" and so on to the second and later occurrences of a name."""
    taken = set(names)
    repeat_counts: dict[str, int] = {}
    unique_names = []
    for name in names:
        candidate = name
        if name in repeat_counts:
            while candidate in taken:
                repeat_counts[name] += 1
                candidate = f"{name}-{repeat_counts[name]}"
            taken.add(candidate)
        repeat_counts.setdefault(name, 0)
        unique_names.append(candidate)
    return unique_names


def cross_factors(outer: Factor, inner: Factor) -> Factor:
    """Encode the level pairs in use, named `outer_inner`. `outer` must have no missing label."""
    width = len(inner["levels"])
    is_labeled = inner["codes"] >= 0
    codes = np.full(len(is_labeled), -1, np.int32)
    codes[is_labeled], pairs = pd.factorize(
        (outer["codes"].astype(np.int64) * width + inner["codes"])[is_labeled]
    )
    names = [f"{outer['levels'][pair // width]}_{inner['levels'][pair % width]}" for pair in pairs]
    return {"codes": codes, "levels": make_unique(names)}
