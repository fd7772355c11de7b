"""What each experiment trains on and is scored on."""

import json
import random
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, islice
from pathlib import Path
from typing import NamedTuple

from spacy_container.examples.marked import MarkedText
from spacy_container.examples.sampling import count_labels, draw_shots

from ..corpora import draw_supports, read_corpus, read_split, read_text

# The types of each split's training set, by the start of their names.
TRAINING_TYPES = {
    "intra": "art- other- person- product-",
    "inter": """
        art-broadcastprogram art-film art-other building-airport building-hotel building-restaurant
        building-sportsfacility event-attack event-disaster event-protest location-GPE
        location-island location-mountain location-road organization-company organization-education
        organization-media organization-other organization-sportsleague organization-sportsteam
        other-astronomything other-award other-biologything other-disease other-god other-language
        other-law person-artist person-director person-politician person-soldier product-airplane
        product-food product-other product-ship product-software""",
}
ONTONOTES_GROUPS = (
    {"ORG", "NORP", "ORDINAL", "WORK_OF_ART", "QUANTITY", "LAW"},
    {"GPE", "CARDINAL", "PERCENT", "TIME", "EVENT", "LANGUAGE"},
    {"PERSON", "DATE", "MONEY", "LOC", "FAC", "PRODUCT"},
)
SHOTS = (1, 5)
DRAWS = 3
# Tag-set extension scores on this many source sentences, and draws its shots from as many others.
HELD_OUT = 2000


class Episode(NamedTuple):
    support: Sequence[MarkedText]
    query: Sequence[MarkedText]


class Task(NamedTuple):
    """A source corpus, and for each setting its draws. F1 is pooled over a draw's episodes."""

    name: str
    source: list[MarkedText]
    settings: dict[str, list[list[Episode]]]


def load_tasks(experiment: str, root: Path, source: Path, episodes: int) -> list[Task]:
    corpus = list({text.words: text for text in read_corpus(source)}.values())
    random.Random(0).shuffle(corpus)
    if experiment == "transfer":
        return [_transfer(corpus, root)]
    if experiment == "extension":
        return list(_extension(corpus))
    return [_few_nerd(corpus, root, experiment, episodes)]


def _few_nerd(corpus: list[MarkedText], root: Path, split: str, count: int) -> Task:
    """The official episodes are in lower case, so the source is too."""
    settings = {}
    for ways in (5, 10):
        for shots in SHOTS:
            lines = read_text(root / f"few-nerd/episode-data/{split}/test_{ways}_{shots}.jsonl")
            records = map(json.loads, islice(lines.splitlines(), count))
            episodes = [Episode(_read_part(x["support"]), _read_part(x["query"])) for x in records]
            settings[f"{ways}-way {shots}-shot"] = [episodes]
    tested = {x.words for [draw] in settings.values() for y in draw for part in y for x in part}
    types = [x for x in count_labels(corpus) if x.startswith(tuple(TRAINING_TYPES[split].split()))]
    lowered = (replace(x, words=tuple(map(str.lower, x.words))) for x in _keep(corpus, types))
    return Task(split, [x for x in lowered if x.token_spans and x.words not in tested], settings)


def _transfer(corpus: list[MarkedText], root: Path) -> Task:
    settings = {}
    for name in ("wnut", "gum"):
        test = read_split(root, name, "test")
        for shots in SHOTS:
            supports = draw_supports(root, name, "test", shots, DRAWS)
            settings[f"{name} {shots}-shot"] = [[Episode(x, test)] for x in supports]
    return Task("transfer", corpus, settings)


def _extension(corpus: list[MarkedText]) -> Iterator[Task]:
    """OntoNotes has its groups. Any other corpus's types are dealt out in alphabetical order."""
    types = sorted(count_labels(corpus))
    is_ontonotes = set(types) <= set.union(*ONTONOTES_GROUPS)
    groups = ONTONOTES_GROUPS if is_ontonotes else [set(types[i::3]) for i in range(3)]
    size = min(HELD_OUT, len(corpus) // 4)
    for letter, group in zip("ABC", groups, strict=True):
        test, pool = _keep(corpus[:size], group), _keep(corpus[size : 2 * size], group)
        settings = {
            f"{shots}-shot": [[Episode(draw_shots(pool, shots, i), test)] for i in range(DRAWS)]
            for shots in SHOTS
        }
        yield Task(f"group-{letter}", _keep(corpus[2 * size :], set(types) - group), settings)


def _keep(texts: Sequence[MarkedText], types: Collection[str]) -> list[MarkedText]:
    """The same texts, with spans of other types as ordinary words."""
    return [replace(x, token_spans=tuple(y for y in x.token_spans if y[2] in types)) for x in texts]


def _read_part(part: dict[str, list[list[str]]]) -> list[MarkedText]:
    texts = []
    for words, tags in zip(part["word"], part["label"], strict=True):
        runs = ((tag, list(run)) for tag, run in groupby(range(len(tags)), tags.__getitem__))
        spans = tuple((run[0], run[-1] + 1, tag) for tag, run in runs if tag != "O")
        texts.append(MarkedText(tuple(words), (True,) * len(words), spans))
    return texts
