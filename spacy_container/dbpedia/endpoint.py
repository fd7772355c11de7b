"""The graph behind a SPARQL endpoint: batched queries, of which only whole answers are kept."""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any

from pyoxigraph import Literal

from .cache import AnswerCache
from .client import Client
from .graph import (
    DISAMBIGUATION,
    LABEL,
    ONTOLOGY,
    REDIRECT,
    RESOURCE,
    SUBCLASS,
    TYPE,
    Page,
    class_name,
    page_name,
)
from .names import expand_qualifiers

# Virtuoso cannot compile several thousand VALUES.
MAX_LABELS = 1000
MAX_PAGES = 200
# A term outside ASCII needs a UNION branch to itself, which costs as much as this many others.
BRANCH_COST = 10
MAX_SLICES = 1000

Rows = list[dict[str, str]]


class Endpoint:
    """A remote graph. Its methods raise `ConnectionError` when they cannot answer in full."""

    def __init__(self, client: Client, cache: AnswerCache) -> None:
        self.client = client
        self.cache = cache

    def find_pages(self, labels: Collection[str]) -> dict[str, list[str]]:
        return self._answer("label", labels, self._fetch_pages, expand_qualifiers, MAX_LABELS)

    def describe(self, pages: Collection[str]) -> dict[str, Page]:
        answers = self._answer("page", pages, self._fetch_facts, lambda page: [page], MAX_PAGES)
        return {page: Page(*facts) for page, facts in answers.items()}

    def subclasses(self) -> list[tuple[str, str]]:
        answers = self._answer("ontology", [""], self._fetch_ontology, list, 1)
        return [(child, parent) for child, parent in answers[""]]

    def _answer(
        self,
        topic: str,
        questions: Collection[str],
        fetch: Callable[[Sequence[str]], dict[str, Any]],
        terms: Callable[[str], list[str]],
        max_terms: int,
    ) -> dict[str, Any]:
        answers = self.cache.get(topic, questions)
        for batch in _batches(sorted(set(questions) - set(answers)), terms, max_terms):
            fetched = fetch(batch)
            self.client.mark_working()
            self.cache.put(topic, fetched)
            answers |= fetched
        return answers

    def _fetch_pages(self, labels: Sequence[str]) -> dict[str, list[str]]:
        exact = {x for label in labels for x in expand_qualifiers(label)}
        pattern = f'?page <{LABEL}> ?key . FILTER(STRSTARTS(STR(?page), "{RESOURCE}"))'
        terms = [str(Literal(label, language="en")) for label in sorted(exact)]
        found: dict[str, set[str]] = {}
        for row in self._select(("key", "page"), pattern, terms):
            if page := page_name(row["page"]):
                found.setdefault(row["key"], set()).add(page)
        return {
            label: sorted({page for x in expand_qualifiers(label) for page in found.get(x, ())})
            for label in labels
        }

    def _fetch_facts(self, pages: Sequence[str]) -> dict[str, list[list[str]]]:
        readers = {TYPE: class_name, REDIRECT: page_name, DISAMBIGUATION: page_name}
        pattern = (
            f"?key ?link ?value . FILTER(?link IN ({', '.join(f'<{x}>' for x in readers)})) "
            f'FILTER(STRSTARTS(STR(?value), "{ONTOLOGY}") || STRSTARTS(STR(?value), "{RESOURCE}"))'
        )
        found: dict[tuple[str | None, str], set[str]] = {}
        terms = [f"<{RESOURCE}{page}>" for page in pages]
        for row in self._select(("key", "link", "value"), pattern, terms):
            if row["link"] in readers and (value := readers[row["link"]](row["value"])):
                found.setdefault((page_name(row["key"]), row["link"]), set()).add(value)
        return {page: [sorted(found.get((page, x), ())) for x in readers] for page in pages}

    def _fetch_ontology(self, _: Sequence[str]) -> dict[str, list[tuple[str | None, ...]]]:
        pattern = f'?child <{SUBCLASS}> ?parent . FILTER(STRSTARTS(STR(?child), "{ONTOLOGY}"))'
        rows = self._select(("child", "parent"), pattern, [])
        pairs = [(class_name(row["child"]), class_name(row["parent"])) for row in rows]
        return {"": [pair for pair in pairs if all(pair)]}

    def _select(self, variables: Sequence[str], pattern: str, terms: Sequence[str]) -> Rows:
        """All the rows for `terms` as ?key. What comes back incomplete is asked again in parts."""
        names = " ".join(f"?{name}" for name in variables)
        query = f"SELECT DISTINCT {names} WHERE {{ {_for_each(terms, pattern)} }}"
        rows, cut, timed_out = self.client.select(query)
        if (cut or timed_out) and len(terms) > 1:
            halves = terms[: len(terms) // 2], terms[len(terms) // 2 :]
            return [row for half in halves for row in self._select(variables, pattern, half)]
        if timed_out:
            raise self.client.give_up("it gives only partial results")
        if cut:
            rows = self._select_in_slices(f"{query} ORDER BY {names}", len(rows) - 1)
        if any(name not in row for row in rows for name in variables):
            raise self.client.give_up("its reply does not answer the query")
        return rows

    def _select_in_slices(self, query: str, size: int) -> Rows:
        rows: Rows = []
        for _ in range(MAX_SLICES if size > 0 else 0):
            reply = self.client.select(f"{query} LIMIT {size} OFFSET {len(rows)}")
            if reply.cut or reply.timed_out:
                break
            rows += reply.rows
            if len(reply.rows) < size:
                return rows
        raise self.client.give_up("it cuts its results short")


def _for_each(terms: Sequence[str], pattern: str) -> str:
    """Some Virtuoso versions miss a term outside ASCII unless it is alone in its VALUES."""
    groups = [" ".join(x for x in terms if x.isascii()), *(x for x in terms if not x.isascii())]
    branches = [f"{{ VALUES ?key {{ {group} }} {pattern} }}" for group in groups if group]
    return " UNION ".join(branches) or pattern


def _batches(
    questions: Sequence[str], terms: Callable[[str], list[str]], max_terms: int
) -> Iterator[list[str]]:
    batch: list[str] = []
    total = 0
    for question in questions:
        cost = len(terms(question)) * (1 if question.isascii() else BRANCH_COST)
        if batch and total + cost > max_terms:
            yield batch
            batch, total = [], 0
        batch.append(question)
        total += cost
    if batch:
        yield batch
