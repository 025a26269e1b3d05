"""Simulated example data."""

from anndata import AnnData

from .jobs.simulate import simulate

__all__ = ["demo", "demo_gene_sets"]

_PATHWAYS = {
    "IFN": "Interferon response",
    "CYCLE": "Cell cycle",
    "STRESS": "Stress response",
    "TCELL": "T cell markers",
    "MONO": "Monocyte markers",
    "BCELL": "B cell markers",
    "NK": "NK cell markers",
}


def demo(seed: int = 0) -> AnnData:
    """A small simulated study: 2,000 cells by 2,500 genes, from 8 donors in two conditions.

    Parameters
    ----------
    seed
        The same seed gives the same data.

    Returns
    -------
    Raw counts in `X`, and:

    `obs["state"]`, `obs["cell_type"]`, `obs["donor"]`, `obs["condition"]`, `obs["depth"]`
        The ground truth. The cells of a state differ only by sampling.
    `obs["metacell"]`, `obs["metacell_truth"]`
        Metacell labels, and whether each metacell mixes B cells with NK cells.
    `obs["gamma_5"]`, `obs["gamma_10"]`, and so on for 20, 30, 50 and 75
        Partitions for `optimize`.
    `var["true_module"]`
        Seven modules of 60 genes, which are named for them. `IFN` follows the condition.
    `obsm["X_umap"]`
        UMAP-like coordinates sampled from the ground truth. They are not computed from the counts.
    """
    return simulate(max_state_size=60, partitions=True, seed=seed)


def demo_gene_sets() -> dict[str, list[str]]:
    """Gene sets for `enrichment` on the demo, for any seed.

    Returns
    -------
    A set for each module, with two thirds of its genes and ten others, and 20 unrelated sets.
    """

    def list_genes(prefix: str, first: int, count: int) -> list[str]:
        return [f"{prefix}_{first + gene}" for gene in range(1, count + 1)]

    related = {
        name: list_genes(module, 0, 40) + list_genes("GENE", 10 * index, 10)
        for index, (module, name) in enumerate(_PATHWAYS.items())
    }
    unrelated = {f"Unrelated set {i}": list_genes("GENE", 90 * i, 50) for i in range(1, 21)}
    return related | unrelated
