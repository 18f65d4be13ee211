"""Metrics, protocols, data sets and the benchmark runner."""
