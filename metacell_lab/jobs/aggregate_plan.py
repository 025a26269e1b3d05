"""Plans `aggregate`, and builds its AnnData or MuData."""

from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import cast

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy.typing import NDArray

from ..errors import MetacellError
from ..io.assemble import build_anndata, build_frame, create_origin_records
from ..io.barcodes import match_barcodes
from ..io.counts import Counts, find_counts
from ..io.design import StudyDesign, resolve_design
from ..io.factors import Factor, compose_indices, to_factor
from ..io.feature_types import infer_modality, parse_modality
from ..io.labels import get_key_name
from ..io.members import record_members
from ..io.metacell_labels import read_metacells
from ..io.modalities import find_aligned_counts, list_count_modalities
from ..io.multimodal import MultimodalView
from ..io.objects import find_modality_name, get_obs
from ..io.source_cells import register_source_cells
from ..io.verdicts import VERDICTS, read_verdicts
from ..location import Location
from ..plan import Options, Output, Plan
from ..recording import unwrap
from ..schema import create_table, get_schema
from ..store.catalog import get_owner_catalog
from .geometry import Geometry
from .inherited import TEST_STATISTICS, InheritedColumns, Measurement, read_inherited_columns
from .metacell_object import add_annotations


def _read_test_statistics(adata: AnnData, key: str, verdicts: pd.Series) -> list[Measurement]:
    """Read the statistics of each metacell from the result that wrote its verdict."""
    location = Location("obs", f"{key}_verdict")
    catalog = get_owner_catalog(unwrap(adata), location)
    if (entry := catalog.find_entry(catalog.get_writer_id(location))) is None:
        return []
    for name, schema in get_schema(entry.job)["tables"].items():
        if {"verdict", *TEST_STATISTICS} <= schema["columns"].keys():
            table = create_table(entry.job, name, entry.decode_output())
            if table is not None:
                table = table.reindex(verdicts.index)
                table = table[list(TEST_STATISTICS)].where(table["verdict"] == verdicts, axis=0)
                return [
                    {"name": str(n), "values": v.to_numpy(np.float64)} for n, v in table.items()
                ]
    return []


def _read_test(adata: AnnData, options: Options, metacells: Factor, notes: list[str]) -> Options:
    key, is_drop = get_key_name(adata, options["key"]), options["dubious"] == "drop"
    verdicts = read_verdicts(adata, options["key"], metacells, notes, reject_stale=is_drop)
    if verdicts is None:
        if is_drop:
            raise MetacellError(
                f"dubious=\"drop\" needs verdicts for these metacells in obs['{key}_verdict']. "
                "Run ml.detect first, with the same key and groupby."
            )
        return {"verdicts": None, "statistics": []}
    return {
        "verdicts": to_factor(pd.Series(pd.Categorical(verdicts, VERDICTS))),
        "statistics": _read_test_statistics(adata, key, pd.Series(verdicts, metacells["levels"])),
    }


@dataclass(frozen=True)
class _Builder:
    cells: AnnData
    matrices: dict[str, Counts]
    design: StudyDesign
    inherited: InheritedColumns
    is_multimodal: bool
    geometries: list[Geometry]
    """One for each of `matrices`, and for several modalities a last one for the MuData."""

    def __call__(self, options: Options, output: Output) -> AnnData:
        blocks, parts = output["blocks"], {}
        for name, matrix in zip(self.matrices, output["matrices"], strict=True):
            own_blocks = [blocks.pop(0) for _ in range(matrix["blockCount"])]
            parts[name] = self._build_modality(name, options, output | {"blocks": own_blocks})
            get_obs(parts[name])["library_size"] = matrix["librarySizes"].copy()
        return self._build_mudata(parts, options, output) if self.is_multimodal else parts[name]

    def _annotate(
        self, metacells: AnnData, index: int, design: StudyDesign, output: Output
    ) -> None:
        geometry = self.geometries[index]
        cells = geometry.cells
        indices = match_barcodes(self.cells.obs_names, cells.obs_names, "the MuData")
        rows: NDArray[np.int32] = compose_indices(output["membership"], indices)
        geometry.write(metacells, output["geometries"][index])
        add_annotations(metacells, self.cells, design, self.inherited, output)
        record_members(metacells, cells, rows)

    def _build_modality(self, name: str, options: Options, output: Output) -> AnnData:
        index = list(self.matrices).index(name)
        cells, counts, design = self.geometries[index].cells, self.matrices[name], self.design
        if self.is_multimodal:
            design = replace(design, modality=parse_modality(name) or infer_modality(counts.var))
            if isinstance(self.cells, MultimodalView):
                counts = find_counts(cells, options["layer"], counts.modality)
        metacells = build_anndata(
            "aggregate", options, output, output["metacells"], counts.var.copy()
        )
        self._annotate(metacells, index, design, output)
        register_source_cells(metacells, cells, counts)
        return metacells

    def _build_mudata(self, parts: dict[str, AnnData], options: Options, output: Output) -> AnnData:
        from mudata import MuData

        mudata = MuData(parts, uns=create_origin_records("aggregate", options, output))
        mudata.obs = build_frame(output["obs"], output["metacells"]).drop(columns="library_size")
        self._annotate(metacells := cast("AnnData", mudata), -1, self.design, output)
        return metacells


def _read_geometries(cells: AnnData, names: list[str], is_multimodal: bool) -> list[Geometry]:
    objects = [cells] * (len(names) + is_multimodal)
    if is_multimodal and isinstance(cells, MultimodalView):
        modalities = (cells.mod[find_modality_name(cells.mod, name)] for name in names)
        objects[:-1] = map(cells.select_object, modalities)
    return [Geometry(adata, cells.obs_names) for adata in objects]


def create_plan(adata: AnnData, options: Options) -> Plan:
    notes: list[str] = []
    layer, names = options["layer"], options["modality"]
    is_multimodal = len(names) > 1 if names else isinstance(adata, MultimodalView)
    if is_multimodal:
        if find_spec("mudata") is None:
            raise MetacellError("Several modalities need the package mudata. Install it.")
        names = names or list_count_modalities(unwrap(adata), layer, notes)
        matrices = find_aligned_counts(adata, layer, names, notes)
    else:
        counts = find_counts(adata, layer, names and names[0])
        notes += counts.notes
        inferred = infer_modality(counts.var)
        matrices = {names[0] if names and inferred == "rna" else inferred: counts}
    design = resolve_design(adata, options | {"modality": list(matrices)}, notes)
    metacells = read_metacells(adata, options["key"], options["groupby"], notes)
    inherited = read_inherited_columns(adata, design, options["groupby"], options["key"])
    primary, *others = matrices
    geometries = _read_geometries(unwrap(adata), list(matrices), is_multimodal)
    builder = _Builder(unwrap(adata), matrices, design, inherited, is_multimodal, geometries)
    return Plan(
        {
            **inherited,
            **_read_test(adata, options, metacells, notes),
            "metacells": metacells,
            "otherMatrices": others,
            "geometries": [geometry.encode() for geometry in geometries],
        },
        matrices[primary],
        notes,
        matrices={name: matrices[name] for name in others},
        extra_output={"build": builder},
        design=design,
    )
