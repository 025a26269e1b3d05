"""Writes counts in the 10x Genomics MTX layout, which Seurat's `Read10X` reads."""

import gzip
import os
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import IO, cast

import numpy as np
import pandas as pd
import scipy.sparse as sp
from anndata import AnnData

from ..errors import MetacellError
from .assemble import build_csr_matrix
from .counts import Counts, find_counts
from .csv_text import write_csv
from .factors import make_unique
from .feature_types import OTHER, get_feature_types, infer_modality, parse_modality
from .gene_names import get_gene_ids, get_gene_names
from .modalities import find_aligned_counts, get_modality_objects, list_count_modalities
from .objects import MultimodalData, get_obs, get_var, resolve_anndata

_FEATURE_TYPES = {
    "rna": "Gene Expression",
    "atac": "Peaks",
    "adt": "Antibody Capture",
    OTHER: "Custom",
}
_FILE_NAMES = ("matrix.mtx.gz", "features.tsv.gz", "barcodes.tsv.gz", "metadata.csv")


def _find_all_counts(adata: AnnData, layer: str | None) -> dict[str, Counts]:
    if get_modality_objects(adata) is not None:
        return find_aligned_counts(adata, layer, list_count_modalities(adata, layer, []), [])
    types = get_feature_types(get_var(adata))
    modalities = ["rna"] if types is None else [name for name in _FEATURE_TYPES if name in types]
    return {name: find_counts(adata, layer, name) for name in modalities}


def _clean_names(names: Iterable[object]) -> list[str]:
    """Replace the characters that would need quoting, which the readers do not all support."""
    return make_unique(
        pd.Index(map(str, names)).str.replace(r'[\t\r\n"]', "_", regex=True).tolist()
    )


def _create_feature_table(name: str, var: pd.DataFrame) -> pd.DataFrame:
    feature_type = _FEATURE_TYPES[parse_modality(name) or infer_modality(var)]
    ids, names = _clean_names(get_gene_ids(var)), _clean_names(get_gene_names(var))
    return pd.DataFrame({"id": ids, "name": names, "type": feature_type})


def _create_metadata(adata: AnnData) -> pd.DataFrame:
    """Return `obs` with the coordinates of each two-dimensional embedding, such as `umap_1`."""
    coordinates = {
        f"{key.removeprefix('X_')}_{axis + 1}": values[:, axis]
        for key, values in adata.obsm.items()
        if isinstance(values, np.ndarray) and values.shape[1:] == (2,)
        for axis in (0, 1)
    }
    obs = get_obs(adata)
    return obs.assign(**{name: values for name, values in coordinates.items() if name not in obs})


def _write_files(adata: AnnData, matrices: dict[str, Counts], directory: Path) -> None:
    from scipy.io import mmwrite

    cells = np.arange(adata.n_obs)
    parts = [build_csr_matrix([counts.read_rows(cells)]) for counts in matrices.values()]
    matrix = sp.hstack(parts, format="csr").T
    if (matrix.data % 1 == 0).all():
        matrix = matrix.astype(np.int64)
    with gzip.open(directory / "matrix.mtx.gz", "wb", compresslevel=1) as stream:
        mmwrite(cast("IO[bytes]", stream), matrix, symmetry="general")
    features = pd.concat([_create_feature_table(name, c.var) for name, c in matrices.items()])
    barcodes = pd.Index(_clean_names(adata.obs_names), name="barcode")
    write_csv(
        features, directory / "features.tsv.gz", newline="\n", index=False, header=False, sep="\t"
    )
    write_csv(
        barcodes.to_frame(),
        directory / "barcodes.tsv.gz",
        newline="\n",
        index=False,
        header=False,
        sep="\t",
    )
    write_csv(_create_metadata(adata).set_axis(barcodes), directory / "metadata.csv")


def export_10x(
    metacells: MultimodalData,
    directory: str | os.PathLike[str],
    *,
    layer: str | None = None,
    overwrite: bool = False,
) -> Path:
    """Write metacells in the 10x Genomics MTX layout, for Seurat's ``Read10X``.

    The files are matrix.mtx.gz, features.tsv.gz, barcodes.tsv.gz and metadata.csv, which has
    ``obs`` and the two-dimensional embeddings. Each modality becomes a feature type.

    Parameters
    ----------
    metacells
        The result of `aggregate`, or any AnnData or MuData of counts. It is not modified.
    directory
        The output directory, which is created if necessary.
    layer
        The matrix of raw counts: a layer, ``"X"`` or ``"raw"``. By default it is found by value.
    overwrite
        Replace those files if they exist. By default, that raises an error.

    Returns
    -------
    The path of the directory.
    """
    adata = resolve_anndata(metacells, None, [])
    matrices, output_directory = _find_all_counts(adata, layer), Path(directory).expanduser()
    existing = [name for name in _FILE_NAMES if (output_directory / name).exists()]
    if existing and not overwrite:
        raise MetacellError(
            f"directory={str(output_directory)!r} already has {existing[0]}. Choose another "
            "directory, or pass overwrite=True."
        )
    try:
        output_directory.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=output_directory) as staging_directory:
            _write_files(adata, matrices, Path(staging_directory))
            for name in _FILE_NAMES:
                Path(staging_directory, name).replace(output_directory / name)
    except OSError as error:
        raise MetacellError(f"Cannot write to {str(output_directory)!r}: {error}.") from None
    return output_directory
