"""What a run has to tell its reader, kept as a template and its values until it is shown."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Message:
    """A message and its values. `id` is the English template, as in gettext, so a stored message can be translated."""

    id: str
    values: dict[str, Any]

    def __str__(self) -> str:
        return self.id.format(**self.values)

    @classmethod
    def from_json(cls, stored: Any) -> Message:
        """Rebuild a message from its `dataclasses.asdict`, or from the finished sentence that format 1 stored."""
        if isinstance(stored, str):
            return say("{text}", text=stored)
        values = stored["values"].items()
        return cls(stored["id"], {name: cls.from_json(own) if isinstance(own, dict) else own for name, own in values})


def say(template: str, **values: Any) -> Message:
    """Return a `Message`, with NumPy's numbers turned into Python's so that JSON can hold them."""
    return Message(template, {name: own.item() if hasattr(own, "item") else own for name, own in values.items()})
