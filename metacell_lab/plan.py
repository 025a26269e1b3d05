"""The Python side of a job: its declaration, its engine input and its writes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from anndata import AnnData
from numpy.typing import NDArray

from .io.counts import Counts
from .io.design import StudyDesign
from .location import Element, Location, Slot

type Options = dict[str, Any]
"""The values of a job's options by name. The job's spec declares their types."""

type Output = dict[str, Any]
"""The JSON values and arrays that a job returned. The job's schema declares its fields."""


class Grouping(NamedTuple):
    """The groups of cells that a written column annotates, as verdicts annotate metacells."""

    labels_key: str
    """The `obs` column of group labels. A job that replaces it also deletes the annotation."""

    codes: NDArray[np.int32]
    """The group index of each cell, or -1."""


@dataclass(frozen=True)
class Writes:
    """Columns and matrices to write atomically. Their rows are aligned by position."""

    obs: dict[str, Element] = field(default_factory=dict)
    var: dict[str, Element] = field(default_factory=dict)
    obsm: dict[str, Element] = field(default_factory=dict)
    varm: dict[str, Element] = field(default_factory=dict)

    groupings: dict[str, Grouping] = field(default_factory=dict)
    """The columns of `obs` whose values are valid only while each group keeps its cells."""

    def items(self) -> Iterator[tuple[Location, Element]]:
        slots: tuple[Slot, ...] = ("obs", "var", "obsm", "varm")
        for slot in slots:
            for key, value in getattr(self, slot).items():
                yield Location(slot, key), value


@dataclass(frozen=True)
class Plan:
    input: Options
    """The values read from the AnnData. In the engine's input they override the options."""

    counts: Counts | None = None
    """The primary counts matrix."""

    matrices: dict[str, Counts] = field(default_factory=dict, kw_only=True)
    """Further counts matrices, which the engine reads through `context.forMatrix(name)`."""

    notes: list[str] = field(default_factory=list)
    """Messages for the user about how the input was interpreted."""

    writes: Callable[[Output], Writes] = lambda output: Writes()

    extra_output: Output = field(default_factory=dict)
    """Fields that bypass the engine and are added to its output, such as `var`."""

    design: StudyDesign | None = None
    """The study design that the job used. With None, the result states the proposed design."""

    def get_matrices(self) -> dict[str | None, Counts]:
        """Return every counts matrix by name. The name of the primary one is None."""
        primary: dict[str | None, Counts] = {None: self.counts} if self.counts else {}
        return primary | self.matrices


type Planner = Callable[[AnnData, Options], Plan]
type ResultFactory = Callable[[str, Options, Output], object]
type KeyFactory = Callable[[AnnData, Options], str | None]
type ModalityFactory = Callable[[object, Options], str | list[str]]
type LocationFactory = Callable[[str], Sequence[Location]]


@dataclass(frozen=True)
class Job:
    """The Python side of a job. `register_job` documents the fields."""

    function: Callable[..., object]
    plan: Planner
    result: ResultFactory
    default_key: KeyFactory | None
    locations: LocationFactory
    default_modality: ModalityFactory | None


JOBS: dict[str, Job] = {}


def register_job(
    function: Callable[..., object],
    plan: Planner,
    result: ResultFactory,
    *,
    default_key: KeyFactory | None = None,
    locations: LocationFactory = lambda key: (),
    default_modality: ModalityFactory | None = None,
) -> None:
    """Register a job under the name of `function`, which is also the name of its spec.

    Parameters
    ----------
    function
        The public function. Its body is `return run_job(name, locals())`.
    plan
        Reads a recording proxy of the AnnData (see recording.py) and the validated options, in
        which `key_added` is the resolved key. It must not modify the AnnData.
    result
        Creates the return value from the job name, the recorded options and the output.
    default_key
        Computes the key of the stored result if `key_added` is None. With no key, nothing is
        stored or written.
    locations
        Lists what the job writes for a key, so that a conflict is reported before the job runs.
    default_modality
        Computes `modality` from the first argument and the options, if that option is None.
    """
    JOBS[function.__name__] = Job(function, plan, result, default_key, locations, default_modality)
