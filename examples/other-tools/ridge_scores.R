# Score every fold of one exported data set by ridge regression. It needs only base R.
#
#   ncem export mine.yaml --output exported --format csv
#   Rscript examples/other-tools/ridge_scores.R exported/emotions theirs/emotions
#
# To use a method of your own, replace fit_and_score.

# Ridge regression with a penalty of 1, and an intercept that is not penalised.
fit_and_score <- function(X, Y, new_X) {
  X <- cbind(1, X)
  penalty <- diag(c(0, rep(1, ncol(X) - 1)))
  cbind(1, new_X) %*% solve(crossprod(X) + penalty, crossprod(X, Y))
}

arguments <- commandArgs(trailingOnly = TRUE)
exported <- arguments[1]
output <- arguments[2]

splits <- read.csv(file.path(exported, "splits.csv"), check.names = FALSE)
n_labels <- length(readLines(file.path(exported, "labels.txt")))
# A fold's files start with `row` and any id. splits.csv has the id as its sixth column.
n_leading <- 1 + (ncol(splits) > 5)

read_rows <- function(path) {
  table <- read.csv(path, check.names = FALSE)
  labels <- tail(seq_along(table), n_labels)
  list(row = table[[1]], X = as.matrix(table[-c(seq_len(n_leading), labels)]), Y = as.matrix(table[labels]))
}

for (of_fold in split(splits, splits[c("repeat", "fold")], drop = TRUE)) {
  place <- file.path(paste0("repeat-", of_fold[["repeat"]][1]), paste0("fold-", of_fold$fold[1]))
  training <- read_rows(file.path(exported, place, "train.csv"))
  testing <- read_rows(file.path(exported, place, "test.csv"))
  scores <- cbind(row = testing$row, fit_and_score(training$X, training$Y, testing$X))

  # Thresholds are tuned on the validation rows, so these are scored by a model that has not seen them.
  given <- file.path(exported, place, "validation.csv")
  pool <- if (file.exists(given)) read_rows(given) else training
  for (inner in split(of_fold, of_fold$inner_fold)) {
    fitted <- training$row %in% inner$row[inner$part == "train"]
    held <- pool$row %in% inner$row[inner$part == "validation"]
    found <- fit_and_score(
      training$X[fitted, , drop = FALSE], training$Y[fitted, , drop = FALSE], pool$X[held, , drop = FALSE]
    )
    scores <- rbind(scores, cbind(row = pool$row[held], found))
  }

  path <- file.path(output, paste0(place, ".csv"))
  dir.create(dirname(path), recursive = TRUE, showWarnings = FALSE)
  write.csv(scores, path, row.names = FALSE)
}
