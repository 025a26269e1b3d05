"""Times an installed `metaq-sc` 1.0.6 on the CPU. See timing.py for the usage."""

import anndata as ad
import numpy as np
import torch
from MetaQ_sc.data_utils import MetaQDataset, preprocess
from MetaQ_sc.engine import inference, train_one_epoch
from MetaQ_sc.model import MetaQ
from timing import time_partition
from torch.utils.data import DataLoader

EPOCH_COUNT = 300
TOLERANCE = 1e-5
STABLE_EPOCH_COUNT = 10


def compute_labels(adata: ad.AnnData, gamma: float) -> np.ndarray:
    """Train as `run_metaq` does by default, without its files, figures and loader processes."""
    torch.manual_seed(1)
    inputs, size_factors, counts, _ = preprocess(adata, "RNA")
    print(f"{inputs.shape[1]} genes")
    dataset = MetaQDataset([inputs], [size_factors], [counts])
    model = MetaQ([inputs.shape[1]], ["RNA"], round(len(dataset) / gamma))
    model.quantizer.init_codebook(None, "Random")
    model.copy_decoder_q()
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3, weight_decay=1e-2)
    batches = DataLoader(dataset, batch_size=512, shuffle=True, drop_last=True)
    previous_losses, stable_count = np.full(2, np.inf), 0
    for epoch in range(1, EPOCH_COUNT):
        reconstruction, codebook = train_one_epoch(model, ["RNA"], batches, optimizer, epoch, "cpu")
        losses = np.array([reconstruction, codebook.item()])
        if np.abs(losses - previous_losses).max() > TOLERANCE:
            previous_losses, stable_count = losses, 0
        elif (stable_count := stable_count + 1) == STABLE_EPOCH_COUNT:
            break
    return inference(model, ["RNA"], DataLoader(dataset, batch_size=2048), "cpu")[1]


if __name__ == "__main__":
    time_partition(compute_labels)
