"""Compare the partition methods: python -m benchmarks.validation [TABLE ...]"""

import argparse

import metacell_lab as ml

from ..common import format_markdown
from . import (
    comparison,
    correlations,
    module_nulls,
    module_tests,
    partitions,
    planted_modules,
    rare,
    real_modules,
    study_designs,
    trends,
)
from .measures import METHODS

TABLES = {
    "headline": partitions.measure_headline,
    "originals": partitions.measure_originals,
    "partitions": partitions.measure_all_data_sets,
    "atac": partitions.measure_atac,
    "brain": comparison.compare_on_brain,
    "rare": rare.measure_rare_populations,
    "groups": study_designs.measure_small_groups,
    "joint": study_designs.measure_joint_partitions,
    "null": correlations.measure_false_positives,
    "grouped-null": correlations.measure_grouped_false_positives,
    "network": correlations.measure_known_networks,
    "bias": correlations.measure_bias_by_depth_variance,
    "traits": module_tests.measure_traits,
    "preservation": module_tests.measure_preservation,
    "cscore": module_tests.measure_cscore,
    "trends": trends.measure_trends,
    "modules": planted_modules.measure_recovery,
    "modules-metacells": planted_modules.measure_recovery_on_metacells,
    "modules-other": planted_modules.measure_other_designs,
    "modules-peers": planted_modules.compare_with_peers,
    "modules-null": module_nulls.count_false_modules,
    "modules-real": real_modules.compare_with_wgcna,
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("tables", nargs="*", metavar="TABLE", help=f"of {', '.join(TABLES)}")
parser.add_argument("--seeds", type=int, default=3, help="the number of seeds to average")
parser.add_argument("--scorer", choices=["engine", "numpy"], default="engine")
parser.add_argument("--methods", nargs="+", default=METHODS, help="the methods to compare")
parser.add_argument(
    "--data",
    nargs=2,
    action="append",
    metavar=("H5AD", "COLUMN"),
    help="another data set and its column of true labels, for the partitions tables",
)
options = parser.parse_args()
if unknown := set(options.tables) - set(TABLES):
    parser.error(f"no table is named {', '.join(unknown)}")

ml.settings.progress = False
for name in options.tables or TABLES:
    for title, table in TABLES[name](options):
        print(f"### {title}\n\n{format_markdown(table)}\n", flush=True)
