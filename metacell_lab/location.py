"""Locations of the elements of an AnnData."""

from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

type Slot = Literal["obs", "var", "obsm", "varm", "obsp", "varp"]
type Element = pd.Categorical | pd.Series | pd.DataFrame | NDArray[np.generic]
"""A value that a job writes to a slot."""


class Location(NamedTuple):
    """A column of `obs` or `var`, or an entry of one of the aligned mappings."""

    slot: Slot
    key: str

    @property
    def axis(self) -> str:
        """The axis that the element is aligned to: "obs" or "var"."""
        return self.slot[:3]

    def __str__(self) -> str:
        return f"{self.slot}[{self.key!r}]"
