"""Foundations that know nothing about transit: threads, DuckDB, arrays, geometry, safe writing and messages."""
