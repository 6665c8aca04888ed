"""What will each customer buy next? `study.py` holds the whole path."""
