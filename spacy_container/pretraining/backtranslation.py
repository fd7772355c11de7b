"""Translate sentences there and back, and add the pairs to a file as they are ready."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import spacy
from spacy.language import Language
from spacy.util import minibatch

from ..boundaries import split_sentences
from .pairs import Pair, read_finished
from .translator import Leg, Translator

# The sentences that are sorted by length together, and the most that an interruption loses.
ROUND_SENTENCES = 256


class Counts(NamedTuple):
    kept: int
    written: int
    skipped: int


def backtranslate(texts: Iterable[str], output: Path, there: Leg, back: Leg, limit: int) -> Counts:
    """Pair each distinct sentence, unless the output has it by the same route.

    limit: The most sentences to take, counting those in the output. 0 is no limit.
    """
    route = f"{there}, {back}"
    finished, size = read_finished(output)
    done = {pair.text for pair in finished if pair.route == route}
    sentences = islice(_distinct_sentences(texts, there.source), limit or None)
    rounds = minibatch((x for x in sentences if x not in done), ROUND_SENTENCES)
    if not (first := next(rounds, None)):
        if not finished:
            raise ValueError("The inputs hold no sentence to translate.")
        return Counts(len(finished), 0, 0)
    forth, home = Translator(there), Translator(back)
    written = skipped = 0
    output.parent.mkdir(parents=True, exist_ok=True)
    with output.open("ab+") as file:
        file.truncate(size)
        file.seek(max(0, size - 1))
        file.write(b"" if file.read() in b"\n" else b"\n")
        for batch in chain([first], rounds):
            pairs = [Pair(*x, route) for x in zip(batch, home(forth(batch)), strict=True) if x[1]]
            file.writelines(pair.to_line() for pair in pairs)
            file.flush()
            written, skipped = written + len(pairs), skipped + len(batch) - len(pairs)
    return Counts(len(finished), written, skipped)


def keep_pairs_of(texts: Iterable[str], pairs: Iterable[Pair], lang: str) -> list[Pair]:
    """An output gathers the pairs of every run. These are the ones that came from `texts`."""
    sentences = set(_distinct_sentences(texts, lang))
    return [pair for pair in pairs if pair.text in sentences]


def _distinct_sentences(texts: Iterable[str], lang: str) -> Iterator[str]:
    """Those with a letter, each on one line."""
    nlp, seen = _tokenizing(lang), set()
    for text in texts:
        with nlp.memory_zone():
            doc = nlp.tokenizer(text)
            sentences = [doc[x].text for x in split_sentences([token.text for token in doc])]
        for sentence in (" ".join(x.split()) for x in sentences):
            if sentence not in seen and any(map(str.isalpha, sentence)):
                seen.add(sentence)
                yield sentence


def _tokenizing(lang: str) -> Language:
    """A translation model may have a code, such as eng_Latn, that spaCy does not know."""
    try:
        return spacy.blank(lang)
    except ImportError:
        return spacy.blank("xx")
