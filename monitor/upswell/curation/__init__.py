"""What the analyst changes: topics, and what is kept of customers' posts."""
