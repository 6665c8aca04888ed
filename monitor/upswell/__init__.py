"""Upswell: a social-listening monitor for retailers."""
