"""Times whole calls relative to B, the time of one detect by the NumPy baseline."""

import sys

import pandas as pd

from ..common import SHARED, measure_baseline_seconds
from .data import format_load_code
from .kernel import CellError, measure_first_and_later

DISTRIBUTION_FREE = 'null_model="distribution_free"'
SWEEP = 'ml.optimize(adata, methods="supercell", gammas=range(2, 101), rule="{}");'


def list_cases(files, cell_count):
    """Return the setup code, the timed code and the default repeat count of each row."""
    planted = format_load_code(SHARED / "data/planted_13k.h5ad")
    large = format_load_code(files.get_cells_path(cell_count))
    partitioned = f"{large}ml.partition(adata);"
    return {
        "detect": (planted, 'ml.detect(adata, "planted");', 3),
        'detect, rule="mcrigor"': (planted, 'ml.detect(adata, "planted", rule="mcrigor");', 3),
        f"detect, {DISTRIBUTION_FREE}": (
            planted,
            f'ml.detect(adata, "planted", {DISTRIBUTION_FREE});',
            3,
        ),
        "refine": (planted, 'ml.refine(adata, "planted");', 3),
        f"refine, {DISTRIBUTION_FREE}": (
            planted,
            f'ml.refine(adata, "planted", {DISTRIBUTION_FREE});',
            1,
        ),
        "Sweep of 99 gammas": (planted, SWEEP.format("calibrated"), 1),
        'Sweep of 99 gammas, rule="mcrigor"': (planted, SWEEP.format("mcrigor"), 1),
        f"{cell_count:,} cells: partition and detect, gamma 50": (
            large,
            "ml.partition(adata, gamma=50); ml.detect(adata);",
            1,
        ),
        f"{cell_count:,} cells: detect after partition": (partitioned, "ml.detect(adata);", 1),
        f"{cell_count:,} cells: refine after partition": (partitioned, "ml.refine(adata);", 1),
    }


def measure_other_checkout(checkout, case, later_seconds):
    """Return the columns for `checkout`, or none if the call fails there, as a new option does."""
    try:
        first, later = measure_first_and_later(*case, checkout)
    except CellError as error:
        print(f"Omitted for --checkout {checkout}: {error}", file=sys.stderr)
        return {}
    return {
        "Other checkout, first call, s": first.seconds,
        "Other checkout, later calls, s": later.seconds,
        "Speed-up of later calls": later.seconds / later_seconds,
    }


def measure_baseline(files, options):
    if (unit_seconds := measure_baseline_seconds()) is None:
        return
    rows = {}
    for name, (setup_code, code, repeat_count) in list_cases(files, options.cells).items():
        case = setup_code, code, options.repeats or repeat_count
        first, later = measure_first_and_later(*case)
        rows[name] = {
            "First call, s": first.seconds,
            "Later calls, s": later.seconds,
            "B / first": unit_seconds / first.seconds,
            "B / later": unit_seconds / later.seconds,
        }
        if options.checkout:
            rows[name] |= measure_other_checkout(options.checkout, case, later.seconds)
    title = f"Comparison with the NumPy baseline, B = {unit_seconds:.2f} s"
    yield title, pd.DataFrame(rows).T.rename_axis("Call")
