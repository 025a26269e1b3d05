"""Counts are found by value, and read the same however they are stored."""

from contextlib import nullcontext

import anndata as ad
import h5py
import numpy as np
import pytest
import scipy.sparse as sp
import zarr
from anndata.io import sparse_dataset
from hypothesis import given, settings
from hypothesis import strategies as st
from objects import (
    assert_unchanged,
    create_small_adata,
    log_normalize,
    read_all,
    read_dense_rows,
    scale_genes,
)
from shared_data import read_dataset

import metacell_lab as ml
from metacell_lab.io import limits, matrices, reader, row_reader, spill
from metacell_lab.io.candidates import get_view_source
from metacell_lab.io.counts import Counts, find_counts

CLEAN = create_small_adata()
EXPECTED = CLEAN.X.toarray()
SCATTERED = [117, 3, 4, 5, 60, 3, 0, 119]


def create_adata(X, raw=None, **layers):
    adata = ad.AnnData(X, CLEAN.obs.copy(), CLEAN.var.copy(), layers=layers)
    if raw is not None:
        adata.raw = ad.AnnData(raw, CLEAN.obs, CLEAN.var)
    return adata


def make_noncanonical(matrix):
    """Return descending int64 indices, each count split in two, and explicit zeros."""
    rows = [np.r_[row.indices[::-1], row.indices] for row in matrix]
    values = [np.r_[row.data[::-1] // 2, row.data - row.data // 2] for row in matrix]
    result = sp.csr_matrix(
        (np.concatenate(values), np.concatenate(rows), matrix.indptr * 2), matrix.shape
    )
    result.indices, result.indptr = result.indices.astype(np.int64), result.indptr.astype(np.int64)
    return result


def assert_reads_expected(adata):
    counts = find_counts(adata, None)
    for cells in (np.arange(120), np.arange(17, 43), SCATTERED, [7]):
        np.testing.assert_array_equal(read_dense_rows(counts, cells), EXPECTED[cells])
    assert counts.read_rows(np.array([], np.int32))["rows"] == 0


@pytest.mark.parametrize("dtype", ["u1", "i2", "u4", "i8", "f4", "f8"])
@pytest.mark.parametrize(
    "convert",
    [sp.csr_matrix, sp.csc_matrix, sp.csr_array, sp.csc_array, np.array, np.asfortranarray],
)
def test_any_storage_and_dtype_reads_the_same(convert, dtype):
    assert_reads_expected(create_adata(convert(EXPECTED.astype(dtype))))


@pytest.mark.parametrize("dtype", ["f2", ">f4"])
def test_dtypes_that_scipy_lacks_read_the_same(dtype):
    assert_reads_expected(create_adata(EXPECTED.astype(dtype)))


def test_noncanonical_csr_reads_the_same_and_is_not_modified():
    adata = create_adata(make_noncanonical(CLEAN.X))
    assert_reads_expected(adata)
    for part in ("data", "indices", "indptr"):
        np.testing.assert_array_equal(
            getattr(adata.X, part), getattr(make_noncanonical(CLEAN.X), part)
        )


def test_large_counts_and_feature_indices_do_not_overflow():
    matrix = sp.csr_matrix(([70000, 3], ([0, 1], [65536, 69999])), (2, 70000))
    np.testing.assert_array_equal(read_all(ad.AnnData(matrix)), matrix.toarray())


@pytest.mark.parametrize("compression", [None, "gzip"])
@pytest.mark.parametrize("convert", [sp.csr_matrix, sp.csc_matrix, np.array])
def test_a_backed_file_reads_the_same(tmp_path, monkeypatch, convert, compression):
    monkeypatch.setattr(matrices, "MAX_READ_VALUES", 200)
    create_adata(convert(EXPECTED)).write_h5ad(tmp_path / "a.h5ad", compression=compression)
    adata = ad.read_h5ad(tmp_path / "a.h5ad", backed="r")
    assert_reads_expected(adata)
    np.testing.assert_array_equal(read_all(adata[10:50]), EXPECTED[10:50])
    mask = np.arange(120) % 3 == 0
    np.testing.assert_array_equal(read_all(adata[mask, 5:30]), EXPECTED[mask, 5:30])


def test_counts_in_raw_of_a_backed_file(tmp_path):
    create_adata(log_normalize(CLEAN.X), raw=CLEAN.X).write_h5ad(tmp_path / "a.h5ad")
    adata = ad.read_h5ad(tmp_path / "a.h5ad", backed="r")
    assert_reads_expected(adata)
    np.testing.assert_array_equal(read_all(adata[10:50]), EXPECTED[10:50])


@pytest.mark.parametrize("convert", [sp.csr_matrix, sp.csc_matrix, np.array])
def test_a_zarr_store_reads_the_same(tmp_path, convert):
    create_adata(convert(EXPECTED)).write_zarr(tmp_path / "a.zarr")
    stored = zarr.open(str(tmp_path / "a.zarr"), mode="r")["X"]
    assert_reads_expected(create_adata(stored if convert is np.array else sparse_dataset(stored)))


@pytest.mark.parametrize("convert", [np.asarray, sp.csr_matrix])
@pytest.mark.parametrize("chunks", [(25, 60), (50, 17)])
def test_a_dask_array_reads_the_same(convert, chunks):
    dask_array = pytest.importorskip("dask.array")
    assert_reads_expected(create_adata(dask_array.from_array(EXPECTED, chunks).map_blocks(convert)))


def test_interleaved_groups_are_read_from_a_spill_file(tmp_path, monkeypatch):
    monkeypatch.setattr(spill, "_BLOCK_CELLS", 50)
    expected = EXPECTED.copy()
    expected[70, 3] = 100_000
    create_adata(sp.csr_matrix(expected)).write_h5ad(tmp_path / "a.h5ad", compression="gzip")
    adata = ad.read_h5ad(tmp_path / "a.h5ad", backed="r")
    counts = find_counts(adata, None)
    for group in range(10):
        cells = np.arange(group, 120, 10)[::-1]
        np.testing.assert_array_equal(read_dense_rows(counts, cells), expected[cells])
        if group == 4:
            adata.file.close()


@pytest.mark.parametrize(
    ("compression", "order", "expected_count"),
    [("gzip", "C", 120), (None, "F", 120), (None, "C", 240)],
)
def test_large_store_is_read_once_if_compressed_or_interleaved(
    compression, order, expected_count, tmp_path, monkeypatch
):
    monkeypatch.setattr(reader, "MAX_CACHED_NON_ZEROS", 0)
    monkeypatch.setattr(reader, "_MIN_SCAN_CELLS", 30)
    monkeypatch.setattr(spill, "_BLOCK_CELLS", 50)
    CLEAN.write_h5ad(tmp_path / "a.h5ad", compression=compression)
    counts = find_counts(ad.read_h5ad(tmp_path / "a.h5ad", backed="r"), None)
    row_counts, read = [], counts.source.read
    monkeypatch.setattr(counts.source, "read", lambda c: row_counts.append(len(c)) or read(c))
    for cells in list(np.arange(120).reshape(4, 30, order=order))[::-1] * 2:
        np.testing.assert_array_equal(read_dense_rows(counts, cells), EXPECTED[cells])
    assert sum(row_counts) == expected_count


def test_small_samples_of_a_large_file_create_no_spill_file(tmp_path, monkeypatch):
    matrix = sp.csr_matrix(np.random.default_rng(0).poisson(2, (20_000, 200)), dtype="float32")
    ad.AnnData(matrix).write_h5ad(tmp_path / "a.h5ad")
    counts = find_counts(ad.read_h5ad(tmp_path / "a.h5ad", backed="r"), None)
    monkeypatch.setattr(spill.Spill, "__init__", None)
    for first in range(5):
        cells = np.arange(first, 20_000, 2_000)
        np.testing.assert_array_equal(read_dense_rows(counts, cells), matrix[cells].toarray())


@settings(max_examples=40)
@given(st.lists(st.integers(0, 119), min_size=1), st.sampled_from([sp.csr_matrix, np.array]))
def test_rows_are_returned_in_the_requested_order(cells, convert):
    counts = find_counts(create_adata(convert(EXPECTED)), None)
    np.testing.assert_array_equal(read_dense_rows(counts, cells), EXPECTED[cells])


@pytest.mark.parametrize(
    ("adata", "name", "expression"),
    [
        (create_adata(log_normalize(CLEAN.X), counts=CLEAN.X), "counts", "layers['counts']"),
        (
            create_adata(scale_genes(CLEAN.X), log=log_normalize(CLEAN.X), umi=CLEAN.X),
            "umi",
            "layers['umi']",
        ),
        (create_adata(log_normalize(CLEAN.X), raw=CLEAN.X), "raw", "raw.X"),
        (create_adata(CLEAN.X, counts=log_normalize(CLEAN.X)), "X", "holds log-normalized"),
        (
            create_adata(scale_genes(CLEAN.X), raw=log_normalize(CLEAN.X), umi=EXPECTED),
            "umi",
            "layers['umi']",
        ),
        (create_adata(log_normalize(CLEAN.X), raw=CLEAN.X, umi=EXPECTED), "umi", "layers['umi']"),
        (create_adata(CLEAN.X, spliced=CLEAN.X * 2, unspliced=CLEAN.X * 3), "X", "from X"),
        (create_adata(None, umi=CLEAN.X), "umi", "layers['umi']"),
    ],
)
def test_counts_are_found_by_value_and_named(adata, name, expression):
    counts = find_counts(adata, None)
    assert counts.name == name
    assert expression in counts.notes[0]
    np.testing.assert_array_equal(read_all(adata), EXPECTED)
    np.testing.assert_array_equal(read_all(adata, name), EXPECTED)


def test_raw_is_preferred_to_a_gene_subset():
    adata = create_adata(log_normalize(CLEAN.X), raw=CLEAN.X, counts=CLEAN.X)[:, :20].copy()
    assert "all 60 genes" in find_counts(adata, None).notes[0]
    np.testing.assert_array_equal(read_all(adata), EXPECTED)


def test_two_different_count_matrices_require_layer():
    adata = create_adata(log_normalize(CLEAN.X), spliced=CLEAN.X, unspliced=CLEAN.X * 2)
    with pytest.raises(ml.MetacellError, match="layer='spliced' or layer='unspliced'"):
        find_counts(adata, None)


@pytest.mark.parametrize(
    "corrected", [EXPECTED * 0.93, np.maximum(EXPECTED - 0.07 * EXPECTED.T[0, :60], 0)]
)
def test_fractional_counts_require_layer(corrected):
    adata = create_adata(log_normalize(CLEAN.X), soupx=corrected)
    with pytest.raises(ml.MetacellError, match="pass layer='soupx'"):
        find_counts(adata, None)
    np.testing.assert_array_equal(read_all(adata, "soupx"), corrected.astype(np.float32))


@pytest.mark.parametrize(
    "matrix",
    [
        log_normalize(CLEAN.X),
        log_normalize(CLEAN.X, 2),
        np.log1p(EXPECTED),
        scale_genes(CLEAN.X),
        log_normalize(CLEAN.X).expm1(),
    ],
)
def test_normalized_values_are_rejected_even_with_layer(matrix):
    with pytest.raises(ml.MetacellError, match="does not name counts"):
        find_counts(create_adata(matrix), "X")


@pytest.mark.parametrize("name", ["pbmc68k_reduced_legacy_anndata", "pbmc_small_seuratdisk"])
@pytest.mark.filterwarnings("ignore")
def test_files_without_counts_are_rejected_with_each_matrix_kind(name):
    with pytest.raises(ml.MetacellError, match=r"X holds scaled.*raw\.X holds log-normalized"):
        find_counts(read_dataset(f"wild/{name}"), None)


def test_a_cellxgene_file_has_its_counts_in_raw():
    assert find_counts(read_dataset("wild/cellxgene_example_valid"), None).name == "raw"


@pytest.mark.parametrize("value", [np.nan, np.inf, -1, 0.5])
@pytest.mark.parametrize("convert", [sp.csr_matrix, np.array])
def test_invalid_value_outside_the_sample_names_its_cell_and_gene(convert, value):
    adata = create_small_adata(cells=1000)
    values = adata.X.toarray()
    values[501, 7] = value
    adata.X = convert(values)
    before = adata.copy()
    with pytest.raises(ml.MetacellError, match=r"cell 'AAC501-1' and gene 'G7'"):
        ml.detect(adata, "mc")
    adata.X = before.X = None
    assert_unchanged(adata, before)


def test_unknown_layer_error_suggests_similar_names():
    with pytest.raises(ml.MetacellError, match="Did you mean 'counts'"):
        find_counts(create_adata(CLEAN.X, counts=CLEAN.X), "Count")


def test_fingerprint_changes_with_the_contents():
    adata = create_small_adata(cells=1000)
    first = find_counts(adata, None).get_fingerprint()
    assert find_counts(adata.copy(), None).get_fingerprint() == first
    adata.X.data[5001] += 1
    assert find_counts(adata, None).get_fingerprint() != first


@pytest.mark.parametrize("convert", [sp.csr_matrix, sp.csc_matrix, np.array, np.asfortranarray])
def test_counts_are_sent_once_and_again_after_an_edit(convert, monkeypatch):
    adata = ml.simulate(cells=1200, genes=2000, depth=6000, seed=77)
    adata.X = convert(adata.X.toarray())
    calls, rows = [], Counts.read_rows
    monkeypatch.setattr(Counts, "read_rows", lambda *args: calls.append(1) or rows(*args))
    total = ml.aggregate(adata, "state").X.sum(dtype=float)
    calls.clear()
    assert ml.aggregate(adata, "state").X.sum(dtype=float) == total
    assert not calls
    (adata.X.data if sp.issparse(adata.X) else adata.X[601])[-5] += 3
    assert ml.aggregate(adata, "state").X.sum(dtype=float) == total + 3


def test_input_above_a_limit_is_rejected_with_a_hint(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(limits, "MAX_CELLS", 100)
        with pytest.raises(ml.MetacellError, match=r"the limit is 100\. Split"):
            ml.detect(create_small_adata(), "mc")
    with monkeypatch.context() as patch:
        patch.setattr(limits, "MAX_FEATURES", 50)
        with pytest.raises(ml.MetacellError, match="60 features"):
            ml.detect(create_small_adata(), "mc")
    assert limits.get_available_memory() > 1e8
    monkeypatch.setattr(limits, "get_available_memory", lambda: 1e8)
    with pytest.raises(ml.MetacellError, match=r"0\.1 GB is free"):
        ml.detect(create_small_adata(), "mc")


@pytest.mark.parametrize("kind", ["h5ad", "zarr"])
def test_store_is_read_again_after_any_value_changes(kind, tmp_path):
    cells = ml.simulate(cells=600, genes=60)
    path = tmp_path / f"cells.{kind}"
    getattr(cells, f"write_{kind}")(path)

    def open_store(mode):
        return h5py.File(path, mode) if kind == "h5ad" else nullcontext(zarr.open(path, mode=mode))

    def read_total_and_key():
        with open_store("r") as store:
            adata = ad.AnnData(sparse_dataset(store["X"]), cells.obs.copy(), cells.var)
            key = find_counts(adata, None).get_shape()["fingerprint"]
            return ml.partition(adata).table["library_size"].sum(), key

    depth, key = read_total_and_key()
    assert key is not None
    assert read_total_and_key() == (depth, key)
    with open_store("r+") as store:
        store["X/data"][int(cells.X.indptr[100])] += 7  # This cell is not in the row sample.
    assert read_total_and_key()[0] == depth + 7


def test_spill_file_is_reused_by_the_next_job(tmp_path, monkeypatch):
    CLEAN.write_h5ad(tmp_path / "a.h5ad")
    adata = ad.read_h5ad(tmp_path / "a.h5ad", backed="r")
    first, second = find_counts(adata, None), find_counts(adata, None)
    for group in range(4):
        first.read_rows(np.arange(group, 120, 10))
    monkeypatch.setattr(second.source, "read", None)
    np.testing.assert_array_equal(read_dense_rows(second, SCATTERED), EXPECTED[SCATTERED])


@pytest.mark.parametrize("backed", [None, "r"])
def test_batches_with_different_dtypes_are_concatenated(backed, tmp_path, monkeypatch):
    monkeypatch.setattr(row_reader, "BATCH_VALUES", 50)
    monkeypatch.setattr(matrices, "BATCH_VALUES", 50)
    monkeypatch.setattr(matrices, "_CHUNKS_PER_BATCH", 0)
    expected = EXPECTED.copy()
    expected[60, 3] = 100_000
    create_adata(sp.csr_matrix(expected)).write_h5ad(tmp_path / "a.h5ad")
    counts = find_counts(ad.read_h5ad(tmp_path / "a.h5ad", backed=backed), None)
    assert len(counts.source.split_batches(np.array(SCATTERED))) > 2
    np.testing.assert_array_equal(read_dense_rows(counts, SCATTERED), expected[SCATTERED])


def test_backed_view_is_read_through_the_private_anndata_attributes(tmp_path):
    CLEAN.write_h5ad(tmp_path / "a.h5ad")
    adata = ad.read_h5ad(tmp_path / "a.h5ad", backed="r")
    parent, (rows, columns) = get_view_source(adata[10:20, [3, 1]])
    assert parent is adata
    assert np.arange(120)[rows].tolist() == list(range(10, 20))
    assert np.arange(60)[columns].tolist() == [3, 1]


@pytest.mark.parametrize("convert", [sp.csr_matrix, sp.csc_matrix, np.array])
def test_layer_that_one_study_lacks_is_replaced_by_the_complete_matrix(convert):
    large, small = create_small_adata(cells=2000), create_small_adata(cells=5, seed=1)
    large.X, small.X = convert(large.X.toarray()), convert(small.X.toarray())
    large.layers["counts"] = large.X.copy()
    adata = ad.concat([large[:1001], small, large[1001:]], join="outer", index_unique="-")
    assert find_counts(adata, None).name == "X"
    adata.X = log_normalize(sp.csr_matrix(adata.X))
    with pytest.raises(ml.MetacellError, match=r"empty for cells such as 'AAC0-1-1'.*outer join"):
        find_counts(adata, None)


def test_uncorrected_raw_never_replaces_corrected_counts():
    corrected = np.random.default_rng(0).binomial(EXPECTED.astype(int), 0.9)
    adata = create_adata(log_normalize(CLEAN.X), raw=CLEAN.X, counts=corrected)
    np.testing.assert_array_equal(read_all(adata[:, :58].copy()), corrected[:, :58])
    with pytest.raises(ml.MetacellError, match="layer='counts' or layer='raw'"):
        find_counts(adata[:, :20].copy(), None)
    with pytest.raises(ml.MetacellError, match="X holds corrected counts"):
        find_counts(create_adata(EXPECTED * 0.93, raw=CLEAN.X), None)


def test_sums_of_fractional_counts_are_accepted_until_they_are_normalized():
    metacells = ml.aggregate(create_adata(EXPECTED * 0.93), "mc", layer="X")
    assert find_counts(metacells[:, :55], None).name == "X"
    metacells.X = log_normalize(metacells.X)
    with pytest.raises(ml.MetacellError, match="normalize=False"):
        find_counts(metacells[:, :55], None, as_is=False)


def test_lazy_store_gives_the_same_result(tmp_path):
    adata = create_adata(log_normalize(CLEAN.X), raw=CLEAN.X)
    expected = ml.detect(adata, "mc").table
    adata.write_zarr(tmp_path / "a.zarr")
    lazy = ad.experimental.read_lazy(tmp_path / "a.zarr")
    assert ml.load(lazy, "detect", "mc").table.equals(expected)
    assert ml.detect(lazy, "mc").table.equals(expected)
    assert (ml.aggregate(lazy, "mc").X != ml.aggregate(adata, "mc").X).nnz == 0
