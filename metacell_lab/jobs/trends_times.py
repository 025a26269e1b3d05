"""Converts the `time` column of `ml.trends` to numbers."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..errors import MetacellError, format_suggestion
from ..io.factors import format_label, to_factor
from .cell_columns import is_numeric

_NUMBER = re.compile(r"((?:^-)?\d+(?:\.\d+)?)")


def map_labels_to_times(values: pd.Series, order: list[str] | None) -> dict[str, float]:
    """Return the number in each label, such as 12 for "12h", or else the label's rank."""
    levels = to_factor(values)["levels"]
    if order is not None:
        order = list(map(format_label, order))
        for label in order:
            if label not in levels or order.count(label) > 1:
                raise MetacellError(
                    f"order must list labels of time once each, but has {label!r}."
                    + (format_suggestion(label, levels) or f" The labels are {levels[:20]}.")
                )
        return {label: rank for rank, label in enumerate(order)}
    parts = [_NUMBER.split(level) for level in levels]
    is_numbered = all(len(part) == 3 and part[::2] == parts[0][::2] for part in parts)
    numbers = [float(part[1]) for part in parts] if is_numbered else []
    if isinstance(values.dtype, pd.CategoricalDtype) and values.cat.ordered:
        if not is_numbered or numbers != sorted(numbers):
            return {label: rank for rank, label in enumerate(levels)}
    elif not is_numbered:
        raise MetacellError(
            f"time={values.name!r} has labels without an order: {levels[:20]}. Pass order= with "
            "the labels from the earliest to the latest."
        )
    return dict(zip(levels, numbers, strict=True))


def encode_times(values: pd.Series, order: list[str] | None) -> NDArray[np.float64]:
    """Return the time of each row, or NaN."""
    if is_numeric(values) and order is None:
        return values.to_numpy(np.float64, na_value=np.nan)
    factor, times = to_factor(values), map_labels_to_times(values, order)
    times_by_code = [times.get(label, np.nan) for label in factor["levels"]]
    return np.append(times_by_code, np.nan)[factor["codes"]]
