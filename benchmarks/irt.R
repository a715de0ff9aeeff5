# Prints mirt's median seconds for each file, and the log-likelihood that it reached.
# Usage: Rscript irt.R SE|plain FILE...
suppressMessages(library(mirt))
arguments <- commandArgs(TRUE)
for (file in arguments[-1]) {
  trials <- read.csv(file)
  # One 2PL item for each pen and repeat, with equal slopes and an intercept linear in the pen.
  item <- paste0("p", trials$pen, "_", ave(trials$pen, trials$subject, trials$pen, FUN = seq_along))
  wide <- tapply(trials$correct, list(trials$subject, item), sum)
  design <- data.frame(pen = trials$pen[match(colnames(wide), item)], row.names = colnames(wide))
  weights <- c(rep(1, nrow(wide)), 1e-10, 1e-10) # mirt refuses an item with one observed answer
  wide <- rbind(wide, 0, 1)
  model <- sprintf("F = 1-%d\nCONSTRAIN = (1-%d, a1)", ncol(wide), ncol(wide))
  job <- function() {
    fit <- mirt(wide, model, "2PL", guess = 1 / 3, itemdesign = design, item.formula = ~pen,
                survey.weights = weights, quadpts = 121, SE = arguments[1] == "SE", verbose = FALSE,
                technical = list(warn = FALSE, message = FALSE))
    fscores(fit, full.scores.SE = arguments[1] == "SE", verbose = FALSE)
    fit
  }
  loglik <- extract.mirt(job(), "logLik")
  cat(median(replicate(3, system.time(job())[["elapsed"]])), format(loglik, nsmall = 3), "\n")
}
