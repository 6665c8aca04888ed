"""`upswell drivers`: which topics, for which customers, go with a bad experience."""
