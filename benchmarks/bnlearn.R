# Usage: Rscript bnlearn.R <data.csv> <method> <discrete: True or False> [targets ...]
# Prints the CPU seconds taken, then one tab-separated pair of nodes a line: the arcs
# of the graph or, for a local method, each target with each member of its blanket.
suppressMessages(library(bnlearn))
arguments <- commandArgs(trailingOnly = TRUE)
method <- arguments[2]
discrete <- as.logical(arguments[3])
targets <- arguments[-(1:3)]
data <- read.csv(
  arguments[1],
  colClasses = if (discrete) "factor" else "numeric", check.names = FALSE
)
# bnlearn refuses a factor with one level, and such a column is in no blanket.
data <- data[vapply(data, function(column) length(unique(column)) > 1, TRUE)]

blankets <- function(algorithm) {
  do.call(rbind, lapply(intersect(targets, names(data)), function(target) {
    members <- learn.mb(data, target, method = algorithm, alpha = 0.01)
    cbind(rep(target, length(members)), members)
  }))
}

seconds <- function() sum(proc.time()[c("user.self", "sys.self")])
start <- seconds()
pairs <- switch(method,
  "iamb" = blankets("iamb"),
  "iamb-fdr" = blankets("iamb.fdr"),
  "tabu-bayes" = arcs(tabu(data, score = if (discrete) "bde" else "bge")),
  "tabu-bic" = arcs(tabu(data, score = if (discrete) "bic" else "bic-g")),
  "h2pc" = arcs(h2pc(data))
)
cat(seconds() - start, "\n")
write.table(pairs, sep = "\t", quote = FALSE, row.names = FALSE, col.names = FALSE)
