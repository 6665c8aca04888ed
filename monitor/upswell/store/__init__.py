"""The SQL store: its schema, its migrations and every query."""
