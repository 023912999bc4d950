"""Commuters grouped by when they travel."""
