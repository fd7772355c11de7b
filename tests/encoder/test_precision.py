import numpy
import pytest
import spacy
import torch
from hypothesis import given
from hypothesis import strategies as st
from thinc.api import SGD

from spacy_container.encoder.model import build_encoder, build_encoder_tok2vec
from spacy_container.encoder.precision import Int8Linear, has_onednn

from ..util import run
from .test_encoder import encode

pytestmark = pytest.mark.skipif(not has_onednn(), reason="the CPU has no int8 kernels")
NLP = spacy.blank("en")
# Every product is as large as it can be, which is where 16-bit sums would overflow.
EXTREMES = """
import torch
from spacy_container.encoder.precision import Int8Linear
layer = torch.nn.Linear(768, 64, bias=False)
layer.weight.data[:] = 1
print(*Int8Linear(layer)(torch.ones(16, 768)).round().unique().tolist())
"""


@pytest.fixture(scope="module")
def encoder(tiny):
    return build_encoder(tiny)


@given(st.integers(0, 10**6), st.integers(1, 20), st.integers(16, 70), st.integers(1, 70))
def test_rows_of_any_size_keep_their_precision(seed, n_rows, width, out):
    torch.manual_seed(seed)
    layer = torch.nn.Linear(width, out).requires_grad_(False)
    sizes = 10 ** torch.linspace(-2, 3, n_rows)[:, None]
    inputs = torch.randn(n_rows, width) * sizes
    assert ((Int8Linear(layer)(inputs) - layer(inputs)).abs() < 0.05 * sizes).all()
    assert (Int8Linear(layer)(torch.zeros(1, width)) == layer.bias).all()


def test_sums_do_not_overflow_on_a_cpu_without_vnni():
    assert run("-c", EXTREMES, ONEDNN_MAX_CPU_ISA="AVX2") == "768.0\n"


@given(st.lists(st.text("abc Z.\n", max_size=60), min_size=1, max_size=8))
def test_vectors_owe_nothing_to_the_batch(encoder, texts):
    docs = list(NLP.pipe(texts))
    for doc, together in zip(docs, encode(encoder, docs), strict=True):
        numpy.testing.assert_array_equal(together.vectors, encode(encoder, [doc])[0].vectors)


def test_int8_is_the_default_and_follows_training(tiny):
    docs, fast = [NLP("She took warfarin in Lyon.")], build_encoder(tiny)
    [before] = encode(fast, docs)
    model = build_encoder_tok2vec(fast)
    outputs, backprop = model.begin_update(docs)
    backprop([torch.randn(outputs[0].shape).numpy()])
    model.finish_update(SGD(3.0))
    exact = build_encoder(tiny, full_precision=True).from_bytes(fast.to_bytes())
    [after], [wanted] = encode(fast, docs), encode(exact, docs)
    assert 0 < abs(after.vectors - wanted.vectors).max() < 0.1
    assert abs(before.vectors - wanted.vectors).max() > 0.3
