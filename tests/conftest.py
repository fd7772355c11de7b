import io
import json
import re
import string

import pytest
import sentencepiece
import torch
import transformers
from hypothesis import settings
from spacy.util import fix_random_seed
from transformers import BertConfig, BertModel, BertTokenizer

from .util import EXAMPLES, ROOT, WIRINGS, make_pipeline

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def seed():
    fix_random_seed(0)


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """A folder with a small random BERT. It knows nothing, but can memorise a few words."""
    folder = tmp_path_factory.mktemp("tiny")
    characters = string.ascii_letters + string.digits + string.punctuation
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *characters]
    pieces += [f"##{character}" for character in characters]
    pieces += sorted(set(re.findall(r"\w\w+", " ".join(EXAMPLES))))
    vocab = {piece: i for i, piece in enumerate(pieces)}
    BertTokenizer(vocab=vocab, do_lower_case=False, model_max_length=256).save_pretrained(folder)
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=len(vocab),
        hidden_size=64,
        num_hidden_layers=3,
        num_attention_heads=2,
        intermediate_size=64,
        max_position_embeddings=256,
    )
    model = BertModel(config)
    # A word's vector then depends mostly on the word, and a little on where it stands.
    model.embeddings.position_embeddings.weight.data *= 0.05
    model.save_pretrained(folder)
    return str(folder)


@pytest.fixture
def owned(tiny):
    return make_pipeline(tiny)


@pytest.fixture(params=WIRINGS)
def wired(tiny, request):
    return make_pipeline(tiny, request.param)


@pytest.fixture(scope="session")
def saved(tiny, tmp_path_factory):
    """The folder of a tagger that has learned `EXAMPLES`."""
    folder = tmp_path_factory.mktemp("saved")
    make_pipeline(tiny)[0].to_disk(folder)
    return folder


@pytest.fixture(scope="session")
def translators(tmp_path_factory):
    """Folders with a small random Marian and M2M100, whose output is noise."""
    root, pieces = tmp_path_factory.mktemp("translators"), io.BytesIO()
    text = (ROOT / "assets/shipping/train.txt").read_text().splitlines()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(text), model_writer=pieces, vocab_size=200, pad_id=3, minloglevel=2
    )
    (root / "spm").write_bytes(pieces.getvalue())
    splitter = sentencepiece.SentencePieceProcessor(model_proto=pieces.getvalue())
    (root / "vocab").write_text(json.dumps({splitter.id_to_piece(i): i for i in range(200)}))
    spm, vocab = str(root / "spm"), str(root / "vocab")
    tokenizers = {
        "marian": transformers.MarianTokenizer(spm, spm, vocab, model_max_length=64),
        "m2m_100": transformers.M2M100Tokenizer(vocab, spm, model_max_length=64),
    }
    sizes = {"d_model": 16, "encoder_ffn_dim": 16, "decoder_ffn_dim": 16, "init_std": 1.0}
    sizes |= {f"{x}coder_{y}": 2 for x in ("en", "de") for y in ("layers", "attention_heads")}
    torch.manual_seed(0)
    for kind, tokenizer in tokenizers.items():
        ids = {"pad_token_id": 3, "eos_token_id": 2, "decoder_start_token_id": 3}
        size = 200 if kind == "marian" else 300
        config = transformers.AutoConfig.for_model(kind, vocab_size=size, **ids, **sizes)
        transformers.AutoModelForSeq2SeqLM.from_config(config).save_pretrained(root / kind)
        tokenizer.save_pretrained(root / kind)
    return {kind: str(root / kind) for kind in tokenizers}
