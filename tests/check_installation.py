"""Runs the main jobs on an installed package, in an environment with no test dependencies."""

import importlib
import pkgutil
import sys
import warnings
from pathlib import Path

import metacell_lab as ml

assert Path(ml.__file__).is_relative_to(sys.prefix), f"{ml.__file__} is not the installed package"
assert Path(sys.prefix, "share/jupyter/labextensions/metacell-lab/package.json").exists()

# This environment has the latest libraries, which the test dependencies can hold back elsewhere.
for category in (DeprecationWarning, FutureWarning):
    warnings.filterwarnings("error", category=category, module="metacell_lab")

# An import of an undeclared dependency fails here. Only the cluster package needs an extra.
for module in pkgutil.walk_packages(ml.__path__, "metacell_lab."):
    if not module.name.startswith("metacell_lab.cluster"):
        importlib.import_module(module.name)

ml.settings.progress = False
ml.settings.workers = 2
cells = ml.datasets.demo()
ml.partition(cells, groupby=["donor", "condition"])
detection = ml.detect(cells)
assert detection.table["size"].sum() == cells.n_obs
assert "image/svg+xml" in detection._repr_mimebundle_()
assert ml.network(ml.aggregate(cells)).modules.nunique() > 2
print(detection.summary)
