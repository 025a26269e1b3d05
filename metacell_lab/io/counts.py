"""Finds the raw counts of an AnnData by their values, whatever the matrix is named."""

from anndata import AnnData

from ..errors import MetacellError, format_suggestion
from ..recording import record_counts
from .candidates import Candidate, list_candidates
from .counts_selection import Candidates, describe_candidates, find_missing_cell, select_candidate
from .feature_types import infer_modality
from .matrix_kind import MatrixKind
from .objects import get_obs
from .reader import Counts as Counts
from .reader import ValueRange

_NORMALIZE_HINT = " To use already normalized values, pass normalize=False."


def _get_named_candidate(candidates: Candidates, layer: str) -> Candidate:
    for candidate in candidates.values():
        if layer in (candidate.name, candidate.expression):
            return candidate
    hint = format_suggestion(layer, candidates) or f" It has {', '.join(map(repr, candidates))}."
    raise MetacellError(f"layer={layer!r} is not a matrix of this object.{hint}")


def _describe_no_counts(candidates: Candidates) -> str:
    kinds = describe_candidates(candidates)
    message = f'No matrix holds raw counts: {kinds}. Put them in layers["counts"].'
    for name, candidate in candidates.items():
        if candidate.kind is MatrixKind.FRACTIONAL:
            return f"{message} To use corrected counts from SoupX or alevin, pass layer={name!r}."
    return message


def _describe_selection(selected: Candidate, candidates: Candidates) -> list[str]:
    if len(candidates) == 1:
        return []
    note = f"Counts were read from {selected.expression}"
    gene_count, layer = len(candidates["X"].var), candidates.get("counts")
    if len(selected.var) > gene_count:
        note += f", which has all {len(selected.var):,} genes where the object has {gene_count:,}"
    elif layer and layer is not selected:
        is_incomplete = layer.kind is MatrixKind.COUNTS
        cause = f"{layer.expression} lacks some cells" if is_incomplete else layer.describe()
        note += f", because {cause}"
    return [f"{note}."]


def _reject_missing_cells(adata: AnnData, selected: Candidate, candidates: Candidates) -> None:
    if missing := find_missing_cell(selected, candidates):
        raise MetacellError(
            f"{selected.expression} is empty for cells such as {adata.obs_names[missing[0]]!r} "
            f"that have values in {missing[1]}. An outer join fills a layer that one study lacks "
            "with zeros. Store each study's counts in the same matrix, and concatenate again."
        )


@record_counts
def find_counts(
    adata: AnnData, layer: str | None, modality: str | None = None, *, as_is: bool | None = None
) -> Counts:
    """Return the matrix that `layer` names, or else the one that holds counts.

    Parameters
    ----------
    modality
        Selects the columns of a matrix with several feature types. None prefers genes.
    as_is
        The inverse of the job's `normalize` option, if it has one. If it is True, any finite
        values are accepted and the default matrix is X.
    """
    candidates = list_candidates(adata, modality)
    hint = _NORMALIZE_HINT if as_is is False else ""
    notes: list[str] = []
    allowed: ValueRange
    if layer is None and not as_is:
        if (selected := select_candidate(candidates, get_obs(adata))) is None:
            raise MetacellError(_describe_no_counts(candidates) + hint)
        notes = _describe_selection(selected, candidates)
        allowed = "integer" if selected.kind is MatrixKind.COUNTS else "fractional"
    else:
        selected = _get_named_candidate(candidates, layer or "X")
        is_counts = not as_is and selected.kind in (MatrixKind.COUNTS, MatrixKind.FRACTIONAL)
        if not (is_counts or (as_is and selected.is_numeric)):
            raise MetacellError(
                f"layer={selected.name!r} does not name counts: {describe_candidates(candidates)}. "
                f'Name a matrix of raw counts, or put them in layers["counts"].{hint}'
            )
        allowed = "signed" if as_is else "fractional"
    if not as_is:
        _reject_missing_cells(adata, selected, candidates)
    if len(selected.var) < len(selected.all_var):
        modality = modality or infer_modality(selected.all_var)
        notes.append(
            f"Used the {len(selected.var):,} of {len(selected.all_var):,} features whose type "
            f"matches modality={modality!r}."
        )
    return Counts(
        selected.name, selected.reader, adata.obs_names, selected.var, notes, allowed, modality
    )
