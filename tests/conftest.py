import re
import string

import pytest
import torch
from hypothesis import settings
from spacy.util import fix_random_seed
from transformers import BertConfig, BertModel, BertTokenizer

from .util import EXAMPLES, WIRINGS, make_pipeline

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
