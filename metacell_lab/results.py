"""The base class of the results that jobs return."""

from typing import TYPE_CHECKING

import pandas as pd

from .errors import MetacellError
from .figures import Figures
from .io.design import DesignRecord
from .plan import Options, Output
from .schema import create_table, select_stored_output

if TYPE_CHECKING:
    from .store.entries import Entry


class Result(Figures):
    """The result of a job. It holds the options and the output, and no reference to the AnnData."""

    def __init__(self, job: str, options: Options, output: Output) -> None:
        super().__init__(job, output)
        self.options = options
        self.lineage: list[Entry] = []
        """The stored results that led to this one, oldest first. If it is stored, it is last."""

    @property
    def summary(self) -> str:
        """One line that states the result."""
        return self.output["summary"]

    @property
    def notes(self) -> list[str]:
        """How the input was interpreted, which cells were excluded, and suggested next steps."""
        return self.output["notes"]

    @property
    def design(self) -> DesignRecord | None:
        """The `obs` column of each study design role. Results of version 0.2.0 have None."""
        return self.output.get("design")

    def get_table(self, name: str = "table") -> pd.DataFrame:
        """Return a new DataFrame of the table `name`, as the panel shows and exports it."""
        table = self.find_table(name)
        if table is None:
            raise MetacellError(f"This result of {self.job} does not include the table {name!r}.")
        return table

    def find_table(self, name: str = "table") -> pd.DataFrame | None:
        """Like `get_table`, but return None if the options of the call did not produce it."""
        return create_table(self.job, name, self.output)

    def stored(self) -> Output:
        """Return the part of the output that is stored in `uns`."""
        return select_stored_output(self.job, self.output)

    def select(self, **selection: str | int | list[str] | tuple[str, str]) -> Figures:
        """Return the figures of one item, such as ``select(gene="ISG15")``, to display or save."""
        return Figures(self.job, self.output, selection)

    def __repr__(self) -> str:
        return "\n".join([self.summary, *self.notes])
