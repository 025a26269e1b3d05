"""The study design: which `obs` columns hold the donor, condition, batch and cell type."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, TypedDict, cast

import numpy as np
import pandas as pd
from anndata import AnnData

from ..errors import MetacellError
from ..recording import get_unrecorded_obs
from .counts import find_counts
from .factors import MAX_CATEGORY_COUNT, Factor, is_continuous, to_factor
from .labels import LabelSource, get_obs_column, is_label_file, read_labels
from .objects import get_obs
from .origin import get_origin_field
from .proposal import Role as Role
from .proposal import propose_partition_column, propose_roles

ROLES: tuple[Role, ...] = ("donor", "condition", "batch", "cell_type")

type DesignOption = LabelSource | Literal[False] | None
"""A column name or labels; None takes the proposed column, and False disables the role."""


class DesignRecord(TypedDict):
    """The JSON form of a design, as stored in a result."""

    donor: str | None
    condition: str | None
    batch: str | None
    cell_type: str | None
    modality: str


@dataclass(frozen=True)
class StudyDesign:
    """The name of each role's `obs` column, or None. Labels from outside `obs` are "given"."""

    donor: str | None = None
    condition: str | None = None
    batch: str | None = None
    cell_type: str | None = None
    modality: str = "rna"

    disabled: frozenset[Role] = field(default=frozenset(), repr=False, compare=False)
    """The roles that were set to False."""

    provided: Mapping[Role, pd.Series] = field(default_factory=dict, repr=False, compare=False)
    """The labels that were passed as values instead of as a column name."""

    def get_column(self, role: Role) -> str | None:
        return cast("str | None", getattr(self, role))

    def read_factor(self, adata: AnnData, role: Role) -> Factor | None:
        """Return the role's labels as categories, whatever the column's dtype."""
        if (column := self.get_column(role)) is None:
            return None
        is_provided = role in self.provided
        return to_factor(
            self.provided[role] if is_provided else get_obs_column(adata, column, role)
        )

    def read_annotations(self, adata: AnnData) -> list[dict[str, str | Factor | None]]:
        """Return the engine's `Annotation` of the donor, condition and cell type that are set."""
        return [
            {"column": self.get_column(role), "labels": labels}
            for role in ROLES
            if role != "batch" and (labels := self.read_factor(adata, role))
        ]

    def count_mixed_rows(self, adata: AnnData, role: Role = "donor") -> int:
        """Count the rows of an aggregated object whose cells do not all have one `role` level."""
        column = f"{self.get_column(role)}_purity"
        if role in self.provided or column not in adata.obs:
            return 0
        return int(np.count_nonzero(get_obs(adata)[column].to_numpy(float) < 1))

    def to_dict(self) -> DesignRecord:
        roles = {role: self.get_column(role) for role in ROLES}
        return cast("DesignRecord", roles | {"modality": self.modality})

    def describe(self) -> str:
        """Return the sentence for a summary, or "" if no role has a column."""
        parts = [f"{role}={column!r}" for role in ROLES if (column := self.get_column(role))]
        parts += [f"modality={self.modality!r}"] * (self.modality != "rna")
        return f"Design: {', '.join(parts)}." if parts else ""


def encode_inherited_design(design: StudyDesign, columns: Mapping[str, str]) -> str:
    """Return the JSON that an aggregated object keeps in `uns["metacell_lab"]["origin"]["design"]`.

    `columns` maps each inherited column's name in the cells to its name in the metacells.
    """
    sources = {role: role if role in design.provided else design.get_column(role) for role in ROLES}
    roles = {
        role: False if role in design.disabled else columns.get(source or "")
        for role, source in sources.items()
    }
    return json.dumps(roles | {"modality": design.modality, "columns": list(columns.values())})


def _read_inherited_roles(adata: AnnData) -> tuple[dict[Role, str | None], frozenset[str]]:
    """Return the roles that `adata` inherited, and the columns already classified on its cells."""
    encoded = get_origin_field(adata, "design")
    if encoded is None:
        return {}, frozenset()
    inherited = json.loads(encoded)
    roles: dict[Role, str | None] = {
        role: inherited[role] or None
        for role in ROLES
        if inherited[role] is False or inherited[role] in adata.obs.columns
    }
    return roles, frozenset(inherited["columns"])


def read_categorical_labels(
    adata: AnnData, source: object, role: str, notes: list[str]
) -> pd.Series:
    """Read the labels of the option `role`, and reject continuous values."""
    labels = read_labels(adata, source, role, notes)
    if is_continuous(labels) and (count := labels.nunique()) > MAX_CATEGORY_COUNT:
        raise MetacellError(
            f"{role}={labels.name!r} is continuous ({count:,} unique values); expected a "
            f"categorical column, or {role}=False."
        )
    return labels


def resolve_design(adata: AnnData, options: Mapping[str, object], notes: list[str]) -> StudyDesign:
    """Resolve each role from `options`, else from an aggregated object's cells, else from `obs`.

    `options` may hold any of `donor`, `condition`, `batch`, `cell_type` and `modality`.
    """
    inherited, classified_columns = _read_inherited_roles(adata)
    requested: dict[Role, str | None] = {}
    provided: dict[Role, pd.Series] = {}
    for role in ROLES:
        source = options.get(role)
        if source is False:
            requested[role] = None
        elif source is not None and source is not True:
            labels = read_categorical_labels(adata, source, role, notes)
            if isinstance(source, str) and not is_label_file(adata, source):
                requested[role] = source
            else:
                requested[role], provided[role] = "given", labels
    # A column that was requested for one role is not inherited for another.
    taken = set(filter(None, requested.values()))
    fixed = {role: name for role, name in inherited.items() if name not in taken} | requested
    roles = propose_roles(get_unrecorded_obs(adata), fixed, classified_columns)
    modality = options.get("modality") or "rna"
    return StudyDesign(
        donor=roles["donor"],
        condition=roles["condition"],
        batch=roles["batch"],
        cell_type=roles["cell_type"],
        modality="+".join(modality) if isinstance(modality, list) else str(modality),
        disabled=frozenset(role for role, name in fixed.items() if name is None),
        provided=provided,
    )


def propose_inputs(adata: AnnData) -> dict[str, str | None]:
    """Return the default `layer`, `key` and design columns for a form.

    `problem` is the error message if no matrix holds counts.
    """
    try:
        layer, problem = find_counts(adata, None).name, None
    except MetacellError as error:
        layer, problem = None, str(error)
    design = resolve_design(adata, {}, [])
    columns = {str(role): design.get_column(role) for role in ROLES}
    return {
        "layer": layer,
        "problem": problem,
        "key": propose_partition_column(get_obs(adata)),
    } | columns
