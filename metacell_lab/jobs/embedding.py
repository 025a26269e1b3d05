"""Draws the embedding, colored by a variable."""

from collections.abc import Sequence
from typing import Literal, cast

import numpy as np
import pandas as pd
from anndata import AnnData

from ..errors import MetacellError, format_suggestion
from ..io.colors import read_category_colors
from ..io.counts import find_counts
from ..io.embeddings import read_cell_map, read_embedding
from ..io.factors import to_factor
from ..io.genes import get_gene_names, match_genes, resolve_gene_indices
from ..io.labels import Factor, get_obs_column
from ..io.metacell_labels import read_metacells
from ..io.verdicts import read_verdicts
from ..plan import Options, Plan, register_job
from ..recording import unwrap
from ..results import Result
from ..runtime.run import run_job

_MAX_LEVELS = 200


def embedding(
    adata: AnnData,
    color: str,
    *,
    key: str | None = None,
    groupby: str | Sequence[str] | None = None,
    basis: str | None = None,
    layer: str | None = None,
    modality: Literal["rna", "atac", "adt"] = "rna",
    seed: int = 0,
) -> Result:
    """Draw the cells and their metacells, colored by an `obs` column, a gene or a module.

    Nothing is written to `adata`.

    Parameters
    ----------
    adata
        The cells.
    color
        An ``obs`` column, a gene, or a column of a DataFrame in ``obsm``, such as a module of
        `module_scores`. A prefix such as ``"obs:"``, ``"gene:"`` or ``"module_scores:"`` selects
        among equal names. Categories have the colors in ``uns[f"{color}_colors"]``, as in scanpy.
    key
        The ``obs`` column of metacell labels. By default "metacell", if it exists.
    groupby
        ``obs`` columns whose groups keep equal labels apart.
    basis
        The ``obsm`` key whose first two columns are the coordinates. By default the UMAP, the
        t-SNE or two principal components.
    layer
        The location of the raw counts: a layer, "X" or "raw". By default they are found by value.
    modality
        Whether the columns are genes, chromatin peaks or antibodies.
    seed
        The seed of the principal components.

    Returns
    -------
    A result that displays the figure, and saves it with `save_figure`.
    """
    return cast("Result", run_job("embedding", locals()))


def _locate_color(adata: AnnData, color: str) -> tuple[str, str]:
    """Return the source of `color` ("obs", "gene" or an `obsm` key), and its name there."""
    tables = {key: table for key, table in adata.obsm.items() if isinstance(table, pd.DataFrame)}
    columns = {key: list(table.columns) for key, table in (tables | {"obs": adata.obs}).items()}
    prefix, _, name = color.partition(":")
    if name and (prefix == "gene" or name in columns.get(prefix, ())):
        return prefix, name
    sources = [source for source, names in columns.items() if color in names]
    var = cast("pd.DataFrame", adata.var)
    genes = get_gene_names(var)
    gene_tables = [var] if adata.raw is None else [var, adata.raw.var]
    # Only an exact gene name competes with a column.
    if color in genes or (
        not sources and any(match_genes(t, [color])[0] >= 0 for t in gene_tables)
    ):
        sources.append("gene")
    if len(sources) > 1:
        choices = " or ".join(repr(f"{source}:{color}") for source in sources)
        raise MetacellError(f"color={color!r} is ambiguous. Pass {choices}.")
    if not sources:
        known = [*(str(name) for names in columns.values() for name in names), *genes]
        raise MetacellError(
            f"color={color!r} is not an obs column, a gene or a column of a table in obsm."
            + (format_suggestion(color, known) or " For a module, run ml.module_scores first.")
        )
    return sources[0], color


def _read_variable(adata: AnnData, values: pd.Series) -> Options:
    if values.dtype.kind in "iuf":
        return {"values": values.to_numpy(np.float64, na_value=np.nan)}
    try:
        labels = to_factor(values)
    except TypeError:
        raise MetacellError(f"color={values.name!r} holds lists; expected labels.") from None
    if (level_count := len(labels["levels"])) > _MAX_LEVELS:
        raise MetacellError(
            f"color={values.name!r} has {level_count:,} categories; the limit is {_MAX_LEVELS}."
        )
    return {"labels": labels, "colors": read_category_colors(adata, values, labels["levels"])}


def _read_basis(adata: AnnData, basis: str) -> Options:
    points = read_embedding(adata, basis, "basis")["values"]
    if points.shape[1] < 2:
        raise MetacellError(f"basis={basis!r} has one column; expected at least two.")
    return {"name": basis.removeprefix("X_"), "x": points[:, 0].copy(), "y": points[:, 1].copy()}


def _create_plan(adata: AnnData, options: Options) -> Plan:
    source_name, name = _locate_color(unwrap(adata), options["color"])
    cell_map = _read_basis(adata, options["basis"]) if options["basis"] else read_cell_map(adata)
    counts = None
    if source_name == "gene" or cell_map is None:
        counts = find_counts(adata, options["layer"], options["modality"])
    notes = list(counts.notes) if counts else []
    source: Options
    if counts and source_name == "gene":
        source = {"feature": int(resolve_gene_indices(counts.var, [name], "color", notes)[0])}
    elif source_name == "obs":
        source = _read_variable(adata, get_obs_column(adata, name, "color"))
    else:
        source = _read_variable(adata, cast("pd.DataFrame", adata.obsm[source_name])[name])

    metacells: Factor = {"codes": np.full(adata.n_obs, -1, np.int32), "levels": []}
    verdicts = None
    if options["key"] is not None or "metacell" in adata.obs:
        key = "metacell" if options["key"] is None else options["key"]
        metacells = read_metacells(adata, key, options["groupby"], notes)
        verdicts = read_verdicts(adata, key, metacells, notes)
    resolved = {"source": source, "cellMap": cell_map, "metacells": metacells, "verdicts": verdicts}
    return Plan(resolved | {"color": name}, counts, notes)


register_job(embedding, _create_plan, Result)
