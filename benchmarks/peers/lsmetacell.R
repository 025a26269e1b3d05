# Times an installed lsmetacell within groups, and prints JSON.
# Usage: Rscript lsmetacell.R COUNTS.mtx GROUPS.txt GAMMA
# COUNTS is cells by genes, and GROUPS has a line for each cell. Reading them is not timed.
suppressPackageStartupMessages(library(lsmetacell))

arguments <- commandArgs(trailingOnly = TRUE)
counts <- t(as.matrix(Matrix::readMM(arguments[1])))
colnames(counts) <- seq_len(ncol(counts))
groups <- readLines(arguments[2])
metacell_count <- round(ncol(counts) / as.numeric(arguments[3]))

timing <- system.time(
  metacells <- suppressMessages(lib_stabilized_metacells_by_group(counts, metacell_count, groups))
)
depths <- colSums(metacells)
cat(sprintf(
  '{"seconds": %.3f, "cpu_seconds": %.3f, "metacells": %d, "library_size_cv": %.4f}\n',
  timing[["elapsed"]], timing[["user.self"]] + timing[["sys.self"]], length(depths), sd(depths) / mean(depths)
))
