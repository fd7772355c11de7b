"""Phrase retrieval: from a name to the DBpedia pages that it may mean."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from .graph import Graph, Page
from .names import ANY_QUALIFIER, spellings
from .ontology import Lineage, Ontology

MAX_HOPS = 2
MAX_REMEMBERED = 100_000
_DISAMBIGUATION = " (disambiguation)"
_BLANK = Page((), (), ())


class Candidate(NamedTuple):
    """A page that a name may mean.

    lineages: Its classes. Many pages have none.
    primary: Whether the name is the page's title or redirects to it, and is not just a namesake.
    redirected: Whether a redirect led to it. A redirect is not always a synonym.
    """

    page: str
    lineages: tuple[Lineage, ...]
    primary: bool
    redirected: bool

    @property
    def classes(self) -> list[str]:
        return list(dict.fromkeys(name for lineage in self.lineages for name in lineage))


Candidates = tuple[Candidate, ...]


class Retriever:
    """Looks up many names at once, in a few calls to the graph."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self._remembered: dict[str, Candidates] = {}

    @cached_property
    def ontology(self) -> Ontology:
        return Ontology(self.graph.subclasses())

    def look_up(self, names: Collection[str]) -> dict[str, Candidates]:
        """The candidates of each tidy name, under its closest spelling that DBpedia knows."""
        if len(self._remembered) > MAX_REMEMBERED:
            self._remembered = {}
        known = self._remembered
        tried = {name: _labels_to_try(name) for name in names if name not in known}
        if tried:
            labels = {label for groups in tried.values() for group in groups for label in group}
            pages = self.graph.find_pages(labels)
            starts = {name: _first_known(name, groups, pages) for name, groups in tried.items()}
            facts = self._explore(page for found in starts.values() for page, _ in found)
            known |= {name: self._candidates(found, facts) for name, found in starts.items()}
        return {name: known[name] for name in names}

    def find_titles(self, names: Collection[str]) -> dict[str, Candidate]:
        """The typed pages whose title is exactly one of the names."""
        pages = {name: x[0] for name, x in self.graph.find_pages(names).items() if len(x) == 1}
        facts = self.graph.describe(set(pages.values()))
        return {
            name: Candidate(page, lineages, primary=True, redirected=False)
            for name, page in pages.items()
            if not (found := facts.get(page, _BLANK)).redirects
            and (lineages := self.ontology.lineages(found.classes))
        }

    def _explore(self, starts: Iterable[str]) -> dict[str, Page]:
        facts: dict[str, Page] = {}
        pages = set(starts)
        for _ in range(MAX_HOPS + 1):
            found = self.graph.describe(pages)
            facts |= {page: found.get(page, _BLANK) for page in pages}
            pages = {x for page in found.values() for x in (*page.redirects, *page.listed)}
            if not (pages := {page for page in pages if page not in facts}):
                break
        return facts

    def _candidates(self, starts: list[tuple[str, bool]], facts: dict[str, Page]) -> Candidates:
        if not starts:
            return ()
        reached = (x for page, primary in starts for x in self._walk(page, primary, facts))
        found: dict[str, Candidate] = {}
        for candidate in sorted(reached, key=lambda x: (not x.primary, x.redirected, x.page)):
            found.setdefault(candidate.page, candidate)
        return tuple(found.values())

    def _walk(
        self, page: str, primary: bool, facts: dict[str, Page], hops: int = 0
    ) -> Iterator[Candidate]:
        classes, redirects, listed = facts[page]
        if not (redirects or listed) or (classes and not redirects):
            yield Candidate(page, self.ontology.lineages(classes), primary, primary and hops > 0)
        if hops < MAX_HOPS:
            for target in redirects or listed:
                yield from self._walk(target, primary and bool(redirects), facts, hops + 1)


def _labels_to_try(name: str) -> list[tuple[str, ...]]:
    """For each spelling, its own label and then those of its namesakes."""
    labels = spellings(name)
    # Namesakes cost an endpoint many labels, so few spellings get them. No title starts small.
    titles = [label for label in labels if not label[0].islower()]
    close = titles[: 1 if name[:1].isupper() and not name.isupper() and name[-2:] != "'s" else 3]
    return [(x, x + _DISAMBIGUATION, x + ANY_QUALIFIER) if x in close else (x,) for x in labels]


def _first_known(
    name: str, groups: list[tuple[str, ...]], pages: Mapping[str, Collection[str]]
) -> list[tuple[str, bool]]:
    """The pages of the first spelling that has any, and whether each is its main meaning."""
    for group in groups:
        found = [
            (page, label is group[0] and _is_main(page, label, name))
            for label in group
            for page in pages.get(label, ())
        ]
        if found:
            return found
    return []


def _is_main(page: str, label: str, name: str) -> bool:
    """Whether the page adds neither a qualifier to its label nor an article to the name."""
    return (
        page.count("_(") <= label.count(" (")
        and page.count(",_") <= label.count(", ")
        and (not label.startswith("The ") or name[:4].lower() == "the ")
    )
