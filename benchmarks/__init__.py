"""Measurements of pulse2rtl beside its peers and its papers. docs/benchmarks.md has the current figures."""
