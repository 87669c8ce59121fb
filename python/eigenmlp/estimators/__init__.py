"""scikit-learn's interface over the fitted records. Nothing below this package imports it."""
