"""The names of a regression's losses, for those who must not wait for pandas to load."""

TABULAR_LOSSES = ("auto", "squared_error", "poisson", "absolute_error", "quantile")
