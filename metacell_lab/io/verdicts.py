"""The verdicts of an earlier test, as far as they still apply."""

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy.typing import NDArray

from ..errors import MetacellError
from ..location import Location
from ..recording import get_recorder, get_unrecorded_obs, unwrap
from ..store.catalog import get_owner_catalog
from ..store.changes import ChangeDetector, format_changes
from ..store.records import hash_groups, hash_names
from .labels import Factor, get_key_name
from .objects import get_write_target

VERDICTS = ("trustworthy", "dubious", "untested")


def _find_stale_metacells(
    adata: AnnData, location: Location, codes: NDArray[np.int32], votes: NDArray[np.bool_]
) -> tuple[NDArray[np.bool_], str]:
    """Return the mask of metacells whose verdict no longer applies, and the cause."""
    has_verdict, is_stale = votes.any(axis=1), votes.sum(axis=1) > 1
    catalog = get_owner_catalog(adata, location)
    writer = catalog.find_entry(catalog.get_writer_id(location))
    if writer and (
        changes := ChangeDetector(
            adata if catalog.adata is get_write_target(adata) else catalog.adata
        ).find_modified_counts(writer)
    ):
        return has_verdict, f"{format_changes(changes)} changed since the test"
    if (tested := (catalog.get_write_record(location) or {}).get("metacells")) is not None:
        current = hash_groups(hash_names(adata.obs_names), codes, len(votes))
        is_stale |= has_verdict & ~np.isin(current, tested)
    elif is_stale.any():
        # With no record of the test, one inconsistent metacell invalidates the whole column.
        is_stale[:] = True
    return is_stale, "they gained or lost cells since the test"


def read_verdicts(
    adata: AnnData,
    key: object,
    factor: Factor,
    notes: list[str] | None = None,
    *,
    reject_stale: bool = False,
) -> list[str] | None:
    """Return the verdict of each level of `factor`, from `obs[f"{key}_verdict"]`.

    A verdict is stale if its metacell's cells or counts changed since the test. That raises an
    error with `reject_stale`; otherwise the metacell is "untested", and `notes` gains a note.
    Returns None if the column is absent or none of its verdicts applies.
    """
    location = Location("obs", f"{get_key_name(adata, key)}_verdict")
    if location.key not in adata.obs:
        return None
    column = get_unrecorded_obs(adata)[location.key]
    codes, metacell_count = factor["codes"], len(factor["levels"])
    cell_verdicts = pd.Index(VERDICTS).get_indexer(pd.Index(column, dtype=object))
    is_voter = (codes >= 0) & (cell_verdicts >= 0)
    votes = np.zeros((metacell_count, len(VERDICTS)), bool)
    votes[codes[is_voter], cell_verdicts[is_voter]] = True
    is_stale, cause = _find_stale_metacells(unwrap(adata), location, codes, votes)
    if is_stale.any():
        problem = (
            f"{location} is stale for {is_stale.sum():,} of {metacell_count:,} metacells: {cause}."
        )
        hint = "Run ml.detect again, with the same key and groupby."
        if reject_stale:
            raise MetacellError(f"{problem} {hint}")
        if notes is not None:
            notes.append(f"{problem} They count as untested. {hint}")
    applies = votes.any(axis=1) & ~is_stale
    if not applies.any():
        return None
    if recorder := get_recorder(adata):
        recorder.record_element(*location, column)
    untested = VERDICTS.index("untested")
    return [VERDICTS[vote] for vote in np.where(applies, votes.argmax(axis=1), untested)]
