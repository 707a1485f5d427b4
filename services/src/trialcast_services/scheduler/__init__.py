"""Celery beat and workers: corpus refresh, shard compaction and continual training."""
