"""The modality of each feature, from a `var` column or from the feature names."""

import re
from functools import lru_cache
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..errors import MetacellError

type Modality = Literal["rna", "atac", "adt"]

OTHER = "other"
"""The type of hashtags, CRISPR guides and other features that no job analyzes."""

# How Cell Ranger, muon, Seurat and the Open Problems data name a feature type or an assay.
_TYPE_NAMES = {
    "rna": ("rna", "gex", "gene expression", "gene_expression"),
    "atac": ("atac", "peaks", "peak", "chromatin accessibility", "chromatin"),
    "adt": ("adt", "antibody capture", "antibody", "prot", "protein", "proteins", "cite"),
    OTHER: ("crispr guide capture", "multiplexing capture", "antigen capture", "custom", "hto"),
}
_TYPES_BY_NAME = {name: kind for kind, names in _TYPE_NAMES.items() for name in names}
_TYPE_COLUMN = re.compile(r"feature[_. ]?types?|type|modality|assay", re.IGNORECASE)
_PEAK_NAME = r"(?i).+[:_-]\d+[_-]\d{3,}|peak[-_. ]?\d+"
_HASHTAG_NAME = r"(?i)(?:.*[^a-z])?(?:hto|hash(?:tag|ing)?)(?:[^a-z].*|[a-z])?"
_ANTIBODY_NAME = r"(?i).*[-_.]TotalSeq.*"


def parse_modality(name: object) -> str | None:
    """Return the modality that a feature type or MuData key names, or None if it is unknown."""
    return _TYPES_BY_NAME.get(str(name).strip().casefold())


def _read_type_column(var: pd.DataFrame) -> NDArray[np.str_] | None:
    for name, values in var.items():
        if _TYPE_COLUMN.fullmatch(str(name)):
            codes, levels = pd.factorize(values)
            kinds = [parse_modality(level) for level in levels]
            # CELLxGENE's "feature_type" holds biotypes such as protein_coding, none of them known.
            if any(kinds) and (all(kinds) or str(name).casefold().startswith("feature")):
                # An outer join leaves the type of the added genes missing.
                missing = "rna" if "rna" in kinds else OTHER
                return np.array([*(kind or OTHER for kind in kinds), missing])[codes]
    return None


def get_feature_types(var: pd.DataFrame) -> NDArray[np.str_] | None:
    """Return each feature's modality or `OTHER`, or None if `var` gives no indication."""
    names = var.index.astype(str)
    types = _read_type_column(var)
    types = _infer_types_from_names(tuple(names.tolist())) if types is None else types
    if types is None:
        return None
    # Cell Ranger lists hashtags as antibodies, but they identify samples, not cell states.
    is_hashtag = types == "adt"
    is_hashtag[is_hashtag] = names[is_hashtag].str.fullmatch(_HASHTAG_NAME)
    return np.where(is_hashtag, OTHER, types)


@lru_cache(maxsize=2)  # A job asks several times for each of two modalities.
def _infer_types_from_names(feature_names: tuple[str, ...]) -> NDArray[np.str_] | None:
    names = pd.Index(feature_names, dtype=str)
    is_peak, is_antibody = names.str.fullmatch(_PEAK_NAME), names.str.fullmatch(_ANTIBODY_NAME)
    if is_peak.mean() < 0.01:  # A few gene names resemble genomic ranges.
        is_peak = np.zeros_like(is_peak)
    if not (is_peak.any() or is_antibody.any()):
        return None
    return np.select([is_peak, is_antibody], ["atac", "adt"], "rna")


def infer_modality(var: pd.DataFrame) -> str:
    """Return "rna", unless `var` has no genes and has peaks or antibodies."""
    types = get_feature_types(var)
    present = (kind for kind in ("rna", "atac", "adt") if types is None or (types == kind).any())
    return next(present, "rna")


def select_features(var: pd.DataFrame, modality: str | None) -> NDArray[np.intp] | None:
    """Return the column indices of `modality`, or None for all columns.

    A matrix with one feature type is never subset. With `modality=None`, the inferred one is used.
    """
    types = get_feature_types(var)
    if types is None or (types == types[0]).all():
        return None
    modality = modality or infer_modality(var)
    if not len(columns := np.flatnonzero(types == modality)):
        raise MetacellError(
            f"modality={modality!r} matches no feature. The matrix has the feature types "
            f"{sorted(map(str, set(types)))}."
        )
    return columns
