"""Plots. They need matplotlib, which is an extra, but no display."""
