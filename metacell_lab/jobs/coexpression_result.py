"""The matrices and tables of `ml.coexpression`."""

from functools import cached_property

import pandas as pd

from ..errors import MetacellError
from ..results import Result

type Matrices = pd.DataFrame | dict[str, pd.DataFrame]


class Coexpression(Result):
    """Gene-by-gene correlations in one clustered order. Given a condition, a dict by its levels."""

    def _group_by_level(self, frames: list[pd.DataFrame]) -> Matrices:
        levels = [level["condition"] for level in self.output["correlations"]]
        return frames[0] if levels == [None] else dict(zip(levels, frames, strict=True))

    def _get_matrices(self, name: str, part: str | None = None) -> Matrices:
        genes, levels = self.genes, self.output["correlations"]
        if name not in levels[0]:
            raise MetacellError(f"This result of version 0.2.0 has no {name}. Run ml.coexpression.")
        matrices = [level[name][part] if part else level[name] for level in levels]
        return self._group_by_level(
            [pd.DataFrame(m.reshape(len(genes), -1), genes, genes, dtype=float) for m in matrices]
        )

    @property
    def genes(self) -> list[str]:
        """The genes, in clustered order."""
        return self.output["genes"]

    @cached_property
    def cells(self) -> Matrices:
        """Correlations over the single cells that lie in metacells."""
        return self._get_matrices("cells")

    @cached_property
    def all(self) -> Matrices:
        """Correlations over all metacells."""
        return self._get_matrices("all")

    @cached_property
    def trustworthy(self) -> Matrices:
        """Correlations over the metacells that are not dubious."""
        return self._get_matrices("trustworthy")

    @cached_property
    def random(self) -> Matrices:
        """Correlations after removing at random as many metacells as are dubious."""
        return self._get_matrices("random")

    @cached_property
    def cscore(self) -> Matrices:
        """CS-CORE's estimates of co-expression in single cells, which do not depend on depth."""
        return self._get_matrices("cscore", "correlation")

    @cached_property
    def cscore_p_value(self) -> Matrices:
        """CS-CORE's two-sided p-values, without adjustment for multiple testing."""
        return self._get_matrices("cscore", "p_value")

    @cached_property
    def verdicts(self) -> pd.Series:
        """The verdict that was used for each metacell."""
        labels = pd.Index(self.output["metacells"], name="metacell")
        return pd.Series(self.output["verdicts"], labels, name="verdict")

    @cached_property
    def expression(self) -> Matrices:
        """Metacells by genes, log-normalized: the points of each pair's scatter plot."""
        return self._group_by_level(
            [
                pd.DataFrame(
                    level["profiles"]["values"].reshape(-1, len(self.genes)),
                    self.verdicts.index[level["profiles"]["metacell"]],
                    self.genes,
                    dtype=float,
                )
                for level in self.output["correlations"]
            ]
        )

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """The gene pairs whose correlation dubious metacells created, the largest change first."""
        return self.get_table("pairs")

    @cached_property
    def tests(self) -> pd.DataFrame | None:
        """Each module's co-expression in each condition against the reference, if there are two."""
        return self.find_table("tests")
