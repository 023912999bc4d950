"""From journeys to each card's regularity, home, workplace and verdict."""
