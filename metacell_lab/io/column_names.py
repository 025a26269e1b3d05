"""Recognizes the role of an `obs` column from its name."""

import re

_ID = r"(_?(id|ids|uuid|name|number|num|no|code|label))?"
# Patterns match a whole name after `normalize_name`. Each tuple is in descending priority.
DONOR_NAMES = (
    rf"(donor|patient|individual|subject|participant){_ID}",
    rf"(mouse|animal|person|ind|indiv|volunteer){_ID}|projid|ind_cov",
    r"(\w+_)?(donor|patient|individual|subject|participant)_id",
)
SAMPLE_NAMES = (rf"(bio)?sample{_ID}", r"orig_ident", rf"((bio\w*_)?replicate|rep|specimen){_ID}")
CONDITION_NAMES = (
    r"conditions?|cond",
    r"treatment|treated|stim(ulus|ulation|ulated)?|perturbation",
    r"(clinical_)?(disease|diagnosis|dx)(_(state|status|group|label|type))?|case_control",
    r"genotype|phenotype|(?!batch)\w+_(condition|treatment)|(treatment|stim|condition)_\w+",
    r"(infection_|health_)?status|(sample_|experimental_)?groups?",
    r"time(_?point)?|day|stage",
)
CELL_TYPE_NAMES = (
    r"cell_?(type|line)s?",
    r"(?!.*ontology).*cell_?type.*|cell_ontology_class",
    r"(\w+_)?annot(ation)?s?(_\w+)?|(bulk_|predicted_|cell_)?labels?|majority_voting|subclass",
    r".*cell_?type.*",
    r"(\w+_)?(leiden|louvain|clusters?)(_\w+)?",
)
BATCH_NAMES = (
    rf"batch(es)?{_ID}",
    r"\w+_batch|batch_\w+",
    rf"((seq|sequencing|10x)_)?(lane|pool|run|plate|flowcell|chemistry){_ID}",
    rf"(study|dataset|assay|tech|technology){_ID}",
)
COVARIATE_NAMES = (r"(brain_)?region|tissue|organ|sort(ed)?(_\w+)?|population",)
_OTHER_LABEL_NAMES = (r"sex|gender|phase|\w+_(id|idents?|code|class|type)|\w*snn_res\w*",)
PARTITION_NAMES = ("metacell", "metacell_(best|refined)", "sea_?cell")
DERIVED_NAME = re.compile(r".*_(verdict|purity|truth|colors?|score|count|counts)")


def normalize_name(name: str) -> str:
    """Convert "orig.ident", "PatientID" or "rna:Cell type" to snake case without the prefix."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name.rpartition(":")[2])
    return re.sub(r"[\W_]+", "_", words).strip("_").casefold()


def is_time_name(name: str) -> bool:
    return bool(re.fullmatch(CONDITION_NAMES[-1], normalize_name(name)))


def is_label_name(name: str, *, samples_only: bool = False) -> bool:
    """Test whether a column name indicates categories, even if the values are numbers."""
    patterns: tuple[str, ...] = DONOR_NAMES + SAMPLE_NAMES + BATCH_NAMES + CONDITION_NAMES[:-1]
    if not samples_only:
        patterns += CELL_TYPE_NAMES + COVARIATE_NAMES + _OTHER_LABEL_NAMES
    text = normalize_name(name)
    return not DERIVED_NAME.fullmatch(text) and any(re.fullmatch(p, text) for p in patterns)
