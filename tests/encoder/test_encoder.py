import copy

import numpy
import pytest
import spacy
import torch
from thinc.api import SGD
from transformers import AutoConfig, AutoModel, AutoTokenizer

from spacy_container.encoder.adapter import (
    Adapter,
    average_adapters,
    default_adapter,
    extract_factors,
)
from spacy_container.encoder.lora import SCALE, LowRankUpdate
from spacy_container.encoder.model import build_encoder, build_encoder_tok2vec
from spacy_container.encoder.passes import BERTS, ROBERTAS
from spacy_container.encoder.states import encode_parts, join_parts, read_parts


def encode(encoder, docs):
    return [join_parts(read_parts(data)) for data in encoder.predict(docs).doc_data]


def make_encoder(tiny, folder, model_type):
    """The tiny tokenizer with a random encoder of another architecture."""
    tokenizer = AutoTokenizer.from_pretrained(tiny)
    tokenizer.save_pretrained(folder)
    sizes = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 2}
    config = AutoConfig.for_model(model_type, vocab_size=len(tokenizer), pad_token_id=0, **sizes)
    AutoModel.from_config(config).save_pretrained(folder)
    return str(folder)


@pytest.mark.parametrize("model_type", [*sorted(BERTS | ROBERTAS), "mpnet"])
def test_word_vectors_match_the_transformer_run_directly(tiny, tmp_path, model_type):
    name, nlp = make_encoder(tiny, tmp_path, model_type), spacy.blank("en")
    docs = [nlp("Doctors prescribed far more than that to her"), nlp("She  took naproxen.")]
    tokens, vectors = encode(build_encoder(name, full_precision=True), docs)[1]

    inputs = AutoTokenizer.from_pretrained(tiny)("She took naproxen .", return_tensors="pt")
    layers = AutoModel.from_pretrained(name)(inputs.input_ids, output_hidden_states=True)
    assert tokens.tolist() == [0, 2, 3, 4]
    for word in range(4):
        pieces = torch.tensor([i == word for i in inputs.word_ids()])
        expected = torch.stack([layer[0, pieces].mean(0) for layer in layers.hidden_states[1:]])
        assert vectors[word] == pytest.approx(expected.detach().numpy(), abs=1e-5)


@pytest.mark.parametrize("text", ["She took naproxen in Lyon. \n\n", "naproxen  and "])
def test_a_long_doc_reads_the_same_in_parts(tiny, text):
    doc, encoder = spacy.blank("en")(text * 1500), build_encoder(tiny)
    [whole], [parts] = encode(encoder, [doc]), encode_parts(encoder.shims[0], [doc])
    parts = list(parts)
    assert len(parts) > 2
    assert join_parts(parts).tokens.tolist() == [token.i for token in doc if not token.is_space]
    numpy.testing.assert_allclose(join_parts(parts).vectors, whole.vectors, atol=1e-5)


def test_padded_batches_run_without_onednn_and_leave_the_setting_as_it_was(tiny, tmp_path):
    encoder, seen = build_encoder(make_encoder(tiny, tmp_path, "mpnet")).initialize(), []
    module = encoder.shims[0].module
    module.register_forward_hook(lambda *_: seen.append(torch.backends.mkldnn.enabled))
    encoder.predict([spacy.blank("en")("She took it.")])
    assert (seen, torch.backends.mkldnn.enabled) == ([False], True)


def test_special_pieces_in_a_text_stay_text(tiny):
    doc = spacy.tokens.Doc(spacy.Vocab(), words=["[SEP]"])
    pieces = build_encoder(tiny).predict([doc]).doc_data[0].wordpieces.strings
    assert pieces == [["[", "S", "##E", "##P", "]"]]


def test_a_window_never_outgrows_the_position_table(tiny):
    doc = spacy.blank("en")("pain " * 1000)
    states = encode(build_encoder(tiny, window=5000), [doc])[0]
    assert len(states.tokens) == 1000
    assert states.vectors.any(axis=2).all()


def test_low_rank_gradients_and_merging_match_autograd():
    module = torch.nn.Sequential(torch.nn.Linear(5, 6), torch.nn.Tanh(), torch.nn.Linear(6, 4))
    base = copy.deepcopy(module.requires_grad_(False))
    lora = LowRankUpdate(module, rank=2)
    with lora.merging():
        for factor in lora.factors.values():
            factor.normal_(std=0.3)
    inputs = torch.randn(2, 3, 5)
    with lora.recording():
        outputs = torch.cat([module(inputs[:1]), module(inputs[1:])])
    outputs.square().sum().backward()

    factors = {name: factor.clone().requires_grad_() for name, factor in lora.factors.items()}

    def layer(i, x):
        return base[i](x) + SCALE * x @ factors[f"{i}.down"].T @ factors[f"{i}.up"].T

    expected = layer(2, layer(0, inputs).tanh())
    expected.square().sum().backward()
    torch.testing.assert_close(outputs, expected)
    for name, factor in factors.items():
        torch.testing.assert_close(lora.factors[name].grad, factor.grad)


@pytest.mark.parametrize("rank", [0, 2])
def test_only_a_low_rank_change_can_become_an_adapter(tiny, rank):
    encoder = build_encoder(tiny, lora_rank=rank)
    model = build_encoder_tok2vec(encoder)
    for _ in range(3):
        outputs, backprop = model.begin_update([spacy.blank("en")("She took warfarin in Lyon.")])
        backprop([torch.randn(outputs[0].shape).numpy()])
        model.finish_update(SGD(0.1))
    trained, base = encoder.shims[0].module, AutoModel.from_pretrained(tiny)
    if not rank:
        with pytest.raises(ValueError, match="does not fit rank 2"):
            extract_factors(trained, base, 2)
        return
    changed = trained.encoder.layer[0].output.dense.weight
    assert not torch.allclose(changed, base.encoder.layer[0].output.dense.weight, atol=1e-4)
    Adapter(tiny, None, extract_factors(trained, base, 2), {}).apply(base)
    torch.testing.assert_close(base.state_dict(), trained.state_dict())


def test_averaged_adapters_make_the_mean_change():
    def make(base="a"):
        factors = {"x.up": torch.randn(4, 2), "x.down": torch.randn(2, 3)}
        return Adapter(base, None, factors, {"head": torch.randn(5)})

    one, other = make(), make()
    mean = average_adapters([one, other], 0.8)
    changes = [x.factors["x.up"] @ x.factors["x.down"] for x in (one, other, mean)]
    torch.testing.assert_close(changes[2], 0.4 * (changes[0] + changes[1]))
    torch.testing.assert_close(mean.heads["head"], (one.heads["head"] + other.heads["head"]) / 2)
    with pytest.raises(ValueError, match="same base"):
        average_adapters([one, make("b")], 1)


@pytest.mark.parametrize(("lang", "word"), [("en", "roberta"), ("de", "multi"), ("xx", "multi")])
def test_default_adapters_are_small_and_pinned(lang, word):
    adapter = Adapter.load(default_adapter(lang))
    assert default_adapter(lang).stat().st_size <= 8e6
    assert word in adapter.base
    assert len(adapter.revision) == 40


def test_bad_settings_are_explained(tiny):
    with pytest.raises(ValueError, match="needs `lang`"):
        build_encoder().initialize()
    with pytest.raises(ValueError, match="window >= 8"):
        build_encoder(window=1)
    with pytest.raises(ValueError, match="name its folder"):
        build_encoder(f"{tiny}/model.safetensors").initialize()
