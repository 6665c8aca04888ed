"""`upswell evaluate`: topic models side by side, and how many topics to ask for."""
