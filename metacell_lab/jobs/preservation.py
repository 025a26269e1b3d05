"""Whether a network's modules hold in data that did not define them."""

import os
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from anndata import AnnData, read_h5ad
from numpy.typing import NDArray

from ..errors import MetacellError
from ..io.counts import Counts, find_counts
from ..io.genes import get_gene_names, match_genes
from ..io.labels import read_factor
from ..io.objects import get_obs, resolve_anndata
from ..options import validate_options
from ..plan import Options, Plan, register_job
from ..results import Result
from ..runtime.run import run_job
from .cell_columns import MIN_DONOR_PURITY
from .module_sets import ExpressionSettings, encode_network, get_full_library_sizes, read_expression
from .network_input import create_network_plan
from .stored_network import StoredNetwork, list_networks, load_network


class PreservationResult(Result):
    """The evidence that each module is preserved."""

    @cached_property
    def table(self) -> pd.DataFrame:
        """By module: `size`, `z_summary`, `median_rank`, `evidence`, and the parts of each."""
        return self.get_table()


def preservation(
    metacells: AnnData,
    test: AnnData | str | os.PathLike[str] | None = None,
    *,
    permutations: int = 100,
    normalize: bool = True,
    network_type: Literal["signed", "unsigned", "hybrid"] | None = None,
    correlation: Literal["pearson", "spearman", "bicor"] | None = None,
    key_added: str = "preservation",
    layer: str | None = None,
    test_layer: str | None = None,
    modality: Literal["rna", "atac"] = "rna",
    seed: int = 0,
) -> PreservationResult:
    """Test whether the modules hold in a second data set, or in held-out donors or cells.

    Zsummary below 2 is no evidence of preservation, and above 10 is strong evidence. It grows with
    the size of a module; `median_rank` does not.

    Parameters
    ----------
    metacells
        An AnnData with modules in `var["module"]`, as `ml.network` leaves it.
    test
        A second AnnData, or its h5ad file. Genes are matched by name. By default, the network is
        refitted on half of the donors, or of the rows if there are no donors, and its modules are
        tested on the other half.
    permutations
        The number of random gene sets that give each statistic's null mean and SD.
    normalize
        Log-normalize the counts of both, unless the network ran with `normalize=False`.
    network_type, correlation, layer
        As in `ml.network`, and by default as they were there.
    key_added
        The key of the result in `uns["metacell_lab"]`.
    test_layer
        Where the second data set's values are. By default, counts are found by value; without
        `normalize` it is the layer of the same name as the first's, or else X.
    modality
        Whether the columns are genes or chromatin peaks. A network of peaks selects "atac".
    seed
        The seed of the permutations and of the split.

    Returns
    -------
    `.table`, by module: `z_summary`, `evidence`, `median_rank` and the statistics behind them.

    Writes
    ------
    `uns["metacell_lab"]` of `metacells`.
    """
    return run_job("preservation", locals())


def _read_test_object(test: object, modality: str, notes: list[str]) -> AnnData:
    if isinstance(test, str | os.PathLike):
        path = Path(test).expanduser()
        try:
            test = read_h5ad(path)
        except OSError as error:
            raise MetacellError(f"test: cannot read {str(path)!r} as h5ad. {error}") from None
    if not hasattr(test, "obs"):
        raise MetacellError(f"test must be an AnnData or an h5ad file, not {type(test).__name__}.")
    return resolve_anndata(test, modality, notes)


def _find_test_counts(
    test: AnnData, counts: Counts, settings: ExpressionSettings, layer: str | None
) -> Counts:
    as_is = not settings["normalize"]
    same_layer = counts.name if as_is and counts.name in test.layers else None
    try:
        return find_counts(test, layer or same_layer, settings["modality"], as_is=as_is)
    except MetacellError as error:
        raise MetacellError(f"test: {error}".replace("layer=", "test_layer=")) from None


def _match_test_genes(
    network: StoredNetwork, counts: Counts, second: Counts, notes: list[str]
) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Return each network gene's column in both matrices, or -1 unless both have it."""
    names = list(network.modules.index)
    columns, matches = match_genes(counts.var, names), match_genes(second.var, names)
    # If two names match one column, only the first is used.
    is_shared = (columns >= 0) & (matches >= 0) & ~pd.Index(matches).duplicated()
    if names and not is_shared.any():
        raise MetacellError(
            f"test has none of the network's genes, such as {names[0]!r}. Its genes have names "
            f"such as {get_gene_names(second.var)[0]!r}. Use the same kind of name in both."
        )
    if absent_count := np.count_nonzero(~is_shared):
        notes.append(f"{absent_count:,} of the network's {len(names):,} genes are not in test.")
    return np.where(is_shared, columns, -1), np.where(is_shared, matches, -1)


def _select_test_rows(test: AnnData, groupby: object, level: str | None) -> NDArray[np.int32]:
    if level is None:
        return np.arange(test.n_obs, dtype=np.int32)
    groups = read_factor(test, groupby, "test: groupby")
    code = groups["levels"].index(level) if level in groups["levels"] else -2
    return np.flatnonzero(groups["codes"] == code).astype(np.int32)


def _plan_second_data_set(
    adata: AnnData, options: Options, counts: Counts, settings: ExpressionSettings
) -> Plan:
    notes = list(counts.notes)
    test = _read_test_object(options["test"], settings["modality"], notes)
    second = _find_test_counts(test, counts, settings, options["test_layer"])
    groupby = result.options.get("groupby") if (result := load_network(adata)) else None
    test_columns = np.full(len(counts.var), -1, np.int32)
    networks = []
    for network in list_networks(adata):
        columns, matches = _match_test_genes(network, counts, second, notes)
        test_columns[columns[columns >= 0]] = matches[columns >= 0]
        test_rows = _select_test_rows(test, groupby, network.level)
        networks.append({**encode_network(network, columns), "testRows": test_rows})
    described = {"columns": test_columns, "fullLibrarySizes": get_full_library_sizes(test)}
    resolved = {**settings, "networks": networks, "second": described, "holdout": None}
    return Plan(resolved, counts, notes, matrices={"test": second})


def _get_refit_options(adata: AnnData, counts: Counts, settings: ExpressionSettings) -> Options:
    """Return the options of the call that made the network, for one set of rows."""
    stored: Options = {}
    if result := load_network(adata):
        # An option that was passed as labels is recorded as its type, such as "<Series>".
        stored = {k: v for k, v in result.options.items() if not str(v).startswith("<")}
        stored |= {"method": result.method, "power": stored.get("power") or result.power}
    overrides = {"groupby": None, "keep_tom": False, "layer": counts.name}
    if not settings["normalize"]:
        stored |= {"normalize": False, "method": "wgcna", "fdr": None}
    return validate_options("network", stored | overrides | {"modality": settings["modality"]})


def _plan_holdout(adata: AnnData, counts: Counts, settings: ExpressionSettings) -> Plan:
    networks = [
        encode_network(network, match_genes(counts.var, list(network.modules.index)))
        for network in list_networks(adata)
    ]
    options = _get_refit_options(adata, counts, settings)
    refit = create_network_plan(adata, options)
    design, donors, notes = refit.design, refit.input["donor"], list(counts.notes)
    assert design
    is_mixed = design.count_mixed_rows(adata) > 0
    if is_mixed and get_obs(adata)[f"{design.donor}_purity"].mean() < MIN_DONOR_PURITY:
        donors = None
        notes.append("Metacells mix donors, so metacells were held out instead of donors.")
    elif donors and len(donors["levels"]) < 2:
        donors = None
    if "members" in adata.obsm and (donors is None or is_mixed):
        raise MetacellError(
            "Neighbourhoods share cells, so none can be held out. Build them with groupby= on the "
            "donor column, or pass a second data set as test=."
        )
    network = options | refit.input | {"condition": design.read_factor(adata, "condition")}
    holdout = {"network": network, "donors": donors}
    resolved = {**settings, "networks": networks, "second": None, "holdout": holdout}
    return Plan(resolved, counts, notes, design=design)


def _create_plan(metacells: AnnData, options: Options) -> Plan:
    counts, settings = read_expression(metacells, options)
    if options["test"] is None:
        return _plan_holdout(metacells, counts, settings)
    return _plan_second_data_set(metacells, options, counts, settings)


register_job(preservation, _create_plan, PreservationResult)
