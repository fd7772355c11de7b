"""Read the facts that an index keeps from DBpedia's dump files."""

import bz2
import codecs
import gzip
import zlib
from collections.abc import Callable, Iterator
from enum import IntEnum
from functools import cache
from pathlib import Path
from typing import Any

from pyoxigraph import Literal, NamedNode, RdfFormat, parse

from .graph import DISAMBIGUATION, LABEL, REDIRECT, SUBCLASS, TYPE, class_name, page_name
from .names import index_keys

_DECOMPRESS: dict[str, Callable] = {".gz": gzip.open, ".bz2": bz2.open}
_PROGRESS_TRIPLES = 20_000
_class_name = cache(class_name)


class Kind(IntEnum):
    """What a fact says."""

    LABEL = 0  # A label and its page.
    CLASS = 1  # A page and its class.
    REDIRECT = 2  # A page and its target.
    LISTED = 3  # A disambiguation page and one that it lists.
    SUBCLASS = 4  # A class and its parent.


# Plain numbers, which SQLite takes much faster.
_LABEL = int(Kind.LABEL)
_LINKS: dict[str, tuple[int, Callable, Callable]] = {
    TYPE: (int(Kind.CLASS), page_name, _class_name),
    REDIRECT: (int(Kind.REDIRECT), page_name, page_name),
    DISAMBIGUATION: (int(Kind.LISTED), page_name, page_name),
    SUBCLASS: (int(Kind.SUBCLASS), _class_name, _class_name),
}


def read_facts(path: Path, advance: Callable[[int], object]) -> Iterator[tuple[int, str, str]]:
    """Yield each fact's `Kind` and its two parts, and report the bytes read to `advance`."""
    try:
        with path.open("rb") as raw:
            stream: Any = _DECOMPRESS.get(path.suffix.lower(), lambda file: file)(raw)
            if stream.peek(3).startswith(codecs.BOM_UTF8):
                stream.read(3)
            done = 0
            # N-Triples is a part of Turtle. Lenient, because the dumps have some invalid IRIs.
            for i, triple in enumerate(parse(stream, RdfFormat.TURTLE, lenient=True)):
                if not i % _PROGRESS_TRIPLES:
                    advance(raw.tell() - done)
                    done = raw.tell()
                subject, predicate, value = triple.subject, triple.predicate.value, triple.object
                if type(subject) is not NamedNode:
                    continue
                if predicate == LABEL:
                    is_english = type(value) is Literal and value.language == "en"
                    if is_english and (page := page_name(subject.value)):
                        for key in index_keys(value.value):
                            yield _LABEL, key, page
                elif predicate in _LINKS and type(value) is NamedNode:
                    kind, read_first, read_second = _LINKS[predicate]
                    if (second := read_second(value.value)) and (
                        first := read_first(subject.value)
                    ):
                        yield kind, first, second
            advance(raw.tell() - done)
    except SyntaxError as error:
        raise ValueError(
            f"{path} is not UTF-8 N-Triples or Turtle (plain, .gz or .bz2). {error.msg}"
        ) from None
    except (OSError, EOFError, zlib.error) as error:
        raise ValueError(f"Cannot read {path}: {error}") from None
