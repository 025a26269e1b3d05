"""Builds a new AnnData from the engine's output."""

import json
from typing import TypedDict

import numpy as np
import pandas as pd
import scipy.sparse as sp
from anndata import AnnData
from numpy.typing import NDArray

from ..plan import Options, Output
from ..schema import create_categorical
from ..store.records import FORMAT_VERSION, UNS_KEY
from .factors import Factor
from .limits import require_memory
from .origin import get_origin
from .reader import CountsBlock


class Column(TypedDict):
    name: str
    values: Factor | NDArray[np.number]


def build_csr_matrix(blocks: list[CountsBlock]) -> sp.csr_matrix[np.floating]:
    """Stack the engine's row blocks as float32, or as float64 if float32 would round a value.

    It empties `blocks` while copying, so that a large matrix is never in memory twice.
    """
    dtype = np.result_type(np.float32, *{block["values"].dtype for block in blocks})
    indptr = np.concatenate([[0], *(np.diff(block["indptr"]) for block in blocks)]).cumsum()
    shape, end = (len(indptr) - 1, blocks[0]["columns"]), int(indptr[-1])
    block_bytes = sum(block["values"].nbytes + block["indices"].nbytes for block in blocks)
    required_bytes = end * (dtype.itemsize + 4) - block_bytes
    require_memory(required_bytes, "The new matrix", "Run the job on subsets of the cells.")
    values, indices = np.empty(end, dtype), np.empty(end, np.int32)
    while blocks:
        block = blocks.pop()
        start = end - len(block["values"])
        values[start:end], indices[start:end] = block["values"], block["indices"]
        end = start
    return sp.csr_matrix((values, indices, indptr), shape)


def _convert_column(values: Factor | NDArray[np.number]) -> pd.Categorical | NDArray[np.number]:
    if isinstance(values, dict):
        return create_categorical(values["codes"], values["levels"]).remove_unused_categories()
    return values


def build_frame(columns: list[Column], index: list[str]) -> pd.DataFrame:
    """Build `obs` or `var` from the engine's columns."""
    return pd.DataFrame({item["name"]: _convert_column(item["values"]) for item in columns}, index)


def create_origin_records(job: str, options: Options, output: Output) -> dict[str, object]:
    """Return the `uns` of a new object, which records the call that created it."""
    origin = {
        "job": job,
        "options": json.dumps(options),
        "summary": output["summary"],
        "notes": "\n".join(output["notes"]),
    } | {key: output[key] for key in ("counts", "cells") if key in output}
    return {UNS_KEY: {"format_version": FORMAT_VERSION, "origin": origin}}


def build_anndata(
    job: str, options: Options, output: Output, names: list[str], var: pd.DataFrame
) -> AnnData:
    """Build an AnnData from `output["blocks"]` and `output["obs"]`."""
    matrix, obs = build_csr_matrix(output["blocks"]), build_frame(output["obs"], names)
    return AnnData(matrix, obs, var, create_origin_records(job, options, output))


def print_summary(adata: AnnData) -> AnnData:
    """Print the summary and the notes, which an AnnData's own display omits."""
    origin = get_origin(adata)
    print(f"{origin['summary']}\n{origin['notes']}".strip())
    return adata
