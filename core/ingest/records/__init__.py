"""From the rows of a fare export to legs."""
