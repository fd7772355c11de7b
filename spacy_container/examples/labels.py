"""What may be a label, and how its name reads."""

import re

_WORD = re.compile(r"[A-Z]+(?![a-z])|[^\W_][^\W_A-Z]*")


def is_label(label: object) -> bool:
    """JSON can hold half of a character, which spaCy cannot."""
    is_text = isinstance(label, str) and label.encode(errors="replace").decode() == label
    return is_text and bool(str(label).strip())


def check_label(label: object) -> None:
    if not is_label(label):
        raise ValueError(f"A label must be a string that is not empty, not {label!r}.")


def plain_words(name: str) -> list[str]:
    """The lower-case words of a name such as MusicalArtist or job_title."""
    return [word.lower() for word in _WORD.findall(name)] or [name]
