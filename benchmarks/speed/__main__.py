"""Print the speed benchmarks as Markdown tables: python -m benchmarks.speed [TABLE ...]"""

import argparse
import tempfile
from pathlib import Path

import metacell_lab as ml

from ..common import format_markdown
from . import baseline, interfaces, kernels, peers, scaling
from .data import DATASETS, InputFiles

TABLES = {
    "baseline": baseline.measure_baseline,
    "scaling": scaling.measure_scaling,
    "peers": peers.measure_peers,
    "kernels": kernels.measure_kernels,
    "interfaces": interfaces.measure_interfaces,
}


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    add_option = parser.add_argument
    add_option("tables", nargs="*", metavar="TABLE", help=f"any of {', '.join(TABLES)}")
    add_option("--seed", type=int, help="the seed of the simulated data; random by default")
    add_option("--repeats", type=int, help="the number of repeated measurements of each call")
    add_option(
        "--cells",
        type=int,
        default=130_000,
        help="baseline, scaling: the cell count of the large simulated dataset",
    )
    add_option(
        "--checkout",
        type=Path,
        metavar="PATH",
        help="baseline: another built checkout to time in the same run",
    )
    add_option("--gamma", type=int, default=50, help="scaling: the gamma of the partition")
    add_option(
        "--workers",
        type=int,
        nargs="+",
        default=[2],
        help="scaling: the worker counts to compare with one worker",
    )
    add_option(
        "--skip",
        nargs="+",
        choices=interfaces.OPTIONAL_JOBS,
        default=[],
        metavar="JOB",
        help=f"scaling, interfaces: any of {', '.join(interfaces.OPTIONAL_JOBS)}",
    )
    add_option("--data", nargs="+", choices=DATASETS, default=DATASETS, help="interfaces: datasets")
    add_option(
        "--interfaces",
        nargs="+",
        choices=interfaces.INTERFACES,
        default=interfaces.INTERFACES,
        help="interfaces: the interfaces to time",
    )
    add_option("--seacells-python", default="python", help="peers: a Python that has SEACells")
    options = parser.parse_args()
    if unknown := sorted(set(options.tables) - set(TABLES)):
        parser.error(f"unknown TABLE {', '.join(unknown)}; expected any of {', '.join(TABLES)}")
    if options.repeats is not None and options.repeats < 1:
        parser.error(f"--repeats {options.repeats} is invalid; expected at least 1")
    if min(options.workers) < 2:
        parser.error(f"--workers {min(options.workers)} is invalid; expected at least 2")
    if options.checkout and not (options.checkout / "metacell_lab/bundles").is_dir():
        parser.error(
            f"--checkout {options.checkout} has no metacell_lab/bundles; "
            "run `node scripts/build-engine.mjs` in it"
        )
    return options


def main():
    options = parse_options()
    ml.settings.progress = False
    with tempfile.TemporaryDirectory() as directory:
        files = InputFiles(Path(directory), options.seed)
        print(f"Simulated data has seed {files.seed}.\n")
        for name in options.tables or TABLES:
            for title, table in TABLES[name](files, options):
                print(f"### {title}\n\n{format_markdown(table, digits=2)}\n", flush=True)


if __name__ == "__main__":
    main()
