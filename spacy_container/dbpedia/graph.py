"""The part of DBpedia that the corrector reads, whether from an index or from an endpoint."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple, Protocol

RESOURCE = "http://dbpedia.org/resource/"
ONTOLOGY = "http://dbpedia.org/ontology/"
LABEL = "http://www.w3.org/2000/01/rdf-schema#label"
SUBCLASS = "http://www.w3.org/2000/01/rdf-schema#subClassOf"
TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
REDIRECT = f"{ONTOLOGY}wikiPageRedirects"
DISAMBIGUATION = f"{ONTOLOGY}wikiPageDisambiguates"

# Categories and templates have labels like articles'. The characters cannot stand in a query.
_PAGE = re.compile(re.escape(RESOURCE) + r'(?!Category:|Template:|File:)([^\x00-\x20<>"{}|^`\\]+)')
_CLASS = re.compile(re.escape(ONTOLOGY) + r"([\w-]+)")


class Page(NamedTuple):
    """What DBpedia says of one page. Classes and pages are the last parts of IRIs, sorted."""

    classes: Sequence[str]
    redirects: Sequence[str]
    listed: Sequence[str]  # The pages that a disambiguation page offers.


class Graph(Protocol):
    """Facts alone. Following links and weighing candidates is the same for every graph."""

    def find_pages(self, labels: Collection[str]) -> Mapping[str, Sequence[str]]:
        """The sorted pages with each exact English label. Unknown labels may be left out."""

    def describe(self, pages: Collection[str]) -> Mapping[str, Page]:
        """The facts on each page. Pages with none may be left out."""

    def subclasses(self) -> list[tuple[str, str]]:
        """The ontology, as pairs of a class and its parent."""


def page_name(iri: str) -> str | None:
    """The name of an article, redirect or disambiguation page, or None for any other IRI."""
    match = _PAGE.fullmatch(iri)
    # Two underscores mark a node inside an infobox.
    return match[1] if match and "__" not in iri else None


def class_name(iri: str) -> str | None:
    """The name of a class of DBpedia's own ontology, or None for any other IRI."""
    match = _CLASS.fullmatch(iri)
    # The ontology misspells some parents, as in dbo:building.
    return match[1][0].upper() + match[1][1:] if match else None
