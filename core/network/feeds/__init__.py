"""GTFS feeds as they are published, turned into a network for the days of the records."""
