"""Benchmarks of detection and speed. Each takes its corpora by path."""
