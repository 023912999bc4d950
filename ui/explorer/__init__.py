"""The dock that explores a result: its maps, and questions about its riders."""

from .dock import Explorer

__all__ = ["Explorer"]
