"""The labels under which DBpedia may hold a name. An endpoint can match only exact labels."""

import re
import unicodedata
from string import ascii_uppercase

MAX_NAME_CHARS = 200
# Wikipedia's commonest ways to tell namesakes apart. With only two meanings, as in "Foo" and
# "Foo (band)", no disambiguation page lists them. An index holds this list, so a change to it
# needs a new index format.
QUALIFIERS = (
    *("actor", "footballer", "musician", "politician", "rapper", "singer", "writer"),
    *("album", "book", "film", "musical", "novel", "play", "song", "TV series", "video game"),
    *("band", "company", "journal", "magazine", "newspaper", "river", "software"),
    "programming language",
)
# A label with this ending stands for the name with each of the qualifiers.
ANY_QUALIFIER = " ()"
SMALL_WORDS = frozenset(
    {"a", "an", "and", "at", "by", "de", "for", "in", "of", "on", "the", "to", "van", "von"}
)

# No title has these characters, so such a name is never looked up.
_IMPOSSIBLE = re.compile(r"[\x00-\x1f\x7f#<>\[\]{}|\\]")
_PLAIN = re.compile(r"[A-Za-z0-9]+(?: [A-Za-z0-9]+)*")
_TOKENISER_SPACE = re.compile(r" (?=[,.:!?)]|'s?(?: |$))|(?<=\() ")
_ARTICLES = frozenset({"the", "a", "an"})
_POSSESSIVE = re.compile(r"'[sS]$|(?<=[sS])'$")
_SHORTENED = frozenset({*ascii_uppercase, "St", "Mt", "Dr", "Jr", "Sr", "Inc", "Co", "Corp", "Ltd"})
_AFTER_MC = re.compile(r"(?<=\bMc)[a-z]")
_QUALIFIED = re.compile(rf"(.+) \((?:{'|'.join(QUALIFIERS)})\)")


def tidy(text: str) -> str:
    """The name as a title would write it, or "" if it cannot be one."""
    if len(text) > MAX_NAME_CHARS:
        return ""
    if _PLAIN.fullmatch(name := text.strip()):
        return name
    name = " ".join(unicodedata.normalize("NFC", text).replace("’", "'").split())
    return "" if _IMPOSSIBLE.search(name) else _TOKENISER_SPACE.sub("", name).replace(" - ", "-")


def bare(name: str) -> str:
    """A tidy name without a leading article or a possessive."""
    first, _, rest = name.partition(" ")
    name = rest if rest and first.lower() in _ARTICLES else name
    return _POSSESSIVE.sub("", name) if "'" in name else name


def spellings(name: str) -> list[str]:
    """The labels to try for a tidy name, the closest first."""
    if not any(map(str.isalnum, name)):
        return []
    core = bare(name) or name
    found = []
    for form in (name,) if core == name else (name, _POSSESSIVE.sub("", name), core):
        found += [form, form[:1].upper() + form[1:], *_dots(form), *_cases(form)]
    found.append(f"The {_title_case(core) if core.islower() or core.isupper() else core}")
    return list(dict.fromkeys(found))


def index_keys(label: str) -> list[str]:
    """The labels by which a page with this label is found."""
    match = _QUALIFIED.fullmatch(label) if label.endswith(")") else None
    return [label, match[1] + ANY_QUALIFIER] if match else [label]


def expand_qualifiers(label: str) -> list[str]:
    """The exact labels that a label stands for. The reverse of `index_keys`."""
    name = label.removesuffix(ANY_QUALIFIER)
    return [label] if name == label else [label, *(f"{name} ({x})" for x in QUALIFIERS)]


def _dots(name: str) -> list[str]:
    """The name with its dots taken out or put in."""
    undotted, words = name.replace(".", ""), name.split(" ")
    if len(undotted) <= 5 and undotted.isalpha() and (undotted.isupper() or undotted != name):
        return [undotted.upper(), ".".join(undotted.upper()) + "."]
    if undotted != name:
        return [undotted, re.sub(r"\.(?=\w)", ". ", name)]
    if _SHORTENED.isdisjoint(words):
        return []
    return [" ".join(f"{word}." if word in _SHORTENED else word for word in words)]


def _cases(name: str) -> list[str]:
    """The name as a title, as a sentence and, if it is short, as an acronym."""
    if " " in name:
        return [_title_case(name), name.capitalize()]
    return [_title_case(name), name.upper()] if len(name) <= 6 else [_title_case(name)]


def _title_case(name: str) -> str:
    first, *rest = f"{name.title()} ".replace("'S ", "'s ").split()
    title = " ".join([first, *[x.lower() if x.lower() in SMALL_WORDS else x for x in rest]])
    return _AFTER_MC.sub(lambda match: match[0].upper(), title) if "Mc" in title else title
