"""From an agency's export to clean legs and journeys."""
