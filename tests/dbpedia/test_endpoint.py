import pickle
import socket
import warnings
from itertools import repeat

import pytest
import spacy
from hypothesis import example, given, settings
from hypothesis import strategies as st

from spacy_container.dbpedia import client

from .servers import EMPTY, VIRTUOSO, Clock, Scripted, free_port, serving, virtuoso
from .util import TEXTS, correct_all, labels, make_corrector, one_entity, outcome, tagged

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
PARTIAL = [
    (206, {}, EMPTY),
    (200, {"X-SQL-State": "S1TAT"}, EMPTY),
    (200, {"X-SPARQL-MaxRows": "1"}, EMPTY),
    (200, {}, EMPTY[:-5]),
    (200, {"Content-Length": "999"}, EMPTY),
    (200, {}, b"<html>Down for maintenance</html>"),
    (503, {}, b""),
]
FAULTS = [
    *PARTIAL,
    (200, {}, b'{"results": {"bindings": [{"x": {"value": "y"}}]}}'),
    (400, {}, b"Virtuoso 37000 Error"),
    (200, {}, "trickle"),
    (303, {"Location": "/loop"}, b""),
]


@pytest.fixture
def server():
    with serving(Scripted) as server:
        server.queries, server.faults = [], iter(())
        yield server


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(client, "time", Clock())
    return client.time


@pytest.fixture
def remote(server, tmp_path, clock):
    return lambda **config: make_corrector(
        **{"endpoint": server.url, "cache": str(tmp_path), **config}
    )


@pytest.fixture(scope="module", params=[10_000, 3], ids=["whole replies", "cut replies"])
def real(request, tmp_path_factory):
    if not VIRTUOSO:
        pytest.skip("Virtuoso is not installed. .ci/run installs it from conda-forge.")
    with virtuoso(tmp_path_factory.mktemp("virtuoso"), request.param) as url:
        yield make_corrector(endpoint=url, cache_days=0, on_outage="fail", requests_per_second=1e3)


def unchanged(nlp):
    return outcome(tagged(nlp, text) for text in TEXTS)


def test_virtuoso_gives_the_corrections_of_the_index(real, nlp):
    assert correct_all(real) == correct_all(nlp) != unchanged(nlp)


@settings(max_examples=40)
@given(st.text("\"'\\@en.;?$%^&*() \n\0é😀u02{}#", min_size=1, max_size=20) | st.text(min_size=1))
@example('x"@en "Berlin')
@example(r"x\u0022@en \u0022Berlin")
@example("Berlin ()")
def test_entity_text_stays_text(real, nlp, text):
    docs = [x(one_entity(x, text, "LOC")) for x in (real, nlp)]
    assert outcome(docs[:1]) == outcome(docs[1:])


def test_a_batch_takes_few_queries_and_the_cache_none(remote, server, nlp, tmp_path):
    texts = [*TEXTS, *(f"[Secret Name{i}](PER) left." for i in range(100))]
    assert correct_all(remote(), texts) == correct_all(nlp, texts)
    asked = len(server.queries)
    assert asked < 15
    assert correct_all(remote(), texts) == correct_all(nlp, texts)
    assert len(server.queries) == asked
    assert not any(b"Secret" in path.read_bytes() for path in tmp_path.iterdir())
    correct_all(remote(cache_days=1e-9), texts)
    assert len(server.queries) == 2 * asked


def test_a_term_outside_ascii_is_alone_in_its_values(remote, server):
    correct_all(remote())
    assert 'VALUES ?key { "São Paulo"@en }' in "".join(server.queries)


@pytest.mark.parametrize("fault", PARTIAL)
def test_one_bad_reply_is_asked_again(remote, server, nlp, fault):
    server.faults = iter([fault])
    assert correct_all(remote()) == correct_all(nlp)


@pytest.mark.parametrize("fault", FAULTS)
def test_an_outage_warns_once_changes_nothing_and_is_not_cached(remote, server, nlp, clock, fault):
    server.faults = repeat(fault)
    down = remote(timeout=0.2 if fault[2] == "trickle" else 15)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert correct_all(down, batch_size=1) == unchanged(nlp)
        asked = len(server.queries)
        assert correct_all(down) == unchanged(nlp)
        assert len(server.queries) == asked < 12
        clock.sleep(client.OUTAGE_PAUSE)
        assert correct_all(down) == unchanged(nlp)
    assert len(server.queries) > asked
    assert sum("unchanged" in str(x.message) for x in caught) == 1
    server.faults = iter(())
    clock.sleep(client.OUTAGE_PAUSE)
    assert correct_all(remote()) == correct_all(down) == correct_all(nlp)


def test_an_outage_fails_if_asked(remote):
    refusing = remote(endpoint=f"http://127.0.0.1:{free_port()}", on_outage="fail")
    with pytest.raises(ConnectionError, match="connection failed"):
        correct_all(refusing)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(ConnectionError, match="no reply within"):
            correct_all(remote(endpoint=url, on_outage="fail", timeout=0.1))


def test_retry_after_is_honoured(remote, server, nlp, clock):
    server.faults = iter([(429, {"Retry-After": "7"}, b"")])
    assert correct_all(remote(cache_days=0)) == correct_all(nlp)
    assert 7 in clock.pauses
    server.faults, waiting = iter([(429, {"Retry-After": "3600"}, b"")]), remote()
    with pytest.warns(UserWarning, match="status 429"):
        correct_all(waiting)
    clock.sleep(3000)
    assert correct_all(waiting) == unchanged(nlp)
    clock.sleep(600)
    assert correct_all(waiting) == correct_all(nlp)


def test_requests_keep_to_the_rate(remote, server, clock):
    start = clock.monotonic()
    correct_all(remote(requests_per_second=0.001))
    assert clock.monotonic() - start >= 1000 * (len(server.queries) - 1) > 0


def test_a_redirect_is_followed_only_on_the_named_host(remote, server, nlp):
    server.faults = iter([(303, {"Location": "/moved"}, b"")])
    assert correct_all(remote(cache_days=0)) == correct_all(nlp)
    with serving(Scripted) as other:
        other.queries, server.faults = [], repeat((307, {"Location": other.url}, b""))
        with pytest.warns(UserWarning, match="set it as `endpoint`"):
            correct_all(remote())
        assert other.queries == []


def test_an_endpoint_survives_saving_pickling_and_forking(remote, nlp, tmp_path):
    used = remote(cache_days=0)
    assert labels(used(tagged(used, "[Microsoft](PER)"))) == ["ORG"]
    used.to_disk(tmp_path / "saved")
    assert correct_all(used, n_process=2, batch_size=2) == correct_all(nlp)
    for loaded in (spacy.load(tmp_path / "saved"), pickle.loads(pickle.dumps(used))):
        assert correct_all(loaded) == correct_all(nlp)


@pytest.mark.parametrize("config", [{"endpoint": "sparql"}, {"timeout": 0}, {"cache_days": -1}])
def test_bad_settings_are_refused(remote, config):
    with pytest.raises(ValueError, match=next(iter(config))):
        remote(**config)
