"""Reading stops, and matching them to the records' own."""
