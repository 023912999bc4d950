"""Answers for a service plan: ridership, excess commuting, direct services, and change between periods."""
