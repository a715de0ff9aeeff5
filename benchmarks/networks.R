# Prints median seconds and a result for: hill-climbing, 200 bootstraps, and stepwise regression.
# Usage: Rscript networks.R FOLDER
suppressMessages({library(bnlearn); library(MASS)})
setwd(commandArgs(TRUE)[1])
timed <- function(job, times, each = 1) {
  median(replicate(times, system.time(for (i in 1:each) job())[["elapsed"]])) / each
}
table <- read.csv("cohort_discrete.csv", colClasses = "factor")
forbidden <- read.csv("cohort_blacklist.csv")
climb <- function() hc(table, blacklist = forbidden)
cat(timed(climb, 7, 10), format(score(climb(), table), nsmall = 3), "\n")
cat(timed(function() boot.strength(table, R = 200, algorithm = "hc",
                                   algorithm.args = list(blacklist = forbidden)), 3), "\n")
cohort <- read.csv("cohort.csv")
select <- function() stepAIC(glm(dementia ~ ., binomial, cohort), direction = "both", trace = 0)
cat(timed(select, 3), AIC(select()), "\n")
