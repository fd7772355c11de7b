import pytest

from spacy_container.dbpedia.building import build_index

from .util import GRAPH, make_corrector


@pytest.fixture(scope="session")
def index(tmp_path_factory):
    path = tmp_path_factory.mktemp("index") / "graph.db"
    build_index([GRAPH], path, progress=False)
    return str(path)


@pytest.fixture(scope="session")
def nlp(index):
    return make_corrector(index=index)
