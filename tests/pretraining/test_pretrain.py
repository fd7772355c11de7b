import math
import re
from pathlib import Path

import pytest
import torch
from torch.nn.functional import cosine_similarity

from spacy_container.encoder.adapter import Adapter, extract_factors
from spacy_container.encoder.loading import load_pretrained
from spacy_container.fewshot.model import portable_heads
from spacy_container.pretraining.contrast import Contrast, follow
from spacy_container.pretraining.pairs import Pair

from ..util import FOUND, TEXT, WIRINGS, invoke, make_pipeline, pairs

WORDS = ["ibuprofen", "Lyon", "Leeds", "warfarin", "folic", "acid", "pain", "visit"]


@pytest.fixture
def pretrain(tiny, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = (Pair(f"{word} was last", f"the {word}").to_line() for word in WORDS)
    Path("pairs.jsonl").write_bytes(b"".join(lines))
    start = ["pretrain", "pairs.jsonl", "--encoder", tiny, "--output", "wcl"]
    return lambda *options: invoke(*start, *options)


def test_the_loss_is_infonce_against_the_queue_less_a_texts_own_keys():
    contrast = Contrast(inputs=6, width=4, queue_size=5, temperature=0.5)
    queue = [(None, row) for row in contrast.queue]
    for owners in ([0, 1], [2, 0], [1, 3, 4]):
        queries, keys = torch.randn(2, len(owners), 6)
        wanted = 0
        for owner, query, key in zip(
            owners, contrast.query(queries), contrast.key(keys), strict=True
        ):
            others = [key, *(row for whose, row in queue if whose != owner)]
            odds = [math.exp(cosine_similarity(query, x, dim=0).item() / 0.5) for x in others]
            wanted -= math.log(odds[0] / sum(odds)) / len(owners)
        assert contrast(queries, keys, torch.tensor(owners)).item() == pytest.approx(wanted, 1e-5)
        queue = [*queue, *zip(owners, contrast.key(keys), strict=True)][-5:]


def test_the_key_trails_the_query():
    key, query = torch.nn.Linear(2, 2), torch.nn.Linear(2, 2)
    wanted = 0.9 * key.weight + 0.1 * query.weight
    follow(key, query, 0.9)
    assert torch.allclose(key.weight, wanted)


@pytest.mark.parametrize("rank", [0, 4])
def test_training_lowers_the_loss_and_changes_the_encoder(pretrain, tiny, rank):
    options = ["--epochs", 20, "--batch-size", 4, "--queue-size", 8, "--learn-rate", 0.002]
    printed = pretrain(*options, "--lora-rank", rank, "--momentum", 0.9).stdout
    losses = [float(x) for x in re.findall(r"\d+\.\d+", printed)]
    assert len(losses) == 20 and losses[-1] < losses[1] / 2
    before, after = (load_pretrained(name).module.state_dict() for name in (tiny, "wcl"))
    moved = {name for name in before if not before[name].equal(after[name])}
    assert "encoder.layer.0.output.dense.weight" in moved
    assert ("embeddings.word_embeddings.weight" in moved) == (rank == 0)


@pytest.mark.parametrize("wiring", WIRINGS)
def test_any_component_can_name_the_folder(pretrain, wiring):
    pretrain()
    nlp, _ = make_pipeline("wcl", wiring)
    assert pairs(nlp(TEXT)) == FOUND


def test_an_adapters_heads_stay_with_the_encoder(pretrain, tiny):
    base = load_pretrained(tiny).module
    heads = {"centre.b": torch.full((64,), 0.5)}
    Adapter(tiny, None, extract_factors(base, base, 1), heads).save(Path("a.safetensors"))
    pretrain("--encoder", "a.safetensors")
    assert portable_heads(make_pipeline("wcl")[1].model)["centre.b"].tolist() == [0.5] * 64


def test_a_rerun_gives_the_same_encoder_and_spares_other_files(pretrain):
    pretrain()
    first = Path("wcl/model.safetensors").read_bytes()
    assert pretrain().exit_code == 0
    Path("wcl/notes.txt").write_text("Mine")
    assert "notes.txt, which is not part of" in pretrain("--seed", 1).stderr
    assert Path("wcl/model.safetensors").read_bytes() == first


def test_another_model_is_never_replaced(pretrain, tiny):
    assert "which is not part of" in pretrain("--output", tiny).stderr


def test_pairs_of_other_texts_are_left_out(pretrain):
    Path("a.txt").write_text("Lyon was last\nSomething else")
    assert "at least 2 different texts, but got 1" in pretrain("--texts", "a.txt").stderr
    assert not Path("wcl").exists()
