"""A synthetic retailer whose posts and orders show the monitor at work."""
