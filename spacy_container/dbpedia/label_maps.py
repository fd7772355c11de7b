"""Maps from DBpedia's classes to a tagger's labels."""

import re
from collections.abc import Collection, Iterable, Mapping
from functools import cache

from .graph import ONTOLOGY
from .ontology import Lineage
from .schemes import SCHEMES

# How well a label fits a class, from 0 to 1.
Fits = dict[str, float]
# A label that is right but not the first choice, and one that the name is only borrowed for.
ALSO_RIGHT = 0.9
BORROWED = 0.3
_CLASS = re.compile(rf"(?:dbo:|{re.escape(ONTOLOGY)})?([A-Z][\w-]*)")


class LabelMap:
    """Gives a class the fits of its nearest ancestor in a table.

    labels: Those that DBpedia can speak to. Entities with any other are left alone.
    kin: Those that an abbreviation may take from its long form.
    """

    def __init__(self, table: Mapping[str, Fits], labels: Collection[str]) -> None:
        self.table = table
        self.labels = self.kin = frozenset(labels)
        self._known: dict[tuple[Lineage, ...], Fits] = {}

    def fits(self, lineages: tuple[Lineage, ...]) -> Fits:
        """Each label's best fit to any of a page's classes. Empty if the map has none of them."""
        if lineages not in self._known:
            best: Fits = {}
            for lineage in lineages:
                for label, fit in self._fit(lineage).items():
                    best[label] = max(fit, best.get(label, 0.0))
            self._known[lineages] = best
        return self._known[lineages]

    def prepare(self, lineages: Iterable[Lineage]) -> None:
        """Learn of classes that `fits` will be asked about, for a map that batches its work."""

    def _fit(self, lineage: Lineage) -> Fits:
        return next((self.table[name] for name in lineage if name in self.table), {})


def closest_scheme(labels: Collection[str]) -> str:
    """The scheme that has the most of these labels."""
    return max(SCHEMES, key=lambda scheme: len(scheme_labels(scheme).intersection(labels)))


@cache
def scheme_labels(scheme: str) -> frozenset[str]:
    return frozenset(label for entry in SCHEMES[scheme] for label in _parse_entry(entry))


def scheme_map(scheme: str, labels: Collection[str] | None) -> LabelMap:
    """A scheme's map. It gives only `labels`, if the tagger's are known."""
    given = scheme_labels(scheme) if labels is None else scheme_labels(scheme).intersection(labels)
    table: dict[str, Fits] = {}
    for entry, classes in SCHEMES[scheme].items():
        fits = {label: fit for label, fit in _parse_entry(entry).items() if label in given}
        table |= dict.fromkeys(classes.split(), fits)
    return LabelMap(table, given)


def read_mapping(mapping: Mapping[str, str]) -> dict[str, Fits]:
    """Check a user's map, whose classes are written as City, dbo:City or a whole IRI."""
    table = {}
    for key, label in mapping.items():
        match = _CLASS.fullmatch(key)
        if not (match and label.strip()):
            raise ValueError(
                'mapping goes from a class of the DBpedia ontology to a label, as in {"City": '
                f'"LOC"}}, but it has {key!r}: {label!r}.'
            )
        table[match[1]] = {label: 1.0}
    return table


def _parse_entry(entry: str) -> Fits:
    right, *borrowed = entry.split(" ~")
    first, *others = right.split("|")
    return {first: 1.0, **dict.fromkeys(others, ALSO_RIGHT), **dict.fromkeys(borrowed, BORROWED)}
