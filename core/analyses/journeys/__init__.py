"""The sums and tables of the journey matrix."""
