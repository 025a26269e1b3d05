"""Compares the throughput of the hot kernels with the peak of WebAssembly SIMD on one core."""

import json
import subprocess

import deno
import pandas as pd

from ..common import CHECKOUT


def measure_kernels(files, options):
    peak_path = files.directory / "peak.wasm"
    flags = ["-O3", "--runtime", "stub", "--enable", "simd", "--outFile", peak_path]
    subprocess.run(["npx", "asc", "benchmarks/speed/peak.ts", *flags], cwd=CHECKOUT, check=True)
    command = [deno.find_deno_bin(), "run", "--no-config", "--no-lock", "--allow-read"]
    command += ["benchmarks/speed/kernels.mjs", "build/assembly.wasm", peak_path]
    rates = json.loads(subprocess.check_output(command, cwd=CHECKOUT))
    table = pd.DataFrame(rates, ["Billions per second", "Peak"]).T.rename_axis("Kernel")
    table["Fraction of peak"] = table["Billions per second"] / table["Peak"]
    yield "Kernels on one core", table
