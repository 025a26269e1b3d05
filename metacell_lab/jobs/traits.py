"""Tests of a network's modules against annotations of the rows, with donors as the replicates."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
import pandas as pd
from anndata import AnnData

from ..errors import MetacellError
from ..io.counts import Counts, find_counts
from ..io.design import DesignOption, resolve_design
from ..io.factors import to_factor
from ..io.genes import match_genes
from ..io.objects import get_obs
from ..io.origin import get_metacell_sizes
from ..plan import Options, Plan, register_job
from ..results import Result
from ..runtime.run import run_job
from .network_result import GREY
from .stored_network import StoredNetwork, list_networks, load_network
from .traits_input import VariableEncoder


class TraitsResult(Result):
    """The association of each module with each trait."""

    @cached_property
    def table(self) -> pd.DataFrame:
        """One row for each trait and module: `effect`, `ci_low`, `ci_high`, `q_value` and more."""
        return self.get_table()

    @cached_property
    def proportions(self) -> pd.DataFrame | None:
        """The same tests on the fraction of each cell type, or None without cell types."""
        return self.find_table("proportions")

    @property
    def effect(self) -> pd.DataFrame:
        """The effects in standard deviations of the module, as modules by traits."""
        return self._get_matrix("effect")

    @property
    def correlation(self) -> pd.DataFrame:
        """The correlations, as modules by traits."""
        return self._get_matrix("correlation")

    @property
    def p_value(self) -> pd.DataFrame:
        """The p-values, as modules by traits."""
        return self._get_matrix("p_value")

    def _get_matrix(self, column: str) -> pd.DataFrame:
        if column not in self.table:
            raise MetacellError(f"This result of version 0.2.0 has no {column}. Run ml.traits.")
        modules, names = self.output["modules"], self.output["traits"]
        values = self.table[column].to_numpy().reshape(len(names), len(modules))
        return pd.DataFrame(values.T, modules, names)


def traits(
    metacells: AnnData,
    traits: str | Iterable[str],
    *,
    covariates: str | Iterable[str] | None = None,
    reference: str | None = None,
    donor: DesignOption = None,
    batch: DesignOption = None,
    cell_type: DesignOption = None,
    key_added: str = "traits",
    seed: int = 0,
) -> TraitsResult:
    """Test each module against columns of `obs`, with donors as the replicates.

    A trait that differs between donors is tested on donor means. A trait that varies within
    donors gets a paired test. Effects are adjusted for cell type, and changes in cell-type
    proportions are tested separately.

    Parameters
    ----------
    metacells
        An AnnData of metacells or cells on which `ml.network` has run.
    traits
        One or more `obs` columns: numeric, categorical, or ordinal (an ordered category of three
        or more levels). Rows with a missing value are excluded from that trait's test.
    covariates
        `obs` columns to adjust for, such as age or sex.
    reference
        The level that the other levels of a categorical trait are compared with. By default it is
        a level that names a control, or else the first category.
    donor, batch, cell_type
        The `obs` columns of the replicates, of a batch to adjust for, and of the cell types. By
        default each is proposed from `obs`; False disables it.
    key_added
        The key of the result in `uns["metacell_lab"]`.
    seed
        Unused, because the tests are deterministic.

    Returns
    -------
    TraitsResult
        `.table` has one row for each trait and module, and `.proportions` one for each trait and
        cell type. `.effect`, `.correlation` and `.p_value` are matrices of modules by traits.

    Writes
    ------
    `uns["metacell_lab"]`.
    """
    return run_job("traits", locals())


def _read_networks(adata: AnnData) -> list[tuple[StoredNetwork, pd.DataFrame | None]]:
    """Pair each network with its eigengenes, or with None if its modules were edited."""
    table = adata.obsm.get("eigengenes")
    if not isinstance(table, pd.DataFrame):
        return [(network, None) for network in list_networks(adata)]
    table = table.rename(columns=str).drop(columns=GREY, errors="ignore")
    if load_network(adata) is None:
        # Eigengenes of another tool are used as they are.
        no_modules = pd.Series([], dtype="str")
        return [(StoredNetwork(None, "", np.ones(adata.n_obs, bool), no_modules, None), table)]
    pairs: list[tuple[StoredNetwork, pd.DataFrame | None]] = []
    for network in list_networks(adata):
        names = to_factor(network.modules, GREY.__eq__)["levels"]
        columns = [network.prefix + name for name in names]
        is_current = not network.is_edited and set(columns) <= set(table.columns)
        pairs.append((network, table[columns].set_axis(names, axis=1) if is_current else None))
    return pairs


def _encode_network(
    network: StoredNetwork, eigengenes: pd.DataFrame | None, counts: Counts | None
) -> dict[str, object]:
    modules = to_factor(network.modules[network.modules != GREY])
    genes = None
    if counts:
        columns = match_genes(counts.var, list(network.members.index))
        is_found = (columns >= 0) & ~pd.Index(columns).duplicated()
        genes = {
            "columns": columns[is_found],
            "modules": modules | {"codes": modules["codes"][is_found]},
            "kme": network.get_member_kme().to_numpy(np.float64)[is_found],
        }
    return {
        "prefix": network.prefix,
        "rows": np.flatnonzero(network.rows).astype(np.int32),
        "modules": modules["levels"] if eigengenes is None else list(eigengenes.columns),
        "eigengenes": None if eigengenes is None else list(eigengenes.to_numpy(float).T.copy()),
        "genes": genes,
    }


def _create_plan(metacells: AnnData, options: Options) -> Plan:
    networks = _read_networks(metacells)
    notes: list[str] = []
    design = resolve_design(metacells, options, notes)
    encoder = VariableEncoder(
        metacells, options["traits"], options["covariates"] or [], options["reference"], design
    )
    has_genes = all(network.result or eigengenes is None for network, eigengenes in networks)
    source, cells = (has_genes and encoder.encode_cells()) or (None, None)
    counts = None
    if source:
        counts = source.counts
        notes.append("Metacells mix donors or trait levels, so the modules were tested on cells.")
    elif any(eigengenes is None for _, eigengenes in networks):
        counts = find_counts(metacells, None)
        notes.append("The modules in var have no stored eigengenes, so they were scored again.")
    result = networks[0][0].result
    is_calibrated = result is not None and result.method == "calibrated"
    is_on_cells = is_calibrated and get_metacell_sizes(get_obs(metacells)) is None
    return Plan(
        input={
            "networks": [_encode_network(*pair, counts) for pair in networks],
            "rows": encoder.encode_rows([] if source else notes),
            "rowCount": metacells.n_obs,
            "rowUnit": "cells" if is_on_cells else "metacells",
            "cells": source and cells and {**cells, "metacells": source.metacells},
        },
        counts=counts,
        notes=notes,
        design=design,
    )


register_job(traits, _create_plan, TraitsResult)
