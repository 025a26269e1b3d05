"""One stored result: its provenance, its encoded output and its readable tables."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import TypedDict, cast

import numpy as np
import pandas as pd

from ..errors import MetacellError
from ..io.hashing import compute_digest
from ..location import Location
from ..plan import Options, Output
from ..results import Result
from ..runtime import wire
from .fingerprint import Fingerprint
from .records import Records, encode_key

_READABLE_TABLES = ("table", "scores", "groups", "soft_threshold")


class Provenance(TypedDict):
    job: str
    options: Options
    fingerprint: Fingerprint
    parents: list[str]
    """The ids of the results that produced the inputs."""

    locations: list[Location]
    """The elements that the job wrote."""


@dataclass(frozen=True)
class Entry:
    """A typed view of one result in `uns["metacell_lab"]`."""

    record: Records

    @property
    def id(self) -> str:
        return str(self.record["id"])

    @property
    def key(self) -> str:
        return str(self.record["name"])

    @property
    def job(self) -> str:
        return self.provenance["job"]

    @cached_property
    def provenance(self) -> Provenance:
        provenance = cast("Provenance", json.loads(str(self.record["provenance"])))
        provenance["locations"] = [Location(*location) for location in provenance["locations"]]
        return provenance

    def decode_output(self) -> Output:
        """Return a copy of the stored output."""
        try:
            return cast("Output", decode_frame(self.record)["output"])
        except wire.WireError, KeyError, TypeError, ValueError:
            raise MetacellError(
                f"The stored result of {self.job} is corrupt. Run {self.job} again."
            ) from None


def decode_frame(record: Records) -> Records:
    return cast("Records", wire.decode(np.array(record["frame"], np.uint8).data))


def _to_text_index(values: pd.Index | pd.Series) -> pd.Index:
    """Return object strings without missing values, which h5ad and Zarr always accept."""
    return pd.Index(values.astype(str).fillna("").to_numpy(object), dtype=object)


def _to_saveable_table(table: pd.DataFrame) -> pd.DataFrame:
    index = _to_text_index(table.index)
    columns = {
        encode_key(str(name)): pd.Series(
            column.to_numpy(copy=True)
            if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf"
            else _to_text_index(column),
            index,
        )
        for name, column in table.items()
    }
    return pd.DataFrame(columns, index)


def _to_saveable_option(value: object) -> object:
    is_plain = isinstance(value, int | float) or (isinstance(value, str) and value.isprintable())
    return value if is_plain else json.dumps(value)


def create_entry(
    key: str,
    result: Result,
    fingerprint: Fingerprint,
    parents: list[str],
    locations: list[Location],
) -> Entry:
    """Encode `result`. `summary`, `params` and the tables are for readers without this package."""
    parts = wire.encode({"name": key, "options": result.options, "output": result.stored()})
    frame = np.concatenate([np.frombuffer(part, np.uint8) for part in parts])
    provenance: Provenance = {
        "job": result.job,
        "options": result.options,
        "fingerprint": fingerprint,
        "parents": parents,
        "locations": locations,
    }
    encoded_provenance = json.dumps(provenance)
    tables = {name: getattr(result, name, None) for name in _READABLE_TABLES}
    return Entry(
        {
            "id": compute_digest([encoded_provenance.encode(), frame]),
            "name": key,
            "summary": result.summary,
            "provenance": encoded_provenance,
            "params": {
                name: _to_saveable_option(value)
                for name, value in result.options.items()
                if value is not None
            },
            "frame": frame,
        }
        | {
            name: _to_saveable_table(table)
            for name, table in tables.items()
            if isinstance(table, pd.DataFrame) and not table.empty
        }
    )
