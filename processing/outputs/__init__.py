"""The core's tables as files and layers."""
