"""Typed columns to a fitted TabularModel: values -> inputs -> networks."""
