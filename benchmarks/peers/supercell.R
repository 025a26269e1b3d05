# Times an installed SuperCell, from counts to labels, and prints JSON.
# Usage: Rscript supercell.R COUNTS.mtx GAMMA
# COUNTS is cells by genes. Reading it is not timed.
suppressPackageStartupMessages({
  library(Matrix)
  library(SuperCell)
})

arguments <- commandArgs(trailingOnly = TRUE)
counts <- as(t(readMM(arguments[1])), "CsparseMatrix")
dimnames(counts) <- list(paste0("gene", seq_len(nrow(counts))), paste0("cell", seq_len(ncol(counts))))

timing <- system.time({
  counts@x <- log1p(1e4 * counts@x / rep(colSums(counts), diff(counts@p)))
  labels <- SCimplify(counts, gamma = as.numeric(arguments[2]))$membership
})
cat(sprintf(
  '{"seconds": %.3f, "cpu_seconds": %.3f, "metacells": %d}\n',
  timing[["elapsed"]], timing[["user.self"]] + timing[["sys.self"]], length(unique(labels))
))
