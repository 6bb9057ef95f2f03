# Usage: Rscript speed.R <data.csv> <bnlearn or praznik> <calls> <targets ...>
# Prints the mean seconds that a target takes, in the best of its calls.
arguments <- commandArgs(trailingOnly = TRUE)
suppressMessages(library(arguments[2], character.only = TRUE))
data <- read.csv(arguments[1], colClasses = "factor", check.names = FALSE)
# bnlearn refuses a factor with one level.
data <- data[vapply(data, nlevels, 1L) > 1]
targets <- arguments[-(1:3)]

seconds <- function(target) {
  others <- data[names(data) != target]
  start <- Sys.time()
  switch(arguments[2],
    bnlearn = learn.mb(data, target, method = "iamb", alpha = 0.001),
    praznik = CMI(others, data[[target]], k = 5, threads = 1)
  )
  as.numeric(Sys.time() - start, units = "secs")
}

best <- function(target) min(replicate(as.integer(arguments[3]), seconds(target)))
cat(mean(vapply(targets, best, 0)))
