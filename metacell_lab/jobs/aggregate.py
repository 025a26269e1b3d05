"""Sums cells into an AnnData of metacells."""

from collections.abc import Sequence
from typing import Literal

from anndata import AnnData

from ..io.assemble import build_anndata, print_summary
from ..io.counts import find_counts
from ..io.design import DesignOption, resolve_design
from ..io.feature_types import Modality
from ..io.labels import LabelSource
from ..io.objects import MultimodalData
from ..plan import Options, Output, Plan, register_job
from ..recording import unwrap
from ..runtime.run import run_job
from .aggregate_plan import create_plan
from .geometry import Geometry
from .inherited import read_inherited_columns
from .metacell_object import add_annotations
from .partition_input import read_partition_input


def aggregate(
    adata: MultimodalData,
    key: LabelSource = "metacell",
    *,
    dubious: Literal["keep", "drop"] = "keep",
    groupby: str | Sequence[str] | Literal[False] | None = None,
    donor: DesignOption = None,
    condition: DesignOption = None,
    batch: DesignOption = None,
    cell_type: DesignOption = None,
    layer: str | None = None,
    modality: Modality | Sequence[Modality] | None = None,
    seed: int = 0,
    client: object = None,
) -> AnnData:
    """Sum the counts of each metacell into a new AnnData, or a MuData for several modalities.

    It prints a summary that accounts for every cell, and writes nothing to `adata`.

    Parameters
    ----------
    adata
        Cells or metacells with raw counts in ``X``, a layer or ``raw``. For several modalities, a
        MuData or a dict of AnnData objects.
    key
        The ``obs`` column of metacell labels, a file of labels, or the labels themselves. A Series
        is joined by barcode.
    dubious
        Whether to keep or drop the metacells that `detect` found dubious. Dropping reports the
        loss by donor, condition and cell type.
    groupby
        ``obs`` columns within which the labels were assigned, as after one run per sample. False
        merges equal labels without checking whether they come from separate runs.
    donor, condition, batch, cell_type
        The ``obs`` columns of the study design, which the metacells inherit. By default they are
        proposed from ``obs``; False disables one.
    layer
        The matrix of raw counts: a layer, ``"X"`` or ``"raw"``. By default it is found by value.
    modality
        The modality or modalities to sum. The default is every modality of a MuData, and the
        genes of a matrix with mixed feature types.
    seed
        Unused: sums are deterministic.
    client
        A Dask client whose workers compute the sums. The result is the same.

    Returns
    -------
    AnnData or MuData
        Sparse sums in ``X``, and the ``var`` of the counts. ``obs`` has ``size``,
        ``library_size``, the verdict and its statistics after `detect`, the majority label and
        ``_purity`` of each annotation, and the mean of each numeric column. ``obsm`` has the mean
        of each embedding and the ``_fractions`` of each annotation.
    """
    return print_summary(run_job("aggregate", locals()))


def neighbourhoods(
    adata: MultimodalData,
    groupby: str | Sequence[str] | None = None,
    *,
    k: int = 25,
    max_shared: int = 15,
    max_metacells: int = 1000,
    min_cells: int = 100,
    use_rep: str | None = None,
    exclude_genes: Sequence[str] | None = None,
    layer: str | None = None,
    modality: Modality = "rna",
    seed: int = 0,
) -> AnnData:
    """Sum overlapping neighbourhoods of cells into a new AnnData, as hdWGCNA does.

    They share cells, so they are not independent samples. It writes nothing to `adata`.

    Parameters
    ----------
    adata
        Cells, with raw counts in ``X``, a layer or ``raw``.
    groupby
        ``obs`` columns, such as donor and cell type, whose groups no neighbourhood crosses.
    k
        A neighbourhood is a cell and its ``k - 1`` nearest neighbors.
    max_shared
        The maximum number of cells that two neighbourhoods may share.
    max_metacells
        The maximum number of neighbourhoods per group.
    min_cells
        Groups with fewer cells are skipped, and counted in a note.
    use_rep
        An ``obsm`` key, such as Harmony's or scVI's, to use instead of principal components.
    exclude_genes
        Genes that are excluded from the neighbor search. They are still summed.
    layer
        The matrix of raw counts: a layer, ``"X"`` or ``"raw"``. By default it is found by value.
    modality
        Whether the columns are genes or chromatin peaks.
    seed
        The same seed gives the same neighbourhoods, on any host and any number of workers.

    Returns
    -------
    AnnData
        As from `aggregate`. Each row of ``obsm["members"]`` has the indices in `adata` of one
        neighbourhood's cells, with the central cell first.
    """
    return print_summary(run_job("neighbourhoods", locals()))


def _plan_neighbourhoods(adata: AnnData, options: Options) -> Plan:
    counts = find_counts(adata, options["layer"], options["modality"])
    notes = list(counts.notes)
    cells, design = unwrap(adata), resolve_design(adata, options, notes)
    inherited = read_inherited_columns(adata, design, options["groupby"])
    geometry = Geometry(cells, cells.obs_names)

    def build(recorded_options: Options, output: Output) -> AnnData:
        names, var = output["metacells"], counts.var.copy()
        metacells = build_anndata("neighbourhoods", recorded_options, output, names, var)
        members = output["members"].reshape(len(names), -1)
        geometry.write(metacells, output["geometries"][0])
        add_annotations(metacells, cells, design, inherited, output)
        metacells.obsm["members"] = members.copy()
        return metacells

    resolved = {
        **read_partition_input(adata, counts, options, notes),
        **inherited,
        "geometries": [geometry.encode()],
    }
    return Plan(resolved, counts, notes, extra_output={"build": build}, design=design)


def _build_object(job: str, options: Options, output: Output) -> object:
    return output["build"](options, output)


register_job(aggregate, create_plan, _build_object)
register_job(neighbourhoods, _plan_neighbourhoods, _build_object)
