"""What every step stands on: threads, DuckDB, arrays sorted by card, step tables and safe writing."""
