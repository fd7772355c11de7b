"""DBpedia's class hierarchy, without the links that would mislead a tagger."""

from collections.abc import Iterable, Sequence

# A class and its ancestors, the most specific first.
Lineage = tuple[str, ...]

# Classes that a member of the key must not be counted under.
_NOT_A = {
    "Person": {"Animal", "Eukaryote", "Species"},
    "CelestialBody": {"Place", "Location"},
    "ProgrammingLanguage": {"Language"},
}
# Agent joins firms, gods and fictional characters, and Location repeats Place.
_VAGUE = {"Agent", "Location", "Thing"}


class Ontology:
    """Gives a page the same lineages whether or not its superclasses are stated."""

    def __init__(self, subclasses: Iterable[tuple[str, str]]) -> None:
        self._parents: dict[str, list[str]] = {}
        for child, parent in sorted(subclasses):
            self._parents.setdefault(child, []).append(parent)
        self._known: dict[tuple[str, ...], tuple[Lineage, ...]] = {}

    def lineages(self, classes: Sequence[str]) -> tuple[Lineage, ...]:
        """One lineage for each of a page's most specific classes."""
        key = tuple(classes)
        if key not in self._known:
            full = [self._climb(name) for name in key]
            ancestors = {name for lineage in full for name in lineage[1:]}
            dropped = _VAGUE.union(*(_NOT_A.get(name, ()) for name in {*ancestors, *key}))
            self._known[key] = tuple(
                tuple(name for name in lineage if name not in dropped)
                for lineage in full
                if lineage[0] not in ancestors and lineage[0] not in dropped
            )
        return self._known[key]

    def _climb(self, name: str) -> list[str]:
        lineage = [name]
        for member in lineage:
            lineage += [x for x in self._parents.get(member, ()) if x not in lineage]
        return lineage
