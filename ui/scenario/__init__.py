"""The dock in which a change of service is drawn or picked, and its gains and losses are mapped."""

from .dock import ScenarioDock

__all__ = ["ScenarioDock"]
