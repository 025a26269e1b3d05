"""Builds the AnnData that `aggregate` and `neighbourhoods` return."""

from collections.abc import Mapping

import pandas as pd
from anndata import AnnData

from ..io.design import StudyDesign, encode_inherited_design
from ..io.factors import format_label
from ..io.fractions import write_fractions
from ..io.objects import get_obs
from ..io.origin import get_origin
from ..plan import Output
from .inherited import InheritedColumns

# The light theme of the figures.
_VERDICT_COLORS = {"trustworthy": "#0072b2", "dubious": "#d55e00", "untested": "#b9b9b9"}


def _copy_category_style(metacells: AnnData, name: str, cells: AnnData, source: str) -> None:
    """Copy the `ordered` flag and scanpy's colors of the cells' column `source`."""
    values = get_obs(cells).get(source)
    if values is None or not isinstance(values.dtype, pd.CategoricalDtype):
        return
    obs = get_obs(metacells)
    if values.cat.ordered:
        obs[name] = obs[name].cat.as_ordered()
    colors = cells.uns.get(f"{source}_colors", ())
    colors_by_level = dict(zip(map(format_label, values.cat.categories), colors, strict=False))
    if (levels := obs[name].cat.categories).isin(list(colors_by_level)).all() and len(levels):
        metacells.uns[f"{name}_colors"] = [str(colors_by_level[level]) for level in levels]


def _encode_design(
    metacells: AnnData, cells: AnnData, design: StudyDesign, names: Mapping[str, str]
) -> str:
    names = dict(names)
    # A numeric time is averaged. It remains the condition if no metacell mixes time points.
    time, obs = design.condition, get_obs(metacells)
    if (
        time
        and time in obs
        and time not in names
        and obs[time].isin(get_obs(cells)[time].unique()).all()
    ):
        names[time] = time
    return encode_inherited_design(design, names)


def add_annotations(
    metacells: AnnData,
    cells: AnnData,
    design: StudyDesign,
    inherited: InheritedColumns,
    output: Output,
) -> None:
    """Add each annotation's level fractions and colors, and the study design."""
    names = {}
    for source, result in zip(inherited["annotations"], output["annotations"], strict=True):
        name = names[source["column"]] = result["name"]
        _copy_category_style(metacells, name, cells, source["column"])
        if result["fractions"] is not None and (levels := source["labels"]["levels"]):
            write_fractions(metacells, name, levels, result["fractions"])
    if (verdicts := get_obs(metacells).get("verdict")) is not None:
        metacells.uns["verdict_colors"] = [
            _VERDICT_COLORS[name] for name in verdicts.cat.categories
        ]
    get_origin(metacells)["design"] = _encode_design(metacells, cells, design, names)
