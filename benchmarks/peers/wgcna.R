# Times the installed WGCNA package, and prints seconds as JSON.
#
#   Rscript wgcna.R network VALUES.csv
#   Rscript wgcna.R preservation VALUES.csv TEST.csv MODULES.csv [PERMUTATIONS]
#
# Values are log-normalized, metacells by genes, with names in the first column. MODULES.csv holds
# a gene and its module in each row. Link R to OpenBLAS for a fair comparison.
suppressPackageStartupMessages(library(WGCNA))

arguments <- commandArgs(trailingOnly = TRUE)
read_table <- function(path) read.csv(path, row.names = 1, check.names = FALSE)
measure_seconds <- function(call) system.time(capture.output(invisible(call)))[["elapsed"]]

time_network <- function(values) {
  threshold_seconds <- measure_seconds(
    fit <- pickSoftThreshold(values, powerVector = c(1:10, seq(12, 30, 2)), networkType = "signed")
  )
  power <- if (is.na(fit$powerEstimate)) 12 else fit$powerEstimate
  module_seconds <- measure_seconds(
    blockwiseModules(values, power = power, networkType = "signed", maxBlockSize = ncol(values))
  )
  c(
    power = power, soft_threshold = threshold_seconds, modules = module_seconds,
    seconds = threshold_seconds + module_seconds
  )
}

time_preservation <- function(values, test, modules, permutations) {
  c(permutations = permutations, seconds = measure_seconds(modulePreservation(
    list(reference = list(data = values), test = list(data = test)), list(reference = modules),
    networkType = "signed", nPermutations = permutations, quickCor = 0,
    savePermutedStatistics = FALSE, verbose = 0
  )))
}

values <- as.matrix(read_table(arguments[2]))
measurements <- switch(arguments[1],
  network = time_network(values),
  preservation = time_preservation(
    values, as.matrix(read_table(arguments[3])), read_table(arguments[4])[colnames(values), 1],
    if (length(arguments) > 4) as.integer(arguments[5]) else 100
  ),
  stop("The first argument is ", arguments[1], "; expected network or preservation.")
)
fields <- paste0('"', names(measurements), '": ', round(measurements, 3), collapse = ", ")
cat(sprintf('{%s, "blas": "%s"}\n', fields, extSoftVersion()[["BLAS"]]))
