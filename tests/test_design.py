"""The study design that is proposed from `obs`."""

import anndata as ad
import numpy as np
import pandas as pd
import pytest
from shared_data import get_shared_path

import metacell_lab as ml
from metacell_lab.io.design import ROLES, resolve_design

CELLS = np.arange(240)
DONOR = CELLS // 30
PAIRED = np.where(CELLS % 2, "stim", "ctrl")
UNPAIRED = np.where(DONOR < 4, "normal", "COVID-19")
CELL_TYPE = np.array(["T", "B", "NK"])[CELLS % 3]
SAMPLE = np.char.add(DONOR.astype(str), PAIRED)
CROSSED_BATCH = CELLS // 6 % 2


def create_adata(columns):
    return ad.AnnData(obs=pd.DataFrame(columns, CELLS.astype(str)))


def get_roles(adata, **options):
    design = resolve_design(adata, options, [])
    return {role: column for role in ROLES if (column := design.get_column(role))}


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        (
            {"cell_type_ontology_term_id": CELL_TYPE, "cell_type": CELL_TYPE, "donor_id": DONOR}
            | {"disease": UNPAIRED, "assay": "10x"},
            {"donor": "donor_id", "condition": "disease", "cell_type": "cell_type"},
        ),
        (
            {"orig.ident": PAIRED, "stim": PAIRED, "seurat_annotations": CELL_TYPE},
            {"condition": "stim", "cell_type": "seurat_annotations"},
        ),
        ({"orig.ident": PAIRED}, {"condition": "orig.ident"}),
        (
            {"orig.ident": DONOR, "diagnosis": UNPAIRED},
            {"donor": "orig.ident", "condition": "diagnosis"},
        ),
        (
            {"sample": SAMPLE, "batch": SAMPLE, "PatientID": DONOR, "treatment": PAIRED},
            {"donor": "PatientID", "condition": "treatment"},
        ),
        (
            {"patient": DONOR, "batch": DONOR // 4, "disease": UNPAIRED},
            {"donor": "patient", "condition": "disease"},
        ),
        (
            {"patient": DONOR, "batch": CROSSED_BATCH, "disease": UNPAIRED},
            {"donor": "patient", "condition": "disease", "batch": "batch"},
        ),
        ({"batch": DONOR, "disease": UNPAIRED}, {"donor": "batch", "condition": "disease"}),
        ({"sample": CELL_TYPE, "celltype": CELL_TYPE}, {"cell_type": "celltype"}),
        ({"sample": SAMPLE}, {}),
        ({"donor_id": "d1", "sample": DONOR}, {}),
        ({"status": np.where(CELLS % 9, "singlet", "doublet"), "sample_id": CELLS}, {}),
    ],
)
def test_proposal_follows_names_and_never_absorbs_biology(columns, expected):
    assert get_roles(create_adata(columns)) == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("atac_bonemarrow_granja", {"donor": "sample", "cell_type": "cell_type"}),
        (
            "brain_asd_velmeshev",
            {"donor": "donor", "condition": "diagnosis", "cell_type": "cell_type"},
        ),
        ("pbmc_facs_zheng", {"cell_type": "celltype"}),
        ("smartseq_embryo_deng", {"condition": "stage"}),
        ("snare_cortex_rna", {"batch": "batch", "cell_type": "cell_type"}),
    ],
)
def test_proposal_on_real_studies(name, expected):
    assert get_roles(ad.read_h5ad(get_shared_path(f"data/{name}.h5ad"), backed="r")) == expected


def test_options_override_and_disable_roles():
    adata = create_adata({"donor": DONOR, "stim": PAIRED, "kind": CELL_TYPE, "age": CELLS / 7})
    assert get_roles(adata, donor=False, cell_type="kind") == {
        "condition": "stim",
        "cell_type": "kind",
    }
    design = resolve_design(adata, {"batch": CROSSED_BATCH}, [])
    assert design.read_factor(adata, "batch")["codes"].tolist() == CROSSED_BATCH.tolist()
    with pytest.raises(ml.MetacellError, match="Did you mean 'donor'"):
        get_roles(adata, donor="Donor")
    with pytest.raises(ml.MetacellError, match="donor='age' is continuous"):
        get_roles(adata, donor="age")
