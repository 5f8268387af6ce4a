"""Stored files, and the database of jobs and datasets."""
