"""Offline studies. They need the `analysis` extra, and the daemon never imports them."""
