"""Saving, loading, and moving pipelines and docs between processes."""

import gc
import pickle
import shutil
import tracemalloc
from contextlib import nullcontext

import pytest
import spacy
from spacy.tokens import DocBin

from ..util import EXAMPLES, FOUND, TEXT, TEXTS, assert_same_entities, make_pipeline, pairs, run


def reload(nlp, how, path, **kwargs):
    if how == "pickle":
        return pickle.loads(pickle.dumps(nlp))
    if how == "bytes":
        return spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes(**kwargs))
    nlp.to_disk(path, **kwargs)
    return spacy.load(path)


def saved_bytes(path):
    return b"".join(file.read_bytes() for file in path.rglob("*") if file.is_file())


@pytest.mark.parametrize("how", ["disk", "bytes", "pickle"])
def test_results_survive(wired, how, tmp_path):
    nlp, ner = wired
    loaded = reload(nlp, how, tmp_path)
    assert_same_entities(nlp.pipe(TEXTS), loaded.pipe(TEXTS))
    assert loaded.get_pipe("container_ner").examples == ner.examples
    for pipeline in (nlp, loaded):
        pipeline.get_pipe("container_ner").add_examples(["[Doctors](JOB)"], labels=["JOB"])
    assert_same_entities(nlp.pipe(TEXTS), loaded.pipe(TEXTS))


def test_a_saved_pipeline_needs_no_source_no_pickle_and_no_refit(tiny, tmp_path, monkeypatch):
    source = shutil.copytree(tiny, tmp_path / "source")
    make_pipeline(str(source))[0].to_disk(tmp_path / "saved")
    shutil.rmtree(source)
    for name in ("pickle.loads", "pickle.load", "torch.load", "socket.socket.connect"):
        monkeypatch.setattr(name, None)
    monkeypatch.setattr("spacy_container.fewshot.heads.fitted.FittedHead.fit", None)
    assert pairs(spacy.load(tmp_path / "saved")(TEXT)) == FOUND
    assert b"data.pkl" not in saved_bytes(tmp_path)


def test_settings_can_be_overridden_on_load(owned, tiny, tmp_path):
    owned[0].to_disk(tmp_path)
    nlp = spacy.load(tmp_path, config={"components.container_ner.method": "nearest"})
    assert_same_entities(nlp.pipe(TEXTS), make_pipeline(tiny, method="nearest")[0].pipe(TEXTS))


def test_an_empty_tagger_saves_and_learns_later(tiny, tmp_path):
    nlp = reload(make_pipeline(tiny, examples=[])[0], "disk", tmp_path)
    nlp.get_pipe("container_ner").add_examples(EXAMPLES)
    assert pairs(nlp(TEXT)) == FOUND


@pytest.mark.parametrize("how", ["disk", "bytes"])
def test_excluding_examples_leaves_no_word_of_them(owned, how, tmp_path):
    nlp, ner = owned
    ner.add_examples(["Zebulon took [warfarin](DRUG)."])
    nlp.to_disk(tmp_path)
    assert b"Zebulon" in saved_bytes(tmp_path)
    loaded = reload(nlp, how, tmp_path, exclude=["examples"])
    data = saved_bytes(tmp_path) if how == "disk" else nlp.to_bytes(exclude=["examples"])
    assert b"Zebulon" not in data + ner.to_bytes(exclude=["examples"])
    assert_same_entities(nlp.pipe(TEXTS), loaded.pipe(TEXTS))

    bare = loaded.get_pipe("container_ner")
    assert (bare.labels, bare.examples) == (ner.labels, ())
    assert bare.explain(loaded(TEXT).ents[0])["nearest"] == []
    with pytest.raises(ValueError, match="saved without its examples"):
        bare.add_examples(EXAMPLES)
    assert pairs(reload(loaded, how, tmp_path)(TEXT)) == FOUND


@pytest.mark.parametrize("part", ["examples", "head"])
def test_a_later_format_is_refused(owned, tmp_path, part):
    owned[0].to_disk(tmp_path)
    file = tmp_path / "container_ner" / part
    file.write_bytes(file.read_bytes().replace(b'"format": 1', b'"format": 99'))
    with pytest.raises(ValueError, match=r"format 99.*upgrade"):
        spacy.load(tmp_path)


def test_docs_keep_their_scores_and_stay_small(owned):
    docs = list(owned[0].pipe(TEXTS))
    data = DocBin(docs=docs, store_user_data=True).to_bytes()
    assert len(data) < 5000
    assert_same_entities(
        docs, DocBin(store_user_data=True).from_bytes(data).get_docs(spacy.Vocab())
    )


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_two_processes_after_a_call_in_the_parent(wired, start, tmp_path):
    wired[0].to_disk(tmp_path / "saved")
    (tmp_path / "main.py").write_text(f"""
import multiprocessing, spacy, torch
if __name__ == "__main__":
    multiprocessing.set_start_method({start!r})
    torch.set_num_threads(2)
    nlp = spacy.load("saved")
    texts = {TEXTS[::-1]!r} * 4
    alone = [[(e.text, round(e._.ner_score, 2)) for e in doc.ents] for doc in nlp.pipe(texts)]
    docs = nlp.pipe(texts, n_process=2, batch_size=5)
    print(any(alone), [[(e.text, round(e._.ner_score, 2)) for e in d.ents] for d in docs] == alone)
""")
    assert run("main.py", cwd=tmp_path, timeout=180) == "True True\n"


def test_examples_added_inside_a_memory_zone_outlive_it(tiny):
    nlp, ner = make_pipeline(tiny, examples=[])
    with nlp.memory_zone():
        doc = nlp.make_doc("Unseen words")
        ner.add_examples(EXAMPLES)
        assert [token.text for token in doc] == ["Unseen", "words"]
        assert pairs(nlp(TEXT)) == FOUND
    assert pairs(nlp(TEXT)) == FOUND


@pytest.mark.parametrize("zoned", [False, True])
def test_nothing_of_a_stream_is_kept(owned, zoned):
    nlp, _ = owned

    def held_after(start):
        # New words are only free inside a zone: spaCy's own vocab keeps them otherwise.
        texts = (f"{TEXT} word{i if zoned else 0}" for i in range(start, start + 500))
        with nlp.memory_zone() if zoned else nullcontext():
            assert all(doc.ents for doc in nlp.pipe(texts, batch_size=50))
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        held = [held_after(start) for start in range(0, 2000, 500)]
    finally:
        tracemalloc.stop()
    assert held[-1] - held[1] < 50_000
