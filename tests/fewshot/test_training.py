"""Source training and fine-tuning: the two things that change an encoder."""

import copy

import pytest
import spacy
import torch
from spacy.tokens import Span
from spacy.training import Example

from spacy_container.encoder.link import EncoderLink
from spacy_container.examples.reader import read_examples
from spacy_container.fewshot.support import SupportSet
from spacy_container.fewshot.training.batching import with_descriptions
from spacy_container.fewshot.training.finetune import choose_distance
from spacy_container.fewshot.training.source import gold_tags

from ..util import (
    EXAMPLES,
    FOUND,
    LISTENER,
    ROOT,
    TEXT,
    TEXTS,
    assert_same_entities,
    make_pipeline,
    pairs,
)


def weights(nlp):
    module = EncoderLink(nlp, nlp.get_pipe("container_ner").model).module
    return copy.deepcopy(module.state_dict())


def changed(before, after):
    return [name for name in before if not torch.equal(before[name], after[name])]


def corpus(nlp, source=ROOT / "assets/shipping/train.txt"):
    marked = read_examples(nlp, source)
    return [Example(nlp.make_doc(x.text), x.to_doc(nlp.vocab)) for x in marked]


def add_stock_ner(nlp):
    model = {**spacy.util.load_config_from_str(spacy.pipeline.ner.default_model_config)["model"]}
    nlp.add_pipe("ner", config={"model": {**model, "tok2vec": LISTENER}})


def test_gold_tags_skip_whitespace_and_missing_annotation():
    nlp = spacy.blank("en")
    doc = nlp("a  b c d e f")
    doc.set_ents([Span(doc, 0, 4, "X"), Span(doc, 4, 5, "NEW")], missing=[doc[6:]])
    tags = gold_tags([Example(nlp(doc.text), doc), Example(nlp(""), nlp(""))], ["W", "X"])
    assert tags.classes.tolist() == [2, -1, 2, 2, 3, 0, -1]
    assert tags.places.tolist() == [1, -1, 2, 3, 4, 0, -1]


def test_a_batch_gains_its_labels_descriptions(tmp_path):
    (tmp_path / "a.json").write_text('{"GPE": ["any place"]}')
    batcher = with_descriptions(lambda examples: [examples], str(tmp_path / "a.json"))
    [batch] = batcher(
        corpus(spacy.blank("en"), [("a b c", [(0, 1, "GPE"), (4, 5, "GPE@BigCity")])])
    )
    assert [example.text.strip() for example in batch] == ["a b c", "any place", "big city"]
    gold = gold_tags(batch, [])
    assert gold.classes.tolist() == [1, 0, 2, -1, -1, -1, -1]
    assert gold.describes.tolist() == [0, 0, 0, 1, 1, 2, 2]
    assert gold.overlaps.tolist() == [[0, 0, 0], [0, 0, 1], [0, 1, 0]]


def test_training_lowers_the_loss_and_the_head_follows_the_encoder(wired, tmp_path):
    nlp, ner = wired
    examples = corpus(nlp, [*EXAMPLES, "", " \n"])
    optimizer = nlp.initialize(lambda: examples)
    before, scores = weights(nlp), [ent._.ner_score for ent in nlp(TEXT).ents]
    losses = [nlp.update(examples, sgd=optimizer)["container_ner"] for _ in range(30)]
    assert losses[-1] < losses[0] / 2
    assert changed(before, weights(nlp))
    assert [ent._.ner_score for ent in nlp(TEXT).ents] != scores

    nlp.to_disk(tmp_path)
    ner.clear_examples()
    ner.add_examples(EXAMPLES)
    assert_same_entities(nlp.pipe(TEXTS), spacy.load(tmp_path).pipe(TEXTS))


@pytest.mark.parametrize("batch", [[""], [" "], ["No entity."], ["[Lyon](CITY)"]])
def test_a_batch_with_nothing_to_contrast_is_harmless(wired, batch):
    nlp, _ = wired
    nlp.update(corpus(nlp, batch), sgd=nlp.initialize())
    assert pairs(nlp(TEXT)) == FOUND


def test_initialize_keeps_draws_or_reads_the_support(owned):
    nlp, ner = owned
    nlp.initialize(lambda: corpus(nlp))
    assert ner.labels == ("CITY", "DRUG")
    ner.clear_examples()
    nlp.initialize(lambda: corpus(nlp))
    assert ner.labels == ("CARGO", "COMPANY", "PERSON", "PORT", "VESSEL")
    assert 5 <= len(ner.examples) <= 25
    support = str(ROOT / "assets/garden/support.txt")
    nlp.config["initialize"]["components"]["container_ner"] = {"support": support}
    nlp.initialize()
    assert ner.labels == ("PEST", "PLANT", "TOOL")


def test_adding_examples_and_tagging_never_change_the_encoder(wired):
    nlp, ner = wired
    before = weights(nlp)
    ner.add_examples(["[Doctors](JOB) left."])
    ner.explain(nlp(TEXT).ents[0])
    assert not changed(before, weights(nlp))


@pytest.mark.parametrize("distance", ["kl", "euclidean"])
def test_finetune_trains_all_weights_until_the_loss_rises(wired, distance, tmp_path):
    nlp, ner = wired
    before = weights(nlp)
    losses = ner.finetune(learn_rate=1e-3, max_epochs=200, distance=distance)
    assert losses[:-1] == sorted(losses[:-1], reverse=True)
    assert losses[0] > losses[-2] <= losses[-1]
    assert "embeddings.word_embeddings.weight" in changed(before, weights(nlp))
    assert pairs(nlp(TEXT)) == FOUND
    nlp.to_disk(tmp_path)
    assert_same_entities(nlp.pipe(TEXTS), spacy.load(tmp_path).pipe(TEXTS))


def test_the_one_shot_rule(owned):
    examples = owned[1].examples
    assert choose_distance(SupportSet(examples[:1])) == "euclidean"
    assert choose_distance(SupportSet(examples)) == "kl"


@pytest.mark.parametrize("wiring", ["listener", "stock"])
def test_finetune_refuses_a_shared_transformer_and_its_remedy_works(tiny, wiring, tmp_path):
    nlp, ner = make_pipeline(tiny, wiring)
    add_stock_ner(nlp)
    nlp.initialize(lambda: corpus(nlp))
    before = weights(nlp)
    with nlp.select_pipes(disable="ner"), pytest.raises(ValueError, match=r"\['ner'\].*replace_l"):
        ner.finetune()
    assert not changed(before, weights(nlp))

    shared = nlp(TEXT)._.trf_data.tensors[0]
    nlp.replace_listeners("transformer", "container_ner", ["model.tok2vec"])
    ner.finetune(max_epochs=2)
    assert changed(before, weights(nlp))
    assert (nlp(TEXT)._.trf_data.tensors[0] == shared).all()
    nlp.to_disk(tmp_path)
    loaded = spacy.load(tmp_path, exclude=["transformer", "ner"])
    assert_same_entities(nlp.pipe(TEXTS, disable=["ner"]), loaded.pipe(TEXTS))


def test_a_stock_component_trains_on_our_encoder_and_can_take_a_copy(tiny, tmp_path):
    nlp, _ = make_pipeline(tiny, "listener")
    add_stock_ner(nlp)
    examples = corpus(nlp, EXAMPLES)
    optimizer = nlp.initialize(lambda: examples)
    for _ in range(150):
        nlp.update(examples, sgd=optimizer)
    for other in ("ner", "container_ner"):
        assert pairs(nlp(TEXT, disable=[other])) == FOUND
    nlp.replace_listeners("transformer", "ner", ["model.tok2vec"])
    nlp.to_disk(tmp_path)
    assert pairs(spacy.load(tmp_path, enable=["ner"])(TEXT)) == FOUND


def test_the_head_follows_training_under_a_frozen_transformer(tiny):
    nlp, _ = make_pipeline(tiny, "listener")
    examples = corpus(nlp, EXAMPLES)
    optimizer = nlp.initialize(lambda: examples)
    before, scores = weights(nlp), [ent._.ner_score for ent in nlp(TEXT).ents]
    nlp.update(examples, sgd=optimizer, exclude=["transformer"], annotates=["transformer"])
    assert not changed(before, weights(nlp))
    assert [ent._.ner_score for ent in nlp(TEXT).ents] != scores
