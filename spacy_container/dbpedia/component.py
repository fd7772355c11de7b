"""The `dbpedia_corrector` pipeline component. spaCy imports this on every start."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, cast

import srsly
from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import minibatch

from ..saving.formats import check_format
from .correction import correct
from .graph import Graph
from .index import Index
from .mentions import install_extensions
from .retrieval import Retriever
from .taggers import MapChooser

FORMAT = 1
OUTAGE_ACTIONS = ("warn", "fail")
_NO_SOURCE = """dbpedia_corrector needs either `index` or `endpoint`, and not both.
To work offline, build an index from DBpedia's dumps and name it:
    python -m spacy container index DUMP_FILE... --output dbpedia.db
    nlp.add_pipe("dbpedia_corrector", config={"index": "dbpedia.db"})
To send the names in your texts to a SPARQL endpoint instead:
    nlp.add_pipe("dbpedia_corrector", config={"endpoint": "https://dbpedia.org/sparql"})"""


@Language.factory(
    "dbpedia_corrector",
    requires=["doc.ents"],
    assigns=["doc.ents", "token.ent_kb_id", "span._.dbpedia_types", "doc._.dbpedia_corrections"],
    default_config={
        "index": None,
        "endpoint": None,
        "mapping": None,
        "scheme": None,
        "on_outage": "warn",
        "timeout": 15.0,
        "retries": 2,
        "requests_per_second": 20.0,
        "cache": None,
        "cache_days": 30.0,
    },
)
def make_dbpedia_corrector(
    nlp: Language,
    name: str,
    index: str | None,
    endpoint: str | None,
    mapping: dict[str, str] | None,
    scheme: str | None,
    on_outage: str,
    timeout: float,
    retries: int,
    requests_per_second: float,
    cache: str | None,
    cache_days: float,
) -> "DBpediaCorrector":
    graph: Graph
    if index and not endpoint:
        graph = Index(Path(index))
    elif endpoint and not index:
        from .cache import AnswerCache
        from .client import Client
        from .endpoint import Endpoint

        client = Client(endpoint, timeout, retries, requests_per_second)
        graph = Endpoint(client, AnswerCache(endpoint, cache, cache_days))
    else:
        raise ValueError(_NO_SOURCE)
    chooser = MapChooser(nlp, mapping, scheme)
    return DBpediaCorrector(graph, chooser, name, index=index, on_outage=on_outage)


class DBpediaCorrector(Pipe):
    """Links the entities of any tagger to DBpedia, and corrects them on strong evidence.

    index: The setting that named the index. A saved copy is used only while that is the same.
    on_outage: "warn" passes docs through unchanged while an endpoint fails, and "fail" raises.
    """

    def __init__(
        self, graph: Graph, chooser: MapChooser, name: str, *, index: str | None, on_outage: str
    ) -> None:
        if on_outage not in OUTAGE_ACTIONS:
            raise ValueError(f"on_outage must be one of {OUTAGE_ACTIONS}, not {on_outage!r}.")
        self.name = name
        self.index = index
        self.on_outage = on_outage
        self._retriever = Retriever(graph)
        self._chooser = chooser
        self._reported: BaseException | None = None
        install_extensions()

    def __call__(self, doc: Doc) -> Doc:
        self._correct([doc])
        return doc

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 256) -> Iterator[Doc]:
        """Correct docs, looking up the names of a batch together."""
        for docs in minibatch(stream, batch_size):
            try:
                self._correct(docs)
            except Exception as error:
                self.get_error_handler()(self.name, self, docs, error)
            else:
                yield from docs

    def initialize(
        self, get_examples: Callable[[], Iterable[Example]], *, nlp: Language | None = None
    ) -> None:
        """Open the index, so that a wrong path shows before any training."""
        self._chooser.nlp = nlp or self._chooser.nlp
        if isinstance(self._retriever.graph, Index):
            self._retriever.graph.open()

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        """Serialize the corrector with its index, unless "index" is excluded."""
        index = self._own_index(exclude)
        return srsly.msgpack_dumps({"cfg": self._cfg(index), "index": index and index.to_bytes()})

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        """Save the corrector with a copy of its index, unless "index" is excluded."""
        index = self._own_index(exclude)
        cfg = self._cfg(index)
        Path(path).mkdir(parents=True, exist_ok=True)
        if index:
            index.to_disk(Path(path, "index"))
        srsly.write_json(Path(path, "cfg"), cfg)

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> "DBpediaCorrector":
        """Load what `to_bytes` wrote."""
        saved = cast(dict[str, Any], srsly.msgpack_loads(bytes_data))
        return self._restore(saved["cfg"], saved["index"], exclude)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> "DBpediaCorrector":
        """Load what `to_disk` wrote."""
        cfg = cast(dict[str, Any], srsly.read_json(Path(path, "cfg")))
        return self._restore(cfg, Path(path, "index").resolve(), exclude)

    def _correct(self, docs: Sequence[Doc]) -> None:
        # A pipeline unpickled in a new process has not run the constructor.
        install_extensions()
        try:
            correct(docs, self._retriever, self._chooser.maps(self, self._retriever))
        except ConnectionError as error:
            self._report(error, "Documents pass through unchanged until it answers again.")

    def _report(self, error: ConnectionError, effect: str) -> None:
        if self.on_outage == "fail":
            raise error
        # Every error of one outage has the first as its cause.
        if (first := error.__cause__ or error) is not self._reported:
            self._reported = first
            warnings.warn(f'{error} {effect} Set on_outage="fail" to stop instead.', stacklevel=2)

    def _own_index(self, exclude: Iterable[str]) -> Index | None:
        graph = self._retriever.graph
        return graph if isinstance(graph, Index) and "index" not in exclude else None

    def _cfg(self, index: Index | None) -> dict[str, Any]:
        votes = {}
        try:
            votes = self._chooser.votes(self, self._retriever)
        except ConnectionError as error:
            self._report(error, "The saved corrector will need the tagger's examples.")
        return {"format": FORMAT, "index": self.index if index else None, "votes": votes}

    def _restore(
        self, cfg: dict[str, Any], copy: Path | bytes, exclude: Iterable[str]
    ) -> "DBpediaCorrector":
        check_format("the saved corrector", cfg.get("format"), FORMAT)
        if self._own_index(exclude) and cfg["index"] == self.index:
            index = Index(copy)
            index.open()
            self._retriever = Retriever(index)
        self._chooser.restore(cfg["votes"])
        return self
