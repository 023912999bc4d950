"""Commuters counted by zone and by route, with small counts withheld."""
