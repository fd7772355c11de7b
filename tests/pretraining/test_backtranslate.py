import json
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import pytest
import spacy
import torch

from spacy_container.pretraining import backtranslation
from spacy_container.pretraining.pairs import read_pairs
from spacy_container.pretraining.translator import Leg, Translator

from ..util import invoke

SENTENCES = [f"Ship {i} left the port at dawn." for i in range(5)]
OUTPUT = Path("pairs.jsonl")


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.txt").write_text("\n".join([" ".join(SENTENCES[:3]), "* * *", *SENTENCES[2:]]))


@pytest.fixture
def calls(monkeypatch):
    """Stands in for the models: each appends its target language. Lists what was sent there."""
    sent = []

    def make(leg):
        def translate(sentences):
            sent.extend(sentences if leg.source == "en" else ())
            return [f"{x} {leg.target}" for x in sentences]

        return translate

    monkeypatch.setattr(backtranslation, "Translator", make)
    return sent


def run(*options):
    return invoke("backtranslate", "a.txt", "--output", OUTPUT, *options)


def test_each_distinct_sentence_goes_there_and_back_by_marian(calls):
    assert run().exit_code == 0
    found = read_pairs([OUTPUT])
    assert [x[:2] for x in found] == [(x, f"{x} de en") for x in SENTENCES]
    assert found[0].route == "Helsinki-NLP/opus-mt-en-de en>de, Helsinki-NLP/opus-mt-de-en de>en"


def test_a_run_that_was_cut_at_any_byte_is_completed(calls, monkeypatch):
    monkeypatch.setattr("spacy.blank", cache(spacy.blank))
    Path("a.txt").write_text('Zoë sailed.\nShe "said"} so.', "utf-8")
    run()
    whole = OUTPUT.read_bytes()
    for size in range(len(whole) + 1):
        OUTPUT.write_bytes(whole[:size])
        calls.clear()
        backtranslation.backtranslate(
            Path("a.txt").read_text("utf-8").splitlines(),
            OUTPUT,
            Leg.choose(None, "en", "de", None),
            Leg.choose(None, "de", "en", None),
            limit=0,
        )
        assert OUTPUT.read_bytes().splitlines() == whole.splitlines()
        assert len(calls) == 2 - whole[: size + 1].count(b"\n")


def test_a_higher_limit_or_another_route_adds_pairs(calls):
    run("--limit", 2)
    assert "Wrote 3 pairs to pairs.jsonl, which already had 2." in run().stdout
    assert calls == SENTENCES
    run("--via", "fr", "--limit", 1)
    assert [x.paraphrase[-5:] for x in read_pairs([OUTPUT])] == ["de en"] * 5 + ["fr en"]


@pytest.mark.parametrize("content", ["My notes", '{"text": "Tagged"}\n', "{", '{"format": 2, "x'])
def test_an_output_that_holds_anything_else_is_spared(calls, content):
    OUTPUT.write_text(content + "\n" * (content == "{"))
    before = OUTPUT.read_bytes()
    result = run()
    assert (result.exit_code, OUTPUT.read_bytes(), calls) == (1, before, [])
    assert "pairs.jsonl, line 1" in result.stderr


def test_a_corpus_serves_as_input(calls):
    Path("marked.txt").write_text("[Ship 0](VESSEL) left the port at dawn.")
    invoke("convert", "marked.txt", "--output", "a.spacy")
    invoke("backtranslate", "a.spacy", "--output", OUTPUT)
    assert calls == SENTENCES[:1]


def test_real_models_skip_only_a_sentence_that_is_too_long(translators):
    Path("a.txt").write_text("\n".join([*SENTENCES, "Xq " * 90]))
    result = run("--there", translators["marian"], "--back", translators["marian"])
    assert result.exit_code == 0
    records = map(json.loads, OUTPUT.read_text("utf-8").splitlines())
    assert [x["text"] for x in records] == SENTENCES


def test_translations_keep_their_order_and_follow_the_prompt(translators):
    translate = Translator(Leg(translators["marian"], "en", "de", "Captain"))
    translate.model = SimpleNamespace(
        device="cpu", generate=lambda input_ids, **_: torch.nn.functional.pad(input_ids, (1, 0))
    )
    sentences = ["Ines left Riga with a load of timber.", "", *(f"{'a ' * i}I" for i in range(40))]
    assert translate(sentences) == [x and f"Captain {x}" for x in sentences]


def test_a_multilingual_model_is_told_both_languages(translators):
    translate = Translator(Leg(translators["m2m_100"], "fr", "de", None))
    tokenizer = translate.tokenizer
    assert tokenizer("a").input_ids[0] == tokenizer.get_lang_id("fr")
    assert translate.options["forced_bos_token_id"] == tokenizer.get_lang_id("de")
    assert "__de__" not in translate(["The ship left."])[0]
    result = run("--there", translators["m2m_100"], "--via", "German")
    assert (result.exit_code, OUTPUT.exists()) == (1, False)
    assert "has no language 'German'" in result.stderr
