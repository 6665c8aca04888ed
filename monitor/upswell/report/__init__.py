"""Self-contained HTML pages: the weekly report, and the shell that the studies share."""
