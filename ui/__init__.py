"""The desktop. It runs algorithms and computes nothing itself."""
