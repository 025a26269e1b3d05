"""A network's tables, and their export."""

import os
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..errors import MetacellError, format_suggestion
from ..io.csv_text import write_csv
from ..io.factors import format_label
from ..results import Result
from ..schema import create_categorical

GREY = "grey"
"""The module name of the genes that are in no module."""


def create_text_index(names: Sequence[Hashable], name: str | None = None) -> pd.Index:
    return pd.Index(list(names), dtype="str", name=name)


class NetworkResult(Result):
    """Modules of co-expressed genes. They have WGCNA's color names, and "grey" is no module.

    With `groupby`, `result[level]` is the network of one level. The tables of the whole result then
    list the modules of all levels, named `f"{level}:{module}"`, and the genes of those modules.
    """

    @property
    def method(self) -> str:
        """Either "calibrated" or "wgcna"."""
        return self.output.get("method", "wgcna")

    @property
    def levels(self) -> list[str]:
        """The levels of `groupby`. It is empty without that option."""
        return list(self._networks)

    def __getitem__(self, level: object) -> NetworkResult:
        """Return the network of one level of `groupby`."""
        if (name := format_label(level)) not in self._networks:
            raise MetacellError(
                f"{level!r} is not a level of groupby.{format_suggestion(name, self.levels)} "
                f"The levels are: {', '.join(map(repr, self.levels)) or 'none'}."
            )
        network = self._networks[name]
        network.lineage = self.lineage
        return network

    def __iter__(self) -> Iterator[str]:
        return iter(self.levels)

    @property
    def power(self) -> int | None:
        """WGCNA's soft power, or None."""
        return self.output["power"]

    @cached_property
    def soft_threshold(self) -> pd.DataFrame:
        """WGCNA's scale-free fit and connectivity for each `power`. Otherwise it is empty."""
        return self.get_table("soft_threshold")

    @cached_property
    def table(self) -> pd.DataFrame:
        """By module: its size, its stability, and the checks for depth, donors and ambient RNA."""
        return self.get_table()

    @cached_property
    def genes(self) -> pd.DataFrame:
        """By gene: `module`, `q_value`, `kme`, `rank`, `connectivity`, and map `x` and `y`."""
        return self.get_table("genes")

    @property
    def modules(self) -> pd.Series:
        """Each gene's module."""
        return self.genes["module"]

    @cached_property
    def matches(self) -> pd.DataFrame:
        """With `groupby`: the pairs of modules of different levels that overlap significantly."""
        return self.get_table("matches")

    @cached_property
    def eigengenes(self) -> pd.DataFrame:
        """Rows of the object by modules. A row outside a module's level has NaN."""
        index = create_text_index(self.output["metacells"])
        if not self.levels:
            return self._create_module_frame(self.output["eigengenes"], index)
        tables = list(self._prefix_columns("eigengenes"))
        names = [name for table in tables for name in table]
        values = np.full((len(names), len(index)), np.nan, np.float32)
        offset = 0
        for table, group in zip(tables, self.output["groups"], strict=True):
            values[offset : (offset := offset + table.shape[1]), group["rows"]] = table.T
        return pd.DataFrame(values.T, index, create_text_index(names), copy=False)

    @cached_property
    def kme(self) -> pd.DataFrame:
        """Genes by modules: each gene's correlation with each module."""
        if self.levels:
            return pd.concat(self._prefix_columns("kme"), axis=1)
        return self._create_module_frame(self.output["kme"], self.genes.index)

    @cached_property
    def edges(self) -> pd.DataFrame:
        """Each gene's strongest edges: `source`, `target`, `weight`, and any shared `module`."""
        edges, genes = self.output["edges"], self.output["genes"]
        first, second = genes["module"][edges["source"]], genes["module"][edges["target"]]
        shared = create_categorical(np.where(first == second, first, -1), list(self.table.index))
        return self.get_table("edges").assign(module=shared)

    @cached_property
    def tom(self) -> pd.DataFrame:
        """The topological overlap matrix, if the call had `keep_tom=True`."""
        from scipy.spatial.distance import squareform

        if self.output["tom"] is None:
            raise MetacellError("This result holds no TOM. Run ml.network with keep_tom=True.")
        square = squareform(self.output["tom"])
        np.fill_diagonal(square, 1)
        return pd.DataFrame(square, self.genes.index, self.genes.index, copy=False)

    def hubs(self, n: int = 10) -> pd.DataFrame:
        """The `n` genes of highest kME in each module, as rows of `genes`."""
        is_hub = (self.genes["rank"] <= n) & (self.modules != GREY)
        return self.genes[is_hub].drop(columns=["x", "y"]).sort_values(["module", "rank"])

    def export(self, folder: str | os.PathLike[str], *, hubs: int = 10) -> list[Path]:
        """Write edges.csv, genes.csv and hubs.csv for Cytoscape, and return their paths.

        Import edges.csv as a network, then genes.csv as a node table keyed by `gene`. `folder` is
        created if necessary, and files of those names in it are replaced.
        """
        folder = Path(folder).expanduser()
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise MetacellError(f"Cannot create {str(folder)!r}: {error.strerror}.") from None
        colors = np.array(self.output["modules"]["colour"], object)[self.output["genes"]["module"]]
        return [
            write_csv(self.edges, folder / "edges.csv", index=False),
            write_csv(self.genes.assign(colour=colors), folder / "genes.csv"),
            write_csv(self.hubs(hubs), folder / "hubs.csv"),
        ]

    @cached_property
    def _networks(self) -> dict[str, NetworkResult]:
        shared = {name: self.output[name] for name in ("design", "counts") if name in self.output}
        return {
            group["level"]: NetworkResult(self.job, self.options, group["network"] | shared)
            for group in self.output.get("groups") or []
        }

    def _prefix_columns(self, attribute: str) -> Iterator[pd.DataFrame]:
        for group in self.output["groups"]:
            table = getattr(self._networks[group["level"]], attribute)
            yield table.add_prefix(f"{group['label']}:")

    def _create_module_frame(self, values: NDArray[np.float32], index: pd.Index) -> pd.DataFrame:
        has_grey = self.method == "wgcna"
        names = [name for name in self.output["modules"]["module"] if has_grey or name != GREY]
        return pd.DataFrame(
            values.reshape(len(names), len(index)).T, index, create_text_index(names)
        )
