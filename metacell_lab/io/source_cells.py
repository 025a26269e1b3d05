"""Links an aggregated object to the cells that it was summed from, within one process."""

import uuid
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import cast

import numpy as np
from anndata import AnnData

from ..errors import MetacellError
from ..store.records import hash_names
from .candidates import get_view_source
from .counts import Counts, find_counts
from .factors import Factor, compose_indices
from .hashing import compute_digest
from .members import find_member_rows
from .multimodal import MultimodalView
from .objects import get_write_target
from .origin import get_origin, get_origin_field
from .reader import ValueRange


@dataclass(frozen=True)
class SourceCells:
    adata: AnnData
    counts: Counts
    """The matrix that was summed. Match its `var` by name: the metacells may be a gene subset."""
    metacells: Factor
    """Each cell's row in the aggregated object, or -1 if it is in none."""


@dataclass(frozen=True)
class _Link:
    get_cells: Callable[[], AnnData | None]
    layer: str
    modality: str | None
    allowed: ValueRange
    digest: str


# The keys are random, because a copy with equal counts may have other donors or conditions.
_links: dict[str, _Link] = {}


def _compute_counts_digest(counts: Counts) -> str:
    return compute_digest([counts.get_fingerprint().encode(), hash_names(counts.cells)])


def _create_weak_getter(adata: AnnData) -> tuple[AnnData, Callable[[], AnnData | None]]:
    """Return the object that owns the counts, and a function that rebuilds `adata` from it.

    A view such as `adata[mask]` is usually a temporary, so the reference is to its parent.
    """
    target = get_write_target(adata)
    owner, index = get_view_source(target) if target.is_view else (target, None)
    reference = weakref.ref(owner)
    others = [weakref.ref(other) for other in getattr(adata, "others", ())]

    def get_cells() -> AnnData | None:
        if (cells := reference()) is None:
            return None
        cells = cells if index is None else cells[index]
        alive = [other for get_other in others if (other := get_other()) is not None]
        return cast("AnnData", MultimodalView(cells, alive, {})) if alive else cells

    return owner, get_cells


def register_source_cells(metacells: AnnData, adata: AnnData, counts: Counts) -> None:
    """Keep a weak reference to `adata`, and store its identifier in `metacells`."""
    source_id = get_origin(metacells)["source_id"] = uuid.uuid4().hex
    owner, get_cells = _create_weak_getter(adata)
    digest = _compute_counts_digest(counts)
    _links[source_id] = _Link(get_cells, counts.name, counts.modality, counts.allowed, digest)
    weakref.finalize(owner, _links.pop, source_id, None)


def _resolve_link(link: _Link, metacells: AnnData) -> SourceCells | None:
    try:
        if (adata := link.get_cells()) is None:
            return None
        counts = find_counts(adata, link.layer, link.modality)
    except MetacellError, IndexError:  # The matrix was deleted, or a view's parent was subset.
        return None
    counts.allowed = link.allowed
    if _compute_counts_digest(counts) != link.digest:
        return None
    rows = find_member_rows(metacells, adata.obs_names)
    if rows is None or len(np.unique(rows[rows >= 0])) < metacells.n_obs:
        return None
    return SourceCells(adata, counts, {"codes": rows, "levels": list(metacells.obs_names)})


def find_source_cells(metacells: AnnData) -> SourceCells | None:
    """Return the cells behind `metacells`, or None if they were deleted or modified.

    It works on copies and subsets of an aggregated object. For meta2cells it returns the single
    cells if they are available, and otherwise the first-level metacells.
    """
    link = _links.get(get_origin_field(metacells, "source_id") or "")
    if link is None or not metacells.obs_names.is_unique:
        return None
    source = _resolve_link(link, metacells)
    if source and (deeper := find_source_cells(source.adata)):
        codes = compose_indices(source.metacells["codes"], deeper.metacells["codes"])
        factor: Factor = {"codes": codes, "levels": source.metacells["levels"]}
        return SourceCells(deeper.adata, deeper.counts, factor)
    return source
