"""Measures how time and memory scale with the cell count and the worker count."""

import pandas as pd

from .data import format_load_code
from .kernel import start_kernel

PREDICTED_CORE_COUNT = 16
CALLS = {
    "partition": "ml.partition(adata, gamma={gamma});",
    "detect": "ml.detect(adata);",
    "refine": "ml.refine(adata);",
    "network": 'ml.network(adata, donor="donor", condition="condition");',
    "differential": 'ml.differential(adata, "condition", donor="donor", groupby="cell_type");',
}
# Empties the engine's caches, and starts its workers on unrelated counts.
RESTART_ENGINE = "ml.runtime.engine.host.stop(); ml.detect(ml.datasets.demo());"


def estimate_serial_fraction(speedup, worker_count):
    """Solve Amdahl's law for the serial fraction (the Karp-Flatt metric), clamped to [0, 1].

    With one worker, Python and the coordinator still run concurrently with it on another core.
    That lowers `speedup`, so the estimate is biased upward.
    """
    return min(max((worker_count / speedup - 1) / (worker_count - 1), 0.0), 1.0)


def predict_speedup(serial_fraction, core_count):
    return 1 / (serial_fraction + (1 - serial_fraction) / core_count)


def measure_jobs(cells_path, worker_count, options):
    """Return each job's fastest measurement, with new counts and with cached counts."""
    setup_code = format_load_code(cells_path, include_design=True)
    measurements = {}
    with start_kernel(f"{setup_code}ml.settings.workers = {worker_count}") as measure_cell:
        for job, template in CALLS.items():
            if job in options.skip:
                continue
            code, new, cached = template.format(gamma=options.gamma), [], []
            for _ in range(options.repeats or 2):
                measure_cell(RESTART_ENGINE)
                new.append(measure_cell(code))
                cached.append(measure_cell(code))
            measurements[f"{job}, new counts"] = min(new)
            measurements[f"{job}, cached counts"] = min(cached)
    return measurements


def tabulate_growth(small, large, small_cell_count, large_cell_count):
    rows = {
        name: {
            f"{small_cell_count:,} cells, s": small[name].seconds,
            f"{large_cell_count:,} cells, s": large[name].seconds,
            "Time ratio": large[name].seconds / small[name].seconds,
            "Memory ratio": large[name].megabytes / small[name].megabytes,
        }
        for name in large
    }
    return pd.DataFrame(rows).T.rename_axis("Job")


def tabulate_speedup(serial, parallel, worker_count):
    rows = {}
    for name in serial:
        speedup = serial[name].seconds / parallel[name].seconds
        serial_fraction = estimate_serial_fraction(speedup, worker_count)
        predicted_speedup = predict_speedup(serial_fraction, PREDICTED_CORE_COUNT)
        rows[name] = {
            "1 worker, s": serial[name].seconds,
            f"{worker_count} workers, s": parallel[name].seconds,
            "Speed-up": speedup,
            "Serial fraction": serial_fraction,
            f"Predicted speed-up on {PREDICTED_CORE_COUNT} cores": predicted_speedup,
        }
    return pd.DataFrame(rows).T.rename_axis("Job")


def measure_scaling(files, options):
    large_path = files.get_cells_path(options.cells)
    serial = measure_jobs(large_path, 1, options)
    for worker_count in options.workers:
        parallel = measure_jobs(large_path, worker_count, options)
        title = f"Speed-up with {worker_count} workers, on {options.cells:,} cells"
        yield title, tabulate_speedup(serial, parallel, worker_count)
    small_cell_count = options.cells // 10
    small = measure_jobs(files.get_cells_path(small_cell_count), worker_count, options)
    title = f"Ten times the cells, with {worker_count} workers"
    yield title, tabulate_growth(small, parallel, small_cell_count, options.cells)
