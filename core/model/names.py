"""Names of stops and zones as they are shown on maps and in sentences. Tables keep them as they were given."""

import re

from ..base.messages import Message, say

UNKNOWN_NAME = say("Unknown")
# Words that stay small inside a name that was written in capitals.
_SMALL_WORDS = r"(?<=\s)(D[aeo]s?|Del|E|Y|La|Of|The|And)(?=\s)"


def tidy(name: str) -> str:
    """Drop the code before a name and the count of stops after it, and soften a name that is all capitals.

    >>> tidy("(GDL-059) C. Miguel Blanco (+2)"), tidy("PRAIA DE BELAS"), tidy("UFRGS")
    ('C. Miguel Blanco', 'Praia de Belas', 'UFRGS')
    """
    if isinstance(name, Message):
        return name
    text = " ".join(re.sub(r"^\s*[(\[][^)\]]*\d[)\]]| \(\+\d+\)$", "", name).split()) or name
    if text.isupper() and (" " in text or len(text) > 5) and re.search(r"[^\W\d]{4}", text):
        return re.sub(_SMALL_WORDS, lambda word: word[0].lower(), text.title())
    return text


def is_wordy(name: str) -> bool:
    """Whether a name says more than a code such as Z133 or a pair of coordinates."""
    return bool(re.search(r"[^\W\d_]{4}|[\u3400-\u9fff]{2}", name)) and not re.fullmatch(
        r"(?i)(zone|zona|taz)\W*\d+", name
    )
