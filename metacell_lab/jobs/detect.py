"""Flagging dubious metacells."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Literal, cast

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy.typing import NDArray

from ..errors import MetacellError
from ..io.counts import Counts
from ..io.embeddings import read_cell_map
from ..io.feature_types import Modality
from ..io.genes import get_gene_names, resolve_gene_indices
from ..io.labels import Factor, LabelSource, get_key_name, read_annotations
from ..io.metacell_labels import read_metacells
from ..io.modalities import find_aligned_counts
from ..io.multimodal import is_mudata
from ..io.objects import MultimodalData, list_modalities, resolve_anndata
from ..io.verdicts import VERDICTS
from ..location import Location
from ..plan import Grouping, Options, Output, Plan, Writes, register_job
from ..results import Result
from ..runtime.run import run_job
from ..schema import create_categorical
from ..store.catalog import Catalog

Rule = Literal["calibrated", "mcrigor", "paper"]
NullModel = Literal["auto", "multinomial", "distribution_free"]


class Detection(Result):
    """The verdicts on one partition."""

    @cached_property
    def table(self) -> pd.DataFrame:
        """One row for each metacell, indexed by its label."""
        return self.get_table()

    @property
    def modalities(self) -> dict[str, pd.DataFrame]:
        """For a multimodal test, each modality's own table. Otherwise empty."""
        return {
            test["modality"]: Detection(self.job, self.options, test).table
            for test in self.output.get("modalities") or []
        }

    @property
    def features(self) -> list[str]:
        """The genes or peaks that the metacells were tested on."""
        return self.output["features"]

    @property
    def dub_rate(self) -> float:
        """The fraction of assigned cells that are in dubious metacells."""
        return self.output["dub_rate"]

    @property
    def untested_rate(self) -> float:
        """The fraction of assigned cells that are in untested metacells."""
        sizes = self.table["size"]
        return float(sizes[self.table["verdict"] == "untested"].sum() / sizes.sum())

    @property
    def null_model(self) -> str:
        """The null that was used: "multinomial", "distribution_free" or "permutation"."""
        # Version 0.2 had one null per rule, and did not store it.
        released = "multinomial" if self.output["rule"] == "calibrated" else "permutation"
        return self.output.get("null_model") or released

    @property
    def zero_rate(self) -> float:
        """The fraction of zeros in the aggregated counts."""
        return self.output["zero_rate"]

    @property
    def score(self) -> float:
        """1 - weight * (DubRate + UntestedRate) - (1 - weight) * ZeroRate."""
        return self.output["score"]

    @property
    def sides(self) -> NDArray[np.int8] | None:
        """The sign of each cell's score on its metacell's first principal component, or 0."""
        return self.output["axes"]["side"] if self.output["axes"] else None


def create_feature_input(counts: Counts, options: Options, notes: list[str]) -> Options:
    """Create the part of the engine's input that selects and names the tested features."""
    requested = options["features"]
    columns = (
        None
        if requested is None
        else resolve_gene_indices(counts.var, requested, "features", notes)
    )
    return {"features": None, "featureColumns": columns, "geneNames": get_gene_names(counts.var)}


def read_cell_annotations(adata: AnnData, key: LabelSource) -> dict[str, Factor]:
    """Read the categorical `obs` columns, except `key` and the verdicts."""
    verdict_columns = [str(name) for name in adata.obs if str(name).endswith("_verdict")]
    return read_annotations(adata, [*verdict_columns, get_key_name(adata, key)])


def create_verdict_writes(detection: Output, key_added: str) -> Writes:
    """Create the write of each cell's verdict to `obs[f"{key_added}_verdict"]`."""
    # The appended entry is selected by membership -1.
    codes = np.array([*map(VERDICTS.index, detection["table"]["verdict"]), -1])
    column, membership = f"{key_added}_verdict", detection["membership"]
    return Writes(
        obs={column: create_categorical(codes[membership], list(VERDICTS))},
        groupings={column: Grouping(detection["key"], membership)},
    )


def create_partition_writes(detection: Output) -> Writes:
    """Create the writes of a job that builds a partition and tests it."""
    key = detection["key"]
    labels = create_categorical(detection["membership"], detection["table"]["metacell"])
    writes = create_verdict_writes(detection, key)
    return replace(writes, obs={key: labels} | writes.obs)


def get_partition_locations(key: str) -> list[Location]:
    """Return the locations that `create_partition_writes` writes for `key`."""
    return [Location("obs", key), Location("obs", f"{key}_verdict")]


def get_labels_key(adata: AnnData, options: Options) -> str:
    return get_key_name(adata, options["key"])


def _find_partition_modality(data: object, options: Options) -> str | list[str]:
    """Return the modalities of the joint partition that wrote the labels, or else "rna"."""
    key, owners = options.get("key", "metacell"), list((list_modalities(data) or {}).values())
    if not isinstance(key, str) or options.get("features") is not None:
        return "rna"
    if is_mudata(data) or not owners:
        owners.insert(0, cast("AnnData", data))
    for owner in owners:
        catalog = Catalog(owner if is_mudata(owner) else resolve_anndata(owner, None, []))
        if key in catalog.adata.obs:
            writer = catalog.find_entry(catalog.get_producer_id(Location("obs", key)))
            modality = writer.provenance["options"].get("modality") if writer else None
            return modality if isinstance(modality, list) and len(modality) > 1 else "rna"
    return "rna"


def _plan(adata: AnnData, options: Options) -> Plan:
    notes: list[str] = []
    requested = options["modality"]
    modalities = [requested] if isinstance(requested, str) else requested
    if len(modalities) > 1 and options["features"] is not None:
        raise MetacellError(f"features requires a single modality; got modality={modalities}.")
    matrices = find_aligned_counts(adata, options["layer"], modalities, notes)
    counts = matrices.pop(modalities[0])
    return Plan(
        input={
            "key": get_labels_key(adata, options),
            "metacells": read_metacells(adata, options["key"], options["groupby"], notes),
            "cellMap": read_cell_map(adata),
            "modality": modalities[0],
            "otherModalities": [
                {"modality": name, "geneNames": get_gene_names(other.var)}
                for name, other in matrices.items()
            ],
            **create_feature_input(counts, options, notes),
        },
        counts=counts,
        matrices=matrices,
        notes=notes,
        writes=lambda output: create_verdict_writes(output, options["key_added"]),
    )


def detect(
    adata: MultimodalData,
    key: LabelSource = "metacell",
    *,
    rule: Rule = "calibrated",
    cutoff: float | None = None,
    min_effect: float | None = None,
    null_model: NullModel = "auto",
    weight: float = 0.5,
    draws: int | None = None,
    features: Sequence[str] | None = None,
    n_features: int = 2000,
    correlation: Literal["pearson", "spearman"] = "pearson",
    groupby: str | Sequence[str] | None = None,
    key_added: str | None = None,
    overwrite: bool = False,
    layer: str | None = None,
    modality: Modality | Sequence[Modality] | None = None,
    seed: int = 0,
    client: object = None,
) -> Detection:
    """Flag dubious metacells: those whose cells differ by more than sampling explains.

    Writes `obs[f"{key}_verdict"]` (trustworthy, dubious or untested), and the parameters and table
    to `uns["metacell_lab"]`. Nothing is dropped.

    Parameters
    ----------
    adata
        Cells, with raw counts in `X`, a layer or `raw`.
    key
        The `obs` column of metacell labels, from any tool, or the labels themselves.
    rule
        "calibrated" tests each metacell against its own null. "mcrigor" reproduces
        the R package, and "paper" equation 5 of its paper.
    cutoff
        The significance level: by default 0.01, or 0.05 under `rule="paper"`.
    min_effect
        A metacell is dubious only if its effect size exceeds `1 + min_effect`: by default 0.014,
        or 0 under the published rules. For counts other than RNA UMIs, the effect size is first
        standardized for size and depth. 0 tests significance alone, as version 0.2 did: metacells
        are then not untested for lack of power, and untested ones do not lower the Score.
    null_model
        The null of the calibrated rule. "auto" uses "multinomial", the exact test, if the counts
        behave as molecule counts, and otherwise "distribution_free".
    weight
        Score = 1 - weight * (DubRate + UntestedRate) - (1 - weight) * ZeroRate.
    draws
        The number of null draws per metacell, by default 50. For the calibrated rule, which stops
        early, it is a maximum, by default 300 to 3,000 depending on size and depth.
    features
        The genes or peaks to test on, instead of the most variable ones.
    n_features
        The number of most variable genes, or of most accessible peaks, to test on.
    correlation
        "spearman" ranks each feature within the metacell first.
    groupby
        `obs` columns within whose groups the labels are unique, as after one run per sample.
    key_added
        The key of the result, and the prefix of the verdict column. By default, `key`.
    overwrite
        Replace output columns that Metacell Lab did not write, or that were edited since.
    layer
        The location of the raw counts: a layer, "X" or "raw". By default it is inferred.
    modality
        "rna", "atac" (TF-IDF) or "adt" (centered log ratio). With a list, each modality of a MuData
        is tested at `cutoff` over their number, and the `modality` column names the dubious ones.
        The default is the modalities of a joint partition, and otherwise "rna".
    seed
        The same seed gives the same numbers on any host and any number of workers.
    client
        A Dask client whose workers run the tasks. The result does not depend on it.
    """
    return run_job("detect", locals())


register_job(
    detect,
    _plan,
    Detection,
    default_key=get_labels_key,
    locations=lambda key: [Location("obs", f"{key}_verdict")],
    default_modality=_find_partition_modality,
)
