"""One path for replay and the daemon: `ingest` counts posts, `evaluate` learns and alerts."""
