"""The partition job, which assigns cells to metacells."""

from collections.abc import Sequence
from typing import Literal

import pandas as pd
from anndata import AnnData

from ..errors import MetacellError
from ..io.design import resolve_design
from ..io.embeddings import read_cell_map
from ..io.feature_types import Modality
from ..io.labels import read_factor
from ..io.modalities import find_aligned_counts
from ..io.objects import MultimodalData, get_obs
from ..io.origin import get_metacell_sizes
from ..io.similarity import read_similarity
from ..location import Location
from ..plan import Options, Output, Plan, Writes, register_job
from ..results import Result
from ..runtime.run import run_job
from ..schema import create_categorical
from .inherited import Annotation, read_composition
from .partition_input import (
    MethodFunction,
    call_method,
    get_method_name,
    read_partition_input,
    require_cell_types,
)


class PartitionResult(Result):
    """The metacells that `partition` built."""

    @property
    def table(self) -> pd.DataFrame:
        """One row per metacell: `group`, `size`, `library_size`, `shallow`, `label`, `purity`."""
        return self.get_table()

    @property
    def groups(self) -> pd.DataFrame:
        """One row per group: cell and metacell counts, `gamma_reached` and `target_depth`."""
        return self.get_table("groups")

    @property
    def unassigned(self) -> pd.DataFrame | None:
        """The number of unassigned cells by reason. None for a result of version 0.2.0."""
        return self.find_table("unassigned")

    @property
    def modalities(self) -> pd.DataFrame | None:
        """The `weight` of each modality in a joint partition, and otherwise None."""
        return self.find_table("modalities")

    @property
    def gamma(self) -> float:
        """The requested gamma."""
        return self.output["gamma"]

    @property
    def gamma_reached(self) -> float:
        """The mean number of cells in a metacell."""
        return self.output["gamma_reached"]


def partition(
    adata: MultimodalData,
    method: str | MethodFunction = "balanced",
    gamma: float = 20,
    *,
    groupby: str | Sequence[str] | None = None,
    key_added: str = "metacell",
    overwrite: bool = False,
    use_rep: str | None = None,
    exclude_genes: Sequence[str] | None = None,
    variant: Literal["standard", "primary"] = "standard",
    similarity: object = None,
    one_population: bool = False,
    layer: str | None = None,
    modality: Modality | Sequence[Modality] = "rna",
    seed: int = 0,
    client: object = None,
) -> PartitionResult:
    """Pool similar cells into metacells.

    Writes each cell's metacell to ``obs[key_added]``, and the parameters and tables to
    ``uns["metacell_lab"]``. A cell with no counts gets a missing value.

    Parameters
    ----------
    adata
        Cells or metacells, with raw counts in ``X``, a layer or ``raw``. For several modalities,
        a MuData, a dict of AnnData objects, or one matrix with ``var["feature_types"]``.
    method
        ``"balanced"``, ``"supercell"``, ``"seacells"``, ``"lsmetacell"``, ``"metacell"``,
        ``"metacell2"``, ``"metaq"``, ``"random"``, or a function ``(adata, gamma) -> labels``,
        which is called on a copy of each group.
    gamma
        The mean number of rows of `adata` in a metacell.
    groupby
        ``obs`` columns, such as donor and cell type, whose groups no metacell crosses.
    key_added
        The ``obs`` column for the labels.
    overwrite
        Replace output columns that Metacell Lab did not write, or that were edited since.
    use_rep
        An ``obsm`` key, such as Harmony's or scVI's, to use instead of the principal components.
    exclude_genes
        Genes to exclude from the embedding. They still count in library sizes.
    variant
        LSMetacell completes a metacell at the target depth, or with ``"primary"`` at `gamma` cells.
    similarity
        For LSMetacell, a custom similarity between cells: an ``obsp`` key or a square matrix.
    one_population
        Declares that all cells have one type, which lets LSMetacell run without `groupby`.
    layer
        The location of the raw counts: a layer, ``"X"`` or ``"raw"``. By default it is inferred.
    modality
        Whether the features are genes, chromatin peaks or antibodies. With a list, metacells are
        homogeneous in each modality, and the labels are written to ``mdata.obs``.
    seed
        The same seed gives the same metacells, on any host and any number of workers.
    client
        A Dask client whose workers run the tasks. The result does not depend on it.

    Returns
    -------
    PartitionResult
        ``.table`` has a row for each metacell, and ``.groups`` one for each group.
    """
    return run_job("partition", locals())


def _validate_lsmetacell_options(options: Options) -> None:
    if options["method"] != "lsmetacell":
        if options["variant"] != "standard" or options["similarity"] is not None:
            raise MetacellError(
                "variant and similarity are options of LSMetacell. Omit them, or set "
                'method="lsmetacell".'
            )
    elif isinstance(options["modality"], list):
        raise MetacellError(
            f'method="lsmetacell" reads one modality, but modality={options["modality"]!r}. '
            'Select one, or use method="balanced".'
        )
    elif options["similarity"] is not None and (options["use_rep"] or options["exclude_genes"]):
        raise MetacellError("use_rep and exclude_genes have no effect with similarity. Omit them.")
    elif not options["one_population"]:
        alternative = ", or one_population=True if all cells are of one type"
        require_cell_types(options["groupby"], alternative)


def _read_cell_types(adata: AnnData, key: str) -> Annotation | None:
    column = resolve_design(adata, {}, []).cell_type
    if column is None or column == key:
        return None
    annotation: Annotation = {
        "column": column,
        "labels": read_factor(adata, column, "cell type"),
        "role": "cell_type",
        "purities": None,
        "fractions": None,
    }
    is_aggregated = get_metacell_sizes(get_obs(adata)) is not None
    return read_composition(adata, annotation) if is_aggregated else annotation


def _plan(adata: AnnData, options: Options) -> Plan:
    _validate_lsmetacell_options(options)
    key, method, similarity = options["key_added"], options["method"], options["similarity"]
    modality = options["modality"]
    modalities = modality if isinstance(modality, list) else [modality]
    notes: list[str] = []
    matrices = find_aligned_counts(adata, options["layer"], modalities, notes)
    counts = matrices.pop(modalities[0])
    resolved: Options = read_partition_input(adata, counts, options, notes) | {
        "modality": modalities[0],
        "modalities": modalities,
        "similarity": None if similarity is None else read_similarity(adata, similarity),
        "cellTypes": _read_cell_types(adata, key),
        "cellMap": read_cell_map(adata),
        "rowSizes": get_metacell_sizes(get_obs(adata)),
        "provided": None,
    }
    if callable(method):
        metacells = call_method(adata, method, options["gamma"], resolved["groups"])
        resolved["provided"] = {"name": get_method_name(method), "metacells": metacells}

    def create_writes(output: Output) -> Writes:
        return Writes(
            obs={key: create_categorical(output["membership"], output["table"]["metacell"])}
        )

    return Plan(resolved, counts, notes, create_writes, matrices=matrices)


register_job(partition, _plan, PartitionResult, locations=lambda key: [Location("obs", key)])
