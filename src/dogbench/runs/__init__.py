"""Run folders: writing, reading and re-scoring."""
