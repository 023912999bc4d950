"""The tables of the analysis of loads."""
