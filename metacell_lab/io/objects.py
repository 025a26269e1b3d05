"""Resolves the first argument of a call to the AnnData that the job reads."""

import os
from collections.abc import Mapping, MutableMapping, Sequence
from typing import cast

import numpy as np
import pandas as pd
from anndata import AnnData

from ..errors import MetacellError
from ..store.records import UNS_KEY
from .feature_types import infer_modality, parse_modality
from .multimodal import MuData, MultimodalView, is_mudata

type MultimodalData = AnnData | MuData | Mapping[str, AnnData] | Sequence[AnnData]
"""An AnnData, a MuData, or one AnnData per modality in a dict or a tuple."""


def get_obs(adata: AnnData) -> pd.DataFrame:
    """Return `obs`, which is always in memory after `resolve_anndata`."""
    return cast("pd.DataFrame", adata.obs)


def get_var(adata: AnnData) -> pd.DataFrame:
    """Return `var`, which is always in memory after `resolve_anndata`."""
    return cast("pd.DataFrame", adata.var)


def get_write_target(adata: AnnData) -> AnnData:
    """Return the object that receives the results of a job on `adata`. It may be a MuData."""
    return cast("AnnData", adata.target) if isinstance(adata, MultimodalView) else adata


def _compute_lazy_arrays(mapping: MutableMapping[str, object]) -> None:
    for key, value in mapping.items():
        if isinstance(value, MutableMapping):
            _compute_lazy_arrays(value)
        elif hasattr(value, "dask"):
            mapping[key] = np.asarray(value)


def _load_annotations(adata: AnnData) -> None:
    """Load the `obs`, `var` and stored results of a `read_lazy` object. Matrices stay on disk."""
    if not isinstance(adata.obs, pd.DataFrame):
        adata.obs = adata.obs.to_memory()
        if isinstance(records := adata.uns.get(UNS_KEY), MutableMapping):
            _compute_lazy_arrays(records)
    if not isinstance(adata.var, pd.DataFrame):
        adata.var = adata.var.to_memory()


def _validate_anndata(data: object) -> AnnData:
    if isinstance(data, str | os.PathLike):
        raise MetacellError(
            f"Pass an AnnData, not a path: adata = anndata.read_h5ad({os.fspath(data)!r}). "
            'With backed="r", the counts stay on disk.'
        )
    if not isinstance(data, AnnData):
        raise MetacellError(f"The first argument must be an AnnData, not {type(data).__name__}.")
    if 0 in data.shape:
        raise MetacellError(
            f"The AnnData has {data.n_obs:,} cells and {data.n_vars:,} genes. "
            "Check the filter that produced it."
        )
    _load_annotations(data)
    return data


def infer_object_modality(adata: AnnData) -> str:
    return infer_modality(get_var(adata))


def list_modalities(data: object) -> Mapping[str, AnnData] | None:
    """Return the AnnData objects in a MuData, dict or tuple by name, or None for other values."""
    if is_mudata(data):
        return data.mod
    if isinstance(data, Mapping) and data:
        return {str(name): _validate_anndata(item) for name, item in data.items()}
    if not (isinstance(data, list | tuple) and data):
        return None
    by_name = {infer_object_modality(item): item for item in map(_validate_anndata, data)}
    if len(by_name) < len(data):
        raise MetacellError(
            "The feature names do not identify a different modality for each AnnData. "
            'Pass a dict, such as {"rna": rna, "atac": atac}.'
        )
    return by_name


def find_modality_name(modalities: Mapping[str, AnnData], modality: str) -> str:
    """Return the key of `modality`: by its own name, by an alias, or by the features."""
    if modality in modalities:
        return modality
    names = [name for name in modalities if parse_modality(name) == modality] or [
        name
        for name, adata in modalities.items()
        if not parse_modality(name) and infer_object_modality(adata) == modality != "rna"
    ]
    if not names:
        choices = " or ".join(f"mdata[{name!r}]" for name in modalities)
        raise MetacellError(f"The data has no modality {modality!r}. Pass {choices}.")
    return names[0]


def resolve_anndata(
    data: object, modality: str | Sequence[str] | None, notes: list[str]
) -> AnnData:
    """Return `data` if it is an AnnData, and otherwise a `MultimodalView` of it.

    A single `modality` selects that AnnData. A list selects several, and None selects all.
    """
    if isinstance(data, MultimodalView):
        return cast("AnnData", data)
    if (available := list_modalities(data)) is None:
        return _validate_anndata(data)
    requested = [modality] if isinstance(modality, str) else modality
    names = [find_modality_name(available, name) for name in requested or ()]
    selected = {name: _validate_anndata(available[name]) for name in names} or available
    objects: list[AnnData | MuData] = [*selected.values()]
    if is_mudata(data):
        objects.insert(1 if len(names) == 1 else 0, data)
    if len(names) == 1:
        # Labels of another modality are usable if its barcodes can be joined.
        cells = objects[0].obs_names
        objects += [
            other
            for name, other in available.items()
            if name not in selected and cells.is_unique and other.obs_names.is_unique
        ]
        notes.append(f"Used modality {names[0]!r}. Results are written to that AnnData.")
    return cast("AnnData", MultimodalView(objects[0], objects[1:], selected))


def resolve_modality(
    adata: AnnData, modality: object, choices: list[str], notes: list[str]
) -> object:
    """Replace the default `modality="rna"` if the object has only peaks or only antibodies."""
    if modality == "rna" and (inferred := infer_object_modality(adata)) != "rna":
        if inferred not in choices:
            raise MetacellError(f"The object has only {inferred!r} features; expected {choices}.")
        notes.append(f"Used modality={inferred!r}, because the object has no genes.")
        return inferred
    return modality
