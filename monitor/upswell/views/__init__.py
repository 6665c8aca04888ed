"""What people read: the one source of the figures in tables, exports, metrics and the report."""
