import json
import pickle

import numpy
import pytest
import spacy
import torch
from spacy.tokens import Span
from spacy.training import Example
from spacy.util import load_model_from_config
from thinc.api import Adam, Ragged

from spacy_container.supervised.lstm import build_bilstm

from ..dbpedia.util import links
from ..util import EXAMPLES, FOUND, TEXT, TEXTS, assert_same_entities, pairs
from .util import NAME, as_examples, make_tagger, train


def test_it_learns_and_is_sure_of_what_it_learned(trained):
    doc = trained(TEXT)
    assert pairs(doc) == FOUND
    for ent in doc.ents:
        assert 0.8 < ent._.ner_score <= ent._.ner_label_scores[ent.label_] <= 1
    assert trained.evaluate(as_examples(trained))["ents_f"] == 1
    assert trained.get_pipe(NAME).labels == ("CITY", "DRUG")


def test_a_doc_is_tagged_the_same_in_any_batch(trained):
    docs = list(trained.pipe(TEXTS))
    assert_same_entities(docs[::2], map(trained, TEXTS[::2]))
    assert not docs[1].ents and not docs[3].ents


def test_saving_and_pickling(trained, tmp_path):
    trained.to_disk(tmp_path)
    rebuilt = load_model_from_config(trained.config).from_bytes(trained.to_bytes())
    loaded = spacy.load(tmp_path)
    # spaCy's own listener holds a closure after an update, whichever component it serves.
    pickled = pickle.dumps(loaded if "tok2vec" in loaded.pipe_names else trained)
    for copy in (loaded, rebuilt, pickle.loads(pickled)):
        assert_same_entities(trained.pipe(TEXTS), copy.pipe(TEXTS), tolerance=1e-6)
    losses = loaded.update(as_examples(loaded), sgd=Adam(1e-5))
    assert losses[NAME] == pytest.approx(0, abs=0.1)


@pytest.mark.parametrize("trained", ["tok2vec", "listener", "stock"], indirect=True)
def test_a_listener_needs_its_upstream_or_a_copy_of_it(trained, tmp_path):
    upstream = trained.pipe_names[0]
    with pytest.raises(ValueError, match="has not run on this doc"):
        trained(TEXT, disable=[upstream])
    trained.to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    nlp.replace_listeners(upstream, NAME, ["model.tok2vec"])
    nlp.remove_pipe(upstream)
    assert_same_entities([nlp(TEXT)], [trained(TEXT)])


def test_worker_processes(plain):
    assert_same_entities(plain.pipe(TEXTS, n_process=2, batch_size=2), plain.pipe(TEXTS))


def test_a_later_format_is_refused_and_changes_nothing(plain, tmp_path):
    tagger = plain.get_pipe(NAME)
    tagger.to_disk(tmp_path)
    (tmp_path / "cfg").write_text(json.dumps({"format": 2, "labels": ["X"]}))
    with pytest.raises(ValueError, match="in format 2"):
        tagger.from_disk(tmp_path)
    assert pairs(plain(TEXT)) == FOUND


def test_preset_entities_and_blocked_tokens_stay(plain):
    doc = plain.make_doc(TEXT)
    doc.set_ents([Span(doc, 2, 3, "TEAM", kb_id="Q1")], blocked=[doc[4:5]], outside=[doc[6:8]])
    assert pairs(plain(doc)) == [("Leeds", "TEAM"), ("folic acid", "DRUG")]
    assert (links(doc)[0], doc.ents[0]._.ner_score) == ("Q1", None)


def test_settings_can_change_on_load(plain, tmp_path):
    plain.to_disk(tmp_path)

    def tag(**settings):
        nlp = spacy.load(tmp_path, config={"components": {NAME: settings}})
        doc = nlp.make_doc(TEXT)
        doc.ents = [Span(doc, 2, 3, "TEAM")]
        return nlp(doc)

    assert pairs(tag(overwrite=True)) == FOUND
    assert pairs(tag(threshold=1.0)) == [("Leeds", "TEAM")]
    doc = tag(spans_key="sc")
    assert [(x.text, x.label_) for x in doc.spans["sc"]] == FOUND


def test_a_span_runs_over_a_line_break_but_not_a_blank_line(plain):
    assert pairs(plain(TEXT.replace("folic ", "folic\n")))[-1] == ("folic\nacid", "DRUG")
    assert all("\n" not in ent.text for ent in plain(TEXT.replace("folic ", "folic\n\n")).ents)


def test_unannotated_words_are_no_evidence():
    found = []
    for default in ("missing", "outside"):
        nlp = make_tagger()
        reference = nlp.make_doc(TEXT)
        reference.set_ents([Span(reference, 2, 3, "CITY")], default=default)
        partial = [Example(nlp.make_doc(TEXT), reference)] * 3
        found.append(pairs(train(nlp, [*as_examples(nlp), *partial])(TEXT)))
    assert found == [FOUND, FOUND[:1]]


def test_batches_with_nothing_to_learn_have_no_loss(plain):
    for texts in ([TEXT], ["", " \n"], ["", TEXT, "\n"]):
        examples = [Example(plain.make_doc(x), plain.make_doc(x)) for x in texts]
        assert plain.update(examples, sgd=False)[NAME] == pytest.approx(0, abs=1e-9)


def test_a_new_label_is_learned_without_losing_the_others(plain):
    optimizer = Adam(1e-6)
    plain.update(as_examples(plain), sgd=optimizer)
    assert [plain.get_pipe(NAME).add_label(x) for x in ("CITY", "DATE")] == [0, 1]
    plain.update(as_examples(plain), sgd=optimizer)
    assert pairs(plain(TEXT)) == FOUND
    more = as_examples(plain, [*EXAMPLES, "[Nurses](JOB) left."])
    assert pairs(train(plain, more, resume=True)("Nurses left.")) == [("Nurses", "JOB")]


def test_without_the_crf_no_transition_is_learned(plain):
    nlp = train(make_tagger(crf=False))
    assert pairs(nlp(TEXT)) == FOUND
    steps = [x.get_pipe(NAME).model.get_ref("output").get_param("steps") for x in (nlp, plain)]
    assert [x.any() for x in steps] == [False, True]


def test_misuse_gets_a_clear_error():
    nlp = make_tagger()
    with pytest.raises(ValueError, match="has no weights"):
        nlp(TEXT)
    with pytest.raises(ValueError, match="must be a string"):
        nlp.get_pipe(NAME).add_label(" ")
    with pytest.raises(ValueError, match="even width"):
        spacy.blank("en").add_pipe(NAME, config={"model": {"width": 3}})


def test_the_lstm_reads_each_sentence_alone_and_its_gradient_is_right():
    rows, weights = numpy.random.normal(size=(2, 9, 4)).astype("f")
    lengths = numpy.array([2, 4, 3], dtype="i")
    lstm = build_bilstm(4, depth=2).initialize(X=Ragged(rows, lengths))
    states, backprop = lstm.begin_update(Ragged(rows, lengths))
    stock = torch.nn.LSTM(4, 2, num_layers=2, bidirectional=True)
    stock.load_state_dict({x: torch.tensor(lstm.get_param(x)) for x in lstm.param_names})
    alone = [stock(x)[0] for x in torch.tensor(rows).split(lengths.tolist())]
    assert states == pytest.approx(torch.cat(alone).detach().numpy(), abs=1e-6)
    step = 0.01 * numpy.random.normal(size=rows.shape).astype("f")
    up, down = (lstm.predict(Ragged(rows + x, lengths)) for x in (step, -step))
    slope = (backprop(weights).dataXd * step).sum()
    assert slope == pytest.approx(((up - down) * weights).sum() / 2, rel=0.01)
