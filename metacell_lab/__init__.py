"""Build, test and tune metacells, and find gene networks, on an AnnData."""

from . import datasets
from .errors import MetacellError
from .html_report import report
from .io.export import export_partitions
from .io.export_10x import export_10x
from .jobs.aggregate import aggregate, neighbourhoods
from .jobs.coexpression import coexpression
from .jobs.coexpression_result import Coexpression
from .jobs.compactness import CompactnessResult, compactness
from .jobs.compare import Comparison, compare
from .jobs.detect import Detection, detect
from .jobs.differential import DifferentialResult, differential
from .jobs.embedding import embedding
from .jobs.enrichment import Enrichment, enrichment
from .jobs.explain import Explanation, explain
from .jobs.links import LinksResult, links
from .jobs.module_scores import ModuleScoresResult, module_scores
from .jobs.network import network
from .jobs.network_result import NetworkResult
from .jobs.optimize import Sweep, optimize
from .jobs.partition import PartitionResult, partition
from .jobs.preservation import PreservationResult, preservation
from .jobs.refine import refine
from .jobs.simulate import simulate
from .jobs.traits import TraitsResult, traits
from .jobs.trends import TrendsResult, trends
from .magic import load_ipython_extension
from .magic import register_if_interactive as _register_if_interactive
from .preferences import settings
from .runtime.deno_host import BUNDLES as _BUNDLES
from .store.archive import load
from .transfer import transfer

__all__ = [
    "Coexpression",
    "CompactnessResult",
    "Comparison",
    "Detection",
    "DifferentialResult",
    "Enrichment",
    "Explanation",
    "LinksResult",
    "MetacellError",
    "ModuleScoresResult",
    "NetworkResult",
    "PartitionResult",
    "PreservationResult",
    "Sweep",
    "TraitsResult",
    "TrendsResult",
    "aggregate",
    "coexpression",
    "compactness",
    "compare",
    "datasets",
    "detect",
    "differential",
    "embedding",
    "enrichment",
    "explain",
    "export_10x",
    "export_partitions",
    "links",
    "load",
    "load_ipython_extension",
    "module_scores",
    "neighbourhoods",
    "network",
    "optimize",
    "partition",
    "preservation",
    "refine",
    "report",
    "settings",
    "simulate",
    "traits",
    "transfer",
    "trends",
]
__version__ = (_BUNDLES / "version.txt").read_text(encoding="ascii")

_register_if_interactive()
