"""From an exact result to one that may be published."""
