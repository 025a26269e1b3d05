"""Presents a MuData, or several AnnData objects, as one AnnData."""

from collections import ChainMap
from collections.abc import Mapping
from functools import cached_property
from typing import Protocol, TypeIs, cast

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy.typing import NDArray

from .barcodes import match_barcodes


class MuData(Protocol):
    """The part of `mudata.MuData` that is used. That package is an optional dependency."""

    mod: Mapping[str, AnnData]
    obs: pd.DataFrame
    obsm: Mapping[str, object]
    obs_names: pd.Index


def is_mudata(data: object) -> TypeIs[MuData]:
    return hasattr(data, "mod") and hasattr(data, "obs")


class MultimodalView:
    """Delegates to `target`, and adds the `obs` columns of `others` by barcode.

    `target` receives a job's results: one modality, or the MuData for a job on several modalities.
    No object is modified by reading.
    """

    def __init__(
        self,
        target: AnnData | MuData,
        others: list[AnnData | MuData],
        modalities: Mapping[str, AnnData],
    ) -> None:
        self.target = target
        self.others = others
        self.mod = modalities

    def __getattr__(self, name: str) -> object:
        if name == "target":  # `copy` and `pickle` look up attributes before `__init__`.
            raise AttributeError(name)
        return getattr(self.target, name)

    def __len__(self) -> int:
        return len(self.target.obs_names)

    def __getitem__(self, index: object) -> MultimodalView:
        return MultimodalView(self.target[index], self.others, self.mod)  # type: ignore[index, call-overload]

    @cached_property
    def _rows(self) -> list[NDArray[np.intp] | None]:
        """Each cell's row in each of `others`, or None if the cells are the same."""
        cells = self.target.obs_names
        return [
            None if names.equals(cells) else match_barcodes(names, cells, "the other modality")
            for names in (other.obs_names for other in self.others)
        ]

    @property
    def obs(self) -> pd.DataFrame:
        """The merged columns. The first object that has a column name supplies it."""
        obs = cast("pd.DataFrame", self.target.obs)
        for other, rows in zip(self.others, self._rows, strict=True):
            table = cast("pd.DataFrame", other.obs)
            # `MuData.pull_obs` copies a modality's columns under a prefix.
            shadowed = {f"{prefix}:{name}" for prefix in self.mod for name in obs.columns}
            shadowed |= {*obs.columns, *(f"{name}_verdict" for name in obs.columns)}
            table = table.drop(columns=list(shadowed), errors="ignore")
            if len(table.columns):
                table = table if rows is None else table.reset_index(drop=True).reindex(rows)
                obs = pd.concat([obs, table.set_axis(obs.index)], axis=1)
        return obs

    @property
    def obsm(self) -> Mapping[str, object]:
        """The embeddings of `target`, and those of `others` that have the same cells."""
        aligned = [o for o, rows in zip(self.others, self._rows, strict=True) if rows is None]
        return ChainMap(*(cast("dict[str, object]", o.obsm) for o in [self.target, *aligned]))

    def find_column_owner(self, name: str) -> AnnData:
        """Return a view of the object that supplies `obs[name]`, with that object's own cells."""
        objects = [self.target, *self.others]
        owner = next((item for item in objects if name in item.obs.columns), self.target)
        return self.select_object(owner)

    def select_object(self, owner: AnnData | MuData) -> AnnData:
        """Return a view that has `owner`, which is `target` or one of `others`, as its target."""
        others = [item for item in (self.target, *self.others) if item is not owner]
        return cast("AnnData", MultimodalView(owner, others, self.mod))
