"""Times every job in JupyterLab, from the user's action until its figure is rendered."""

import json
import os
import subprocess
from statistics import median
from typing import NamedTuple

import pandas as pd

from ..common import CHECKOUT
from ..meter import Meter
from .data import format_load_code

INTERFACES = ["Python", "Magic", "Panel"]
# No other job depends on the results of these, except that skipping "network" skips its dependents.
OPTIONAL_JOBS = [
    *("coexpression", "compactness", "compare", "differential", "embedding", "enrichment"),
    *("links", "module_scores", "neighbourhoods", "network", "optimize", "preservation"),
    *("refine", "simulate", "traits", "trends"),
]
NETWORK_DEPENDENTS = {"traits", "preservation", "enrichment", "module_scores"}
# A new seed in each round prevents these jobs and their dependents from reusing cached results.
SEEDED_JOBS = {"partition", "optimize", "compare"}


class Variable(str):
    """An option value that is a variable of the notebook."""

    def __repr__(self):
        return str(self)


class Call(NamedTuple):
    job: str
    argument: str
    """The source code of the first positional argument."""
    options: dict
    target: str | None = None
    """The variable to which the result is assigned."""


# Untimed calls only provide the input of later calls.
UNTIMED_PREFIX = "untimed "


def list_shared_calls(gene_sets_path):
    """Return the calls that all three interfaces run, by row name, in dependency order."""
    return {
        "partition": Call("partition", "adata", {}),
        "detect": Call("detect", "adata", {}),
        "explain": Call("explain", "adata", {"metacell": "mc1"}),
        "coexpression": Call("coexpression", "adata", {}),
        "aggregate": Call("aggregate", "adata", {}, "metacells"),
        "network, WGCNA": Call("network", "metacells", {"method": "wgcna", "n_genes": 2000}),
        "traits": Call("traits", "metacells", {"traits": "age"}),
        "preservation": Call("preservation", "metacells", {}),
        "enrichment": Call("enrichment", "metacells", {"gene_sets": str(gene_sets_path)}),
        "refine": Call("refine", "adata", {}),
        "optimize": Call("optimize", "adata", {"gammas": [10, 20, 50]}),
    }


def list_notebook_calls(annotation_path):
    """Return the calls that only Python and the magic run, on cells with design columns."""
    design = {"condition": "condition", "donor": "donor"}
    compared = {"methods": ["balanced", "supercell"], "truth": "cell_type", "n_seeds": 1}
    multiome = {"atac": Variable("peaks"), "annotation": str(annotation_path)}
    return {
        f"{UNTIMED_PREFIX}partition": Call("partition", "adata", {}),
        "network, calibrated, on cells": Call("network", "adata", design),
        "module_scores": Call("module_scores", "adata", {"network": Variable("adata")}),
        "differential": Call("differential", "adata", design | {"groupby": "cell_type"}),
        "trends": Call("trends", "adata", {"time": "time"}),
        "links": Call("links", "adata", multiome),
        "compare": Call("compare", "adata", compared),
        "compactness": Call("compactness", "adata", {}),
        "embedding": Call("embedding", "adata", {"color": "cell_type"}),
        "neighbourhoods": Call("neighbourhoods", "adata", {}, "neighbourhoods"),
        "simulate": Call("simulate", '"null"', {"reference": Variable("adata")}, "simulated"),
    }


def format_python_call(call):
    return f"ml.{call.job}({call.argument}, **{call.options!r})"


def format_magic_value(value):
    if isinstance(value, list):
        return " ".join(map(format_magic_value, value))
    return f"${value}" if isinstance(value, Variable) else json.dumps(value)


def format_magic_call(call):
    flags = [f"--{name} {format_magic_value(value)}" for name, value in call.options.items()]
    return " ".join(["%metacell", call.job, call.argument, *flags])


def create_steps(calls, round_count, skipped_jobs):
    """Yield the `Step` objects of panel.spec.ts."""
    skipped_jobs = set(skipped_jobs) | (NETWORK_DEPENDENTS if "network" in skipped_jobs else set())
    for seed in range(round_count):
        for name, call in calls.items():
            if call.job in skipped_jobs:
                continue
            if call.job in SEEDED_JOBS:
                call = call._replace(options=call.options | {"seed": seed})
            assignment = f"{call.target} = " if call.target else ""
            code = {
                "Python": assignment + format_python_call(call),
                "Magic": assignment + format_magic_call(call),
            }
            yield {"name": name, "job": call.job, "options": call.options, "code": code}


def measure_steps(interface, setup_code, steps, directory):
    """Run `steps` in a new JupyterLab session, and return one row for each timed step."""
    output_path = directory / "spans.json"
    parameters = {
        "interfaceName": interface,
        "setupCode": setup_code,
        "steps": steps,
        "outputPath": str(output_path),
    }
    command = ["npx", "playwright", "test", "-c", "benchmarks/speed", "panel.spec"]
    environment = os.environ | {"METACELL_LAB_BENCHMARK": json.dumps(parameters)}
    with subprocess.Popen(command, cwd=CHECKOUT, env=environment, stdout=subprocess.PIPE) as runner:
        with Meter(runner.pid) as meter:
            log = runner.communicate()[0].decode()
        if runner.returncode:
            raise RuntimeError(f"Playwright failed for the interface {interface!r}:\n{log}")
    spans = pd.read_json(output_path, convert_dates=False, precise_float=True)
    initial_megabytes = meter.get_megabytes_at(spans.start.min())
    spans = spans[~spans["name"].str.startswith(UNTIMED_PREFIX)]
    peak_megabytes = [meter.get_peak_megabytes(span.start, span.end) for span in spans.itertuples()]
    return spans.assign(
        seconds=spans.figure - spans.start,
        total_seconds=spans.end - spans.start,
        megabytes=[megabytes - initial_megabytes for megabytes in peak_megabytes],
    )


def compute_later_median(values):
    return median(values.iloc[1:])


def tabulate_spans(spans_by_interface):
    groups = {name: spans.groupby("name", sort=False) for name, spans in spans_by_interface.items()}
    kinds = pd.concat(spans_by_interface).fillna({"kind": "none"}).groupby("name")["kind"].agg(set)
    if mismatches := kinds[kinds.map(len) > 1].to_dict():
        raise RuntimeError(f"The timers of one job stopped at different figure kinds: {mismatches}")
    columns = {
        f"{name}, s": jobs.seconds.agg(compute_later_median) for name, jobs in groups.items()
    }
    if {"Python", "Panel"} <= groups.keys():
        columns["Panel / Python"] = columns["Panel, s"] / columns["Python, s"]
    for name, jobs in groups.items():
        if name != "Magic":
            columns[f"{name}, all figures, s"] = jobs.total_seconds.agg(compute_later_median)
            columns[f"{name}, first call, s"] = jobs.seconds.first()
            columns[f"{name}, MB"] = jobs.megabytes.max().map("{:.0f}".format)
    return pd.DataFrame(columns).rename_axis("Job")


def measure_calls(calls, setup_code, interfaces, round_count, skipped_jobs, directory):
    """Return the table of `calls`, or None if there is nothing to time."""
    steps = list(create_steps(calls, round_count, skipped_jobs))
    if not interfaces or all(step["name"].startswith(UNTIMED_PREFIX) for step in steps):
        return None
    return tabulate_spans(
        {name: measure_steps(name, setup_code, steps, directory) for name in interfaces}
    )


def measure_interfaces(files, options):
    notebook_interfaces = [name for name in options.interfaces if name != "Panel"]
    for dataset in options.data:
        if (cells_path := files.get_cells_path(dataset)) is None:
            continue
        round_count = 1 + (options.repeats or (1 if dataset == "130k" else 3))
        arguments = round_count, options.skip, files.directory

        calls = list_shared_calls(files.get_gene_sets_path(dataset))
        table = measure_calls(calls, format_load_code(cells_path), options.interfaces, *arguments)
        yield f"Jobs in each interface, on {dataset}", table

        # A separate session keeps the other sessions' caches and memory equal to the panel's.
        peaks_path, annotation_path = files.get_multiome_paths(dataset)
        setup_code = format_load_code(cells_path, include_design=True)
        setup_code += f"peaks = anndata.read_h5ad({str(peaks_path)!r})"
        calls = list_notebook_calls(annotation_path)
        if (table := measure_calls(calls, setup_code, notebook_interfaces, *arguments)) is not None:
            yield f"Further jobs in Python and the magic, on {dataset}", table
