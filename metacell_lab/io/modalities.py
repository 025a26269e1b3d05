"""The counts of several modalities, with the same cells in the same order."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from anndata import AnnData

from ..errors import MetacellError
from .barcodes import match_barcodes
from .counts import Counts, find_counts
from .feature_types import OTHER, infer_modality, parse_modality
from .objects import find_modality_name
from .subset import SubsetReader


def get_modality_objects(adata: AnnData) -> Mapping[str, AnnData] | None:
    """Return the AnnData objects behind a `MultimodalView`, or None for an AnnData."""
    return getattr(adata, "mod", None)


def find_modality_counts(adata: AnnData, layer: str | None, modality: str) -> Counts:
    """Return the counts of one modality, with that modality's own cells."""
    if (objects := get_modality_objects(adata)) is not None:
        name = find_modality_name(objects, modality)
        try:
            kind = parse_modality(modality)
            return find_counts(objects[name], layer, None if kind == OTHER else kind)
        except MetacellError as error:
            raise MetacellError(f"Modality {name!r}: {error}") from None
    counts = find_counts(adata, layer, modality)
    if infer_modality(counts.var) != modality:
        raise MetacellError(
            f"modality={modality!r} matches no feature of this AnnData. Pass a MuData, a dict of "
            'AnnData objects, or one matrix with var["feature_types"].'
        )
    return counts


def list_count_modalities(adata: AnnData, layer: str | None, notes: list[str]) -> list[str]:
    """Return the names of the modalities that hold counts, with RNA first."""
    objects = get_modality_objects(adata) or {}
    names, errors = [], []
    for name in sorted(objects, key=lambda name: parse_modality(name) != "rna"):
        try:
            find_modality_counts(adata, layer, name)
            names.append(name)
        except MetacellError as error:
            if parse_modality(name) == "rna":
                raise
            errors.append(error)
    if not names:
        raise errors[0]
    notes += [f"{error} That modality was skipped." for error in errors]
    return names


def align_counts(
    cells: pd.Index, matrices: Mapping[str, Counts], notes: list[str]
) -> dict[str, Counts]:
    """Give each matrix the rows `cells`. A cell that any matrix lacks is empty in all."""
    rows = {
        name: match_barcodes(counts.cells, cells, f"modality {name!r}")
        for name, counts in matrices.items()
    }
    is_shared = np.min(list(rows.values()), axis=0) >= 0
    if not is_shared.any():
        examples = ", ".join(f"{name!r} has {c.cells[0]!r}" for name, c in matrices.items())
        raise MetacellError(
            f"No barcode is in every modality: {examples}. Use the same obs_names in each."
        )
    aligned = {}
    for name, counts in matrices.items():
        notes += [f"Modality {name!r}: {note}" for note in counts.notes]
        if excluded_count := len(counts.cells) - np.count_nonzero(is_shared):
            notes.append(
                f"Modality {name!r}: {excluded_count:,} of {len(counts.cells):,} cells are absent "
                "from another modality and were excluded."
            )
        source = counts.source
        if not (is_shared.all() and counts.cells.equals(cells)):
            source = SubsetReader(
                source, np.where(is_shared, rows[name], -1), np.arange(len(counts.var))
            )
        aligned[name] = replace(counts, source=source, cells=cells)
    return aligned


def find_aligned_counts(
    adata: AnnData, layer: str | None, modalities: Sequence[str], notes: list[str]
) -> dict[str, Counts]:
    """Return the counts of each of `modalities`, with one row per entry of `adata.obs_names`.

    `adata` is what `resolve_anndata` returns for a MuData, for several AnnData objects whose
    barcodes overlap in any order, or for one matrix with mixed feature types. A cell that is
    missing from any modality is an empty row in all of them, so jobs report it as unassigned.
    """
    if len(modalities) == 1 and get_modality_objects(adata) is None:
        counts = find_counts(adata, layer, modalities[0])
        notes += counts.notes
        return {modalities[0]: counts}
    matrices = {name: find_modality_counts(adata, layer, name) for name in modalities}
    return align_counts(adata.obs_names, matrices, notes)
