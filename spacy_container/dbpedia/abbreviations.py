"""Find the long form of an abbreviation in its own document."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .mentions import Mention, Passage
from .names import SMALL_WORDS, bare

MAX_LETTERS = 8
_SHORT = re.compile(rf"((?:[^\W\d_]\.?&?){{2,{MAX_LETTERS}}}?)s?")
_PARTS = re.compile(r"[^\W_][\w']*")


class LongForm(NamedTuple):
    """What an abbreviation stands for.

    mention: None if the tagger did not mark it.
    defined: Whether brackets pair the two, rather than only their initials.
    """

    name: str
    mention: Mention | None
    defined: bool


def find_long_forms(passage: Passage) -> dict[Mention, LongForm]:
    """The long form of each abbreviation that has just one, or else was last defined as one."""
    short = {x: letters for x in passage.mentions if (letters := abbreviation_letters(x.name))}
    if not short:
        return {}
    definitions = dict(_definitions(passage, short))
    defined: dict[str, LongForm] = {}
    for mention in reversed(definitions):
        defined[short[mention]] = definitions[mention]
    spelt_out = _by_initials(passage, set(short.values()).difference(defined))
    found = {}
    for mention, letters in short.items():
        if mention in definitions:
            defined[letters] = definitions[mention]
        if long_form := defined.get(letters) or spelt_out.get(letters):
            found[mention] = long_form
    return found


def abbreviation_letters(name: str) -> str:
    """ "UN" for "U.N.", "the UN" or "UN's", and "" for a name that is no abbreviation."""
    if name[1:].islower() or not (match := _SHORT.fullmatch(bare(name))):
        return ""
    letters = match[1].replace(".", "").replace("&", "")
    capitals = sum(map(str.isupper, letters))
    return letters.upper() if capitals >= 2 and 2 * capitals > len(letters) else ""


def _definitions(passage: Passage, short: dict[Mention, str]) -> Iterator[tuple[Mention, LongForm]]:
    """Abbreviations in "long form (LF)" or "LF (long form)"."""
    words = passage.words
    starts, ends = ({getattr(x, edge): x for x in passage.mentions} for edge in ("start", "end"))
    for mention, letters in short.items():
        before, after = mention.start - 1, mention.end
        if (
            before > 0
            and words[before] == "("
            and words[after : after + 1] in ([")"], [","], [";"])
        ):
            other = ends.get(before)
            if other and other not in short and _is_spelt_by(letters, other.name):
                yield mention, LongForm(other.name, other, True)
                continue
            firsts = range(before - 2, max(-1, before - 2 * len(letters) - 1), -1)
            names = (passage.name(first, before) for first in firsts)
            if name := next((x for x in names if letters in _initials(x)), None):
                yield mention, LongForm(name, None, True)
        elif words[after : after + 1] == ["("]:
            other = starts.get(after + 1)
            if other and other not in short and _is_spelt_by(letters, other.name):
                yield mention, LongForm(other.name, other, True)


def _by_initials(passage: Passage, wanted: set[str]) -> dict[str, LongForm]:
    """The long forms that are alone in the doc in having some of the wanted initials."""
    found: dict[str, dict[str, LongForm]] = {}
    for name, mention in _phrases(passage, {letters[0] for letters in wanted}):
        for letters in _initials(name) & wanted:
            forms = found.setdefault(letters, {})
            forms.setdefault(bare(name).casefold(), LongForm(name, mention, False))
    return {letters: next(iter(x.values())) for letters, x in found.items() if len(x) == 1}


def _phrases(passage: Passage, firsts: set[str]) -> Iterator[tuple[str, Mention | None]]:
    """Entities of several words, and then the runs of capitalised words outside entities."""
    if not firsts:
        return
    words = list(passage.words)
    for mention in passage.mentions:
        words[mention.start : mention.end] = [""] * (mention.end - mention.start)
        if mention.end - mention.start > 1 and bare(mention.name)[:1].upper() in firsts:
            yield mention.name, mention
    start = end = 0
    for i, word in enumerate([*words, ""]):
        if word[:1].isupper():
            start, end = (start if end else i), i + 1
        elif end and word not in SMALL_WORDS:
            if end - start > 1:
                yield passage.name(start, end), None
            end = 0


def _initials(name: str) -> set[str]:
    """The initials with and without small words: "Bank of America" gives BOA and BA."""
    parts = _PARTS.findall(bare(name))
    if not parts or parts[0].lower() in SMALL_WORDS:
        return set()
    main = [part for part in parts if part.lower() not in SMALL_WORDS]
    with_of = [part for part in parts if part in main or part == "of"]
    return {"".join(part[0] for part in x).upper() for x in (parts, main, with_of)}


def _is_spelt_by(letters: str, name: str) -> bool:
    """Whether the name starts with the first letter, and has the others in order."""
    text = bare(name).upper()
    rest = iter(text)
    return text.startswith(letters[0]) and all(letter in rest for letter in letters)
