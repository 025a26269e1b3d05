"""Encodes traits, covariates and cell types for the engine (src/jobs/traits/types.ts)."""

from collections.abc import Mapping, Sequence
from typing import TypedDict

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy.typing import NDArray

from ..errors import MetacellError
from ..io.contrast import find_reference_level
from ..io.design import StudyDesign
from ..io.factors import Factor, format_label, to_factor
from ..io.fractions import read_fractions
from ..io.labels import get_obs_column
from ..io.objects import get_obs
from ..io.origin import get_metacell_sizes
from ..io.source_cells import SourceCells, find_source_cells
from .cell_columns import is_mixed, is_numeric, read_cell_column, read_pure_donors

_MAX_LEVEL_COUNT = 100


class NumericVariable(TypedDict):
    name: str
    values: NDArray[np.float64]
    reference: str | None


class CategoricalVariable(TypedDict):
    name: str
    factor: Factor
    reference: str | None


type Variable = NumericVariable | CategoricalVariable


class CellTypes(TypedDict):
    name: str
    factor: Factor
    fractions: list[NDArray[np.float64]] | None
    isMajorityOnly: bool


class Observations(TypedDict):
    traits: list[Variable]
    covariates: list[Variable]
    donors: Factor | None
    cellTypes: CellTypes | None
    sizes: NDArray[np.float64] | None


def _encode_numeric(name: str, values: pd.Series) -> NumericVariable:
    numbers = values.to_numpy(np.float64, na_value=np.nan)
    distinct = values[np.isfinite(numbers)].unique()
    reference = format_label(min(distinct)) if len(distinct) == 2 else None
    return {"name": name, "values": numbers, "reference": reference}


def _encode_categorical(name: str, values: pd.Series) -> CategoricalVariable:
    factor = to_factor(values)
    if not 0 < len(factor["levels"]) <= _MAX_LEVEL_COUNT:
        raise MetacellError(
            f"obs[{name!r}] has {len(factor['levels']):,} categories; expected 1 to "
            f"{_MAX_LEVEL_COUNT}. If it holds numbers, convert it with pandas.to_numeric."
        )
    return {"name": name, "factor": factor, "reference": None}


def _is_ordinal(values: pd.Series) -> bool:
    dtype = values.dtype
    is_ordered = isinstance(dtype, pd.CategoricalDtype) and bool(dtype.ordered)
    return is_ordered and len(values.cat.categories) > 2


class VariableEncoder:
    """Reads the traits and covariates of a call from metacells or from their cells."""

    def __init__(
        self,
        adata: AnnData,
        traits: Sequence[object],
        covariates: Sequence[object],
        reference: str | None,
        design: StudyDesign,
    ) -> None:
        self._adata, self._design, self._reference = adata, design, reference
        self._traits = self._read_columns(traits, "traits")
        self._covariates = self._read_columns(covariates, "covariates")
        if reference is not None:
            categorical = [values for values in self._traits.values() if not is_numeric(values)]
            levels = [level for values in categorical for level in to_factor(values)["levels"]]
            find_reference_level(levels, reference)

    def _read_columns(self, names: Sequence[object], option: str) -> dict[str, pd.Series]:
        if not all(isinstance(name, str) for name in names):
            raise MetacellError(f"{option} takes names of obs columns. Add the values to obs.")
        columns = {str(name): get_obs_column(self._adata, str(name), option) for name in names}
        # Integer labels of a design role are categories, except those of a dose or a time.
        roles = (self._design.donor, self._design.batch, self._design.cell_type)
        return {
            name: values.astype("category") if name in roles else values.infer_objects()
            for name, values in columns.items()
        }

    def _encode_trait(self, name: str, values: pd.Series) -> Variable:
        if is_numeric(values):
            return _encode_numeric(name, values)
        trait = _encode_categorical(name, values)
        levels = trait["factor"]["levels"]
        if self._reference in levels:
            trait["reference"] = self._reference
        elif _is_ordinal(values):
            ranks = np.where(trait["factor"]["codes"] < 0, np.nan, values.cat.codes.to_numpy(float))
            return {"name": name, "values": ranks, "reference": levels[0]}
        elif name != self._design.cell_type or len(levels) == 2:
            trait["reference"] = levels[find_reference_level(levels)]
        return trait

    def _encode_variables(
        self, columns: Mapping[str, pd.Series], batches: Factor | None
    ) -> tuple[list[Variable], list[Variable]]:
        covariates: list[Variable] = [
            (_encode_numeric if is_numeric(columns[name]) else _encode_categorical)(
                name, columns[name]
            )
            for name in self._covariates
        ]
        if batches and (name := self._design.batch) and name not in self._covariates:
            covariates.append({"name": name, "factor": batches, "reference": None})
        return [self._encode_trait(name, columns[name]) for name in self._traits], covariates

    def _read_cell_types(self) -> CellTypes | None:
        factor, name = self._design.read_factor(self._adata, "cell_type"), self._design.cell_type
        if factor is None or name is None:
            return None
        is_column = "cell_type" not in self._design.provided
        table = read_fractions(self._adata, get_obs(self._adata)[name]) if is_column else None
        if table is None:
            is_majority = is_mixed(self._adata, name)
            return {
                "name": name,
                "factor": factor,
                "fractions": None,
                "isMajorityOnly": is_majority,
            }
        codes = np.append(table.columns.get_indexer(pd.Index(factor["levels"])), np.int32(-1))
        factor = {"codes": codes[factor["codes"]].astype(np.int32), "levels": list(table.columns)}
        fractions = [table[level].to_numpy(np.float64) for level in table.columns]
        return {"name": name, "factor": factor, "fractions": fractions, "isMajorityOnly": False}

    def encode_rows(self, notes: list[str]) -> Observations:
        batches = self._design.read_factor(self._adata, "batch")
        sizes = get_metacell_sizes(get_obs(self._adata))
        traits, covariates = self._encode_variables(self._traits | self._covariates, batches)
        return {
            "traits": traits,
            "covariates": covariates,
            "donors": read_pure_donors(self._adata, self._design, notes),
            "cellTypes": self._read_cell_types(),
            "sizes": None if sizes is None else sizes.astype(np.float64),
        }

    def encode_cells(self) -> tuple[SourceCells, Observations] | None:
        """Return the source cells, if metacells mix donors or trait levels and the cells exist."""
        adata, design = self._adata, self._design
        if design.donor is None or design.provided:
            return None
        needs_cells = any(is_mixed(adata, name) for name in (design.donor, *self._traits))
        if not needs_cells or (source := find_source_cells(adata)) is None:
            return None
        columns: dict[str, pd.Series] = {}
        for name in filter(None, [design.donor, design.batch, *self._traits, *self._covariates]):
            if (values := read_cell_column(adata, source, name, design)) is None:
                return None
            columns[name] = values
        batches = to_factor(columns[design.batch]) if design.batch else None
        traits, covariates = self._encode_variables(columns, batches)
        cell_types: CellTypes | None = None
        if name := design.cell_type or "":
            labels = read_cell_column(adata, source, name, design)
            if labels is None:
                labels = get_obs(adata)[name].iloc[source.metacells["codes"]]
            cell_types = {
                "name": name,
                "factor": to_factor(labels),
                "fractions": None,
                "isMajorityOnly": False,
            }
        return source, {
            "traits": traits,
            "covariates": covariates,
            "donors": to_factor(columns[design.donor]),
            "cellTypes": cell_types,
            "sizes": None,
        }
