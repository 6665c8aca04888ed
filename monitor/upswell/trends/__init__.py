"""Rates, and the tests that say when one has changed. No I/O."""
