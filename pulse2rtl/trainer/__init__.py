"""Estimators, figures of merit, and quantisation of a fitted model to a design."""
