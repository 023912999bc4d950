"""From legs to a row for each card: exits, journeys, indicators, home, workplace, verdict and segment."""
