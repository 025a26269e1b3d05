"""Proposes the `obs` column of each study design role, from column names and values."""

import re
from collections.abc import Collection, Iterator
from typing import Literal

import numpy as np
import pandas as pd

from .column_names import (
    BATCH_NAMES,
    CELL_TYPE_NAMES,
    CONDITION_NAMES,
    COVARIATE_NAMES,
    DERIVED_NAME,
    DONOR_NAMES,
    PARTITION_NAMES,
    SAMPLE_NAMES,
    normalize_name,
)
from .factors import Factor, is_continuous, to_factor
from .membership import METACELL_NAME

type Role = Literal["donor", "condition", "batch", "cell_type"]

# Level names that identify a control group, and those of a doublet classification.
_CONTROL_LEVEL = re.compile(
    r"(^|[_\d])(ctrl|ctl|control|wt|wild_?type|healthy|normal|untreated|unstim(ulated)?|vehicle"
    r"|dmso|mock|sham|placebo|baseline|uninfected)\d*(_|$)"
)
_QUALITY_LEVEL = re.compile(r"singlet|doublet|sng|dbl|pass(ed)?|fail(ed)?")
_MAX_UNNAMED_CONDITION_LEVELS = 6
# A column that explains more than this fraction of a variable's variance is confounded with it.
_MAX_EXPLAINED_FRACTION = 0.8


def _compute_explained_fraction(predictor: Factor, response: Factor) -> float:
    """Goodman and Kruskal's tau: 1 if each `predictor` level has a single `response` level."""
    is_labeled = (predictor["codes"] >= 0) & (response["codes"] >= 0)
    rows, columns = predictor["codes"][is_labeled], response["codes"][is_labeled]
    if not len(rows) or (columns == columns[0]).all():
        return 0
    width = len(response["levels"])
    pair_counts = pd.Series(rows.astype(np.int64) * width + columns).value_counts(sort=False)
    row_counts = np.bincount(rows)[pair_counts.index.to_numpy() // width]
    conditional = (pair_counts.to_numpy() ** 2 / row_counts).sum() / len(rows)
    marginal = ((np.bincount(columns) / len(rows)) ** 2).sum()
    return float((conditional - marginal) / (1 - marginal))


class _Columns:
    """The columns of `obs`, converted to factors on first use."""

    def __init__(self, obs: pd.DataFrame) -> None:
        self._obs = obs
        self._factors: dict[str, Factor | None] = {}
        names = [name for name in obs.columns.drop_duplicates(keep=False) if isinstance(name, str)]
        normalized = {name: normalize_name(name) for name in names}
        self._names = {k: v for k, v in normalized.items() if not DERIVED_NAME.fullmatch(v)}

    def __getitem__(self, name: str) -> Factor:
        factor = self._factors[name]
        assert factor
        return factor

    def match_names(self, patterns: tuple[str, ...]) -> Iterator[str]:
        for pattern in patterns:
            yield from (name for name, text in self._names.items() if re.fullmatch(pattern, text))

    def find(self, patterns: tuple[str, ...]) -> Iterator[str]:
        """Yield the matching columns that have two or more levels and are not row identifiers."""
        return filter(self.is_grouping, self.match_names(patterns))

    def find_by_control_level(self) -> Iterator[str]:
        """Yield the text columns with a few levels, of which one names a control group."""
        for name in self._names:
            values = self._obs[name]
            if values.dtype.kind != "O" or METACELL_NAME.search(name):
                continue
            sample = values.iloc[:: len(values) // 1000 + 1].astype(str)
            if sample.nunique() <= _MAX_UNNAMED_CONDITION_LEVELS and self.is_grouping(name):
                stems = {re.sub(r"\d+", "", level) for level in self[name]["levels"]}
                if self.has_control_level(name) and len(stems) == len(self[name]["levels"]):
                    yield name

    def is_grouping(self, name: str) -> bool:
        if name not in self._factors:
            values = self._obs[name]
            try:
                self._factors[name] = None if is_continuous(values) else to_factor(values)
            except TypeError:  # The values are lists or dicts.
                self._factors[name] = None
        factor = self._factors[name]
        return factor is not None and 1 < len(factor["levels"]) < len(self._obs)

    def has_control_level(self, name: str) -> bool:
        matches = [_CONTROL_LEVEL.search(normalize_name(level)) for level in self[name]["levels"]]
        return any(matches) and not all(matches)

    def is_quality_flag(self, name: str) -> bool:
        return any(_QUALITY_LEVEL.fullmatch(level.casefold()) for level in self[name]["levels"])

    def is_predictive(self, predictor: str, response: str) -> bool:
        fraction = _compute_explained_fraction(self[predictor], self[response])
        return fraction > _MAX_EXPLAINED_FRACTION


def _propose_donor(
    columns: _Columns, condition: str | None, biology: list[str], cell_type: str | None
) -> str | None:
    # If a donor column has a single level, the samples of that donor are not replicates.
    if any(columns.match_names(DONOR_NAMES)):
        return next(columns.find(DONOR_NAMES), None)
    for name in columns.find(SAMPLE_NAMES):
        # Without replicates in any level of a biological variable, the sample is that variable.
        is_alias = any(
            columns.is_predictive(name, other) and columns.is_predictive(other, name)
            for other in biology
        )
        is_sorted = cell_type is not None and columns.is_predictive(name, cell_type)
        hides_condition = columns.has_control_level(name) and not (
            condition and columns.is_predictive(name, condition)
        )
        if not (is_alias or is_sorted or hides_condition):
            return name
    # `anndata.concat` numbers samples in "batch". Nested in the condition, they are replicates.
    for name in columns.find(BATCH_NAMES[:1]):
        is_nested = condition is not None and columns.is_predictive(name, condition)
        if is_nested and not any(columns.is_predictive(other, name) for other in biology):
            return name
    return None


def propose_roles(
    obs: pd.DataFrame, fixed: dict[Role, str | None], excluded: frozenset[str] = frozenset()
) -> dict[Role, str | None]:
    """Return a column or None for each role. Roles in `fixed` keep their value.

    Columns in `excluded` are never proposed. A batch or sample column that is confounded with a
    biological variable is not proposed, because adjusting for it would remove that variable.
    """
    columns = _Columns(obs)
    roles = dict(fixed)

    def assign(role: Role, candidates: Iterator[str]) -> str | None:
        if role not in roles:
            taken = {*roles.values(), *excluded}
            roles[role] = next((name for name in candidates if name not in taken), None)
        return roles[role]

    named = [name for name in columns.find(CONDITION_NAMES) if not columns.is_quality_flag(name)]
    reserved = set(columns.match_names(DONOR_NAMES + CELL_TYPE_NAMES[:2]))
    unnamed = [name for name in columns.find_by_control_level() if name not in reserved]
    conditions = named + unnamed
    assign("condition", iter(conditions))
    cell_types = (name for name in columns.find(CELL_TYPE_NAMES) if name not in unnamed)
    assign("cell_type", (name for name in cell_types if not METACELL_NAME.search(name)))

    def get_grouping(role: Role) -> str | None:
        name = roles[role]
        return name if name is not None and name in obs and columns.is_grouping(name) else None

    condition, cell_type = get_grouping("condition"), get_grouping("cell_type")
    biology = [*filter(None, [condition, cell_type]), *conditions, *columns.find(COVARIATE_NAMES)]
    assign("donor", filter(None, [_propose_donor(columns, condition, biology, cell_type)]))
    donor = get_grouping("donor")
    batches = (
        name
        for name in columns.find(BATCH_NAMES)
        if not columns.has_control_level(name)
        and not any(columns.is_predictive(name, other) for other in biology)
        and not (donor and columns.is_predictive(name, donor))
    )
    assign("batch", batches)
    return roles


def propose_partition_column(obs: pd.DataFrame) -> str | None:
    """Return the column that most likely holds metacell labels."""
    columns = _Columns(obs)
    others = columns.find((".*(meta|sea|super|member|mc).*",))
    return next(columns.find(PARTITION_NAMES), None) or next(
        filter(METACELL_NAME.search, others), None
    )


def find_batch_column(obs: pd.DataFrame, excluded: Collection[str]) -> str | None:
    """Return the first column named like a batch, even if it is confounded with the biology."""
    return next((name for name in _Columns(obs).find(BATCH_NAMES) if name not in excluded), None)
