"""The zones and regions that analyses count by, with their profiles and classes."""
