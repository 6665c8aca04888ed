"""`upswell run`: ingest from Kafka, evaluate, notify, and report on its own health."""
