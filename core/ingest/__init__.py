"""From a user's files to clean legs, stops, zones and survey answers."""
