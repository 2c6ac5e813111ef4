# Runs a submission in the global environment, printing each visible value as the prompt does.
read <- function(name) readLines(file.path("@DIR@", name), encoding = "UTF-8", warn = FALSE)
# To stderr, which sink() leaves alone.
mark <- function(lines) {
  flush(stdout())
  writeLines(lines, stderr())
}
report <- function(kind, condition) {
  call <- conditionCall(condition)
  inside <- !is.null(call) && !identical(call, quote(eval(form, globalenv()))) && !identical(call[[1]], quote(parse))
  mark(paste0(kind, if (inside) paste(" in", deparse(call)[1]), ": ", conditionMessage(condition)))
}
run <- function(code) {
  for (form in parse(text = code, keep.source = TRUE)) {
    result <- withVisible(eval(form, globalenv()))
    # From the global environment, where the person's print methods are.
    if (result$visible) eval(quote(base::print(value)), list(value = result$value), globalenv())
  }
}

code <- read("code")
done <- read("done")
failed <- read("failed")
mark(read("begin"))
ending <- tryCatch(
  withCallingHandlers(
    {
      run(code)
      done
    },
    # R would hold warnings back until after the closing marker.
    warning = function(condition) {
      if (getOption("warn") == 0) {
        report("Warning", condition)
        tryInvokeRestart("muffleWarning")
      }
    }
  ),
  error = function(condition) {
    report("Error", condition)
    failed
  },
  interrupt = function(condition) failed
)
mark(ending)
