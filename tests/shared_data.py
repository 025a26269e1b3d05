"""The real data sets and reference outputs, which are in ../shared, outside the repository."""

from pathlib import Path

import anndata as ad
import pytest

SHARED = Path(__file__).parents[2] / "shared"


def get_shared_path(path):
    file = SHARED / path
    if not file.exists():
        pytest.skip(f"../shared/{path} is absent", allow_module_level=True)
    return file


def read_dataset(name):
    return ad.read_h5ad(get_shared_path(f"data/{name}.h5ad"))
