"""What a run has to tell its reader. A message is English text that remembers its template and values."""

from __future__ import annotations

import string
from collections.abc import Iterator, Mapping
from typing import Any

from .languages import ENGLISH, Phrase


class Message(Phrase):
    """It is stored and logged as its English text, and a `Language` can say it anew. `id` is the template, as in gettext.

    Values that are plain text are a user's own, and are never translated. Other values may be messages, or lists.
    """

    def __new__(cls, template: str, arguments: dict[str, Any]) -> Message:
        message = super().__new__(cls, ENGLISH.fill(template, arguments))
        message.id, message.arguments = template, arguments
        return message

    def __add__(self, other: str) -> Message:
        return say("{one}{other}", one=self, other=other) if other else self

    def __radd__(self, other: str) -> Message:
        return say("{one}{other}", one=other, other=self) if other else self

    def __reduce__(self) -> tuple[Any, ...]:
        return Message, (self.id, self.arguments)

    def to_json(self) -> dict[str, Any]:
        return {"id": self.id, "values": {name: _stored(own) for name, own in self.arguments.items()}}

    @classmethod
    def from_json(cls, stored: Any) -> Message:
        """Rebuild a message from `to_json`, or from the finished sentence that format 1 stored."""
        if isinstance(stored, str):
            return say("{text}", text=stored)
        return cls(stored["id"], {name: _rebuilt(own) for name, own in stored["values"].items()})


def say(template: str, /, **values: Any) -> Message:
    """Return a `Message`. It keeps each number only as finely as it shows it, since its values may be published."""
    values = {name: own.item() if hasattr(own, "item") else own for name, own in values.items()}
    for _, name, spec, _ in string.Formatter().parse(template):
        if name and spec and isinstance(values[name], float):
            shown = format(values[name], ".1f" if spec == "rough" else spec).replace(",", "")
            values[name] = float(shown.replace("%", "e-2"))
    return Message(template, values)


def fixed(text: str) -> Message:
    """Return one of the plugin's own texts, such as a heading or a weekday, as a message. Never give it a user's text."""
    return text if isinstance(text, Message) else Message(text, {})


def paragraph(*parts: Any) -> Message:
    """Join messages into a paragraph, skipping those that are empty or false."""
    return say("{parts:sentences}", parts=[part for part in parts if part])


def phrases_in(document: Any) -> list[dict[str, Any]]:
    """Return every message within some dicts and lists, to be stored beside their plain JSON."""
    return [message.to_json() for message in dict.fromkeys(_messages_in(document))]


def phrasebook(phrases: list[dict[str, Any]]) -> dict[str, Message]:
    return {str(message): message for message in map(Message.from_json, phrases)}


def with_messages(document: Any, book: Mapping[str, Message]) -> Any:
    """Turn the texts of a stored document back into the messages that they were."""
    if isinstance(document, dict):
        return {name: with_messages(own, book) for name, own in document.items()}
    if isinstance(document, list):
        return [with_messages(own, book) for own in document]
    return book.get(document, document) if isinstance(document, str) else document


def _messages_in(document: Any) -> Iterator[Message]:
    if isinstance(document, Message):
        yield document
    elif isinstance(document, dict | list | tuple):
        for own in document.values() if isinstance(document, dict) else document:
            yield from _messages_in(own)


def _stored(value: Any) -> Any:
    return (
        list(map(_stored, value))
        if isinstance(value, list)
        else value.to_json()
        if isinstance(value, Message)
        else value
    )


def _rebuilt(value: Any) -> Any:
    return (
        list(map(_rebuilt, value))
        if isinstance(value, list)
        else Message.from_json(value)
        if isinstance(value, dict)
        else value
    )
