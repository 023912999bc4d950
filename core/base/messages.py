"""What a run has to tell its reader, kept as a template and its values until it is shown."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Message:
    """`id` is the English template, as gettext has it, so a stored message can be shown in another language."""

    id: str
    values: dict[str, Any]

    def __str__(self) -> str:
        return self.id.format(**self.values)

    @classmethod
    def from_json(cls, stored: Any) -> Message:
        """From `dataclasses.asdict` of a message, or from the finished sentence that format 1 stored."""
        if isinstance(stored, str):
            return say("{text}", text=stored)
        values = stored["values"].items()
        return cls(stored["id"], {name: cls.from_json(own) if isinstance(own, dict) else own for name, own in values})


def say(template: str, **values: Any) -> Message:
    """NumPy's numbers become Python's own, which JSON can hold."""
    return Message(template, {name: own.item() if hasattr(own, "item") else own for name, own in values.items()})
