"""Reads the category colors that scanpy stores in `uns`."""

import re

import pandas as pd
from anndata import AnnData

from ..errors import MetacellError
from ..recording import unwrap
from .factors import format_label

_HEX_COLOR = re.compile(r"#[\da-f]{6}([\da-f]{2})?", re.IGNORECASE)


def _to_hex(color: object, key: str) -> str:
    if isinstance(color, str) and _HEX_COLOR.fullmatch(color):
        return color[:7]
    try:
        from matplotlib.colors import to_hex

        return str(to_hex(color))  # type: ignore[arg-type,unused-ignore]
    except ImportError, ValueError:
        raise MetacellError(
            f"uns[{key!r}] contains {color!r}; expected '#rrggbb', or with Matplotlib installed, "
            "any Matplotlib color."
        ) from None


def read_category_colors(adata: AnnData, values: pd.Series, levels: list[str]) -> list[str] | None:
    """Return the color of each of `levels`, or None unless every category of `values` has one."""
    key = f"{values.name}_colors"
    colors = unwrap(adata).uns.get(key, ())
    # scanpy's colors follow the order of all categories, including unused ones.
    categories = values.astype("category").cat.categories
    if len(colors) < len(categories):
        return None
    by_label = dict(zip(map(format_label, categories), colors, strict=False))
    return [_to_hex(by_label[level], key) for level in levels]
