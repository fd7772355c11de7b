import pytest
from spacy.util import fix_random_seed

from .util import LAYERS, make_tagger, train


@pytest.fixture(scope="session", params=LAYERS)
def trained(tiny, request):
    """A pipeline that has learned `EXAMPLES`, over each kind of layer. Leave it unchanged."""
    fix_random_seed(0)
    return train(make_tagger(request.param, tiny))


@pytest.fixture
def plain():
    return train(make_tagger())
