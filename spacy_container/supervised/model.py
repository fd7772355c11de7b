"""The supervised tagger's Thinc model: from `Doc`s to the CRF's potentials."""

from collections.abc import Callable
from typing import Any

import numpy
from spacy.tokens import Doc
from spacy.util import registry
from thinc.api import Dropout, Model, chain
from thinc.types import Floats2d, Ragged

from ..boundaries import split_sentences
from ..encoder.model import as_tok2vec
from ..spans import find_words
from .crf import Potentials
from .lstm import build_bilstm

# spaCy has one learning rate for all layers, and one that suits the output layer would wreck an
# encoder. Scaling the layer's scores makes Adam move them this much faster. Chosen on dev splits.
GAIN = 10.0


@registry.architectures("spacy_container.BiLSTMCRF.v1")
def build_bilstm_crf(
    tok2vec: Model, width: int = 256, depth: int = 1, crf: bool = True
) -> Model[list[Doc], Potentials]:
    """A BiLSTM over each sentence's word vectors, and a CRF's scores for its states.

    tok2vec: Any spaCy `tok2vec` layer or listener, or `spacy_container.Encoder.v1`.
    width, depth: Those of the BiLSTM. Each direction has half of the width.
    crf: False learns each word's tag on its own, with no transitions.
    """
    if width < 2 or width % 2 or depth < 1:
        raise ValueError(
            f"The BiLSTM needs an even width >= 2 and a depth >= 1, but got {width} and {depth}."
        )
    tok2vec = as_tok2vec(tok2vec)
    lstm, output = build_bilstm(width, depth), _build_output()
    return Model(
        "bilstm_crf",
        _forward,
        init=_init,
        layers=[tok2vec, chain(Dropout(), lstm, Dropout()), output],
        refs={"tok2vec": tok2vec, "lstm": lstm, "output": output},
        attrs={"crf": crf},
    )


def is_initialized(model: Model) -> bool:
    return bool(model.get_ref("output").has_param("W"))


def resize_output(model: Model, n_tags: int) -> None:
    """Keep what is known of the present tags, and start any further ones as unlikely."""
    # A new layer, because an optimizer remembers the shapes of the old one.
    old, new = model.get_ref("output"), _build_output()
    width = model.get_ref("lstm").get_dim("nO")
    for name, shape in {"W": (n_tags, width), "b": (n_tags,), "steps": (n_tags, n_tags)}.items():
        values: Any = model.ops.alloc_f(shape)
        if name == "b":
            values[1:] = -numpy.log(4 * n_tags) / GAIN
        if old.has_param(name):
            values[tuple(map(slice, old.get_param(name).shape))] = old.get_param(name)
        new.set_param(name, values)
    model.replace_node(old, new)


def _init(model: Model, X: Any = None, Y: Any = None) -> None:
    tok2vec, encode, output = model.layers
    tok2vec.initialize(X=X)
    vectors = tok2vec.predict(X)[0]
    encode.initialize(X=Ragged(vectors, model.ops.asarray1i([len(vectors)])))
    model.replace_node(output, _build_output())


def _forward(model: Model, docs: list[Doc], is_train: bool) -> tuple[Potentials, Callable]:
    """Whitespace tokens have no row in the output. Some doc must have a word."""
    tok2vec, encode, output = model.layers
    words = [find_words(doc) for doc in docs]
    lengths = []
    for doc, tokens in zip(docs, words, strict=True):
        ends = [sentence.stop for sentence in split_sentences([token.text for token in doc])]
        lengths += [x for x in numpy.diff(tokens.searchsorted(ends), prepend=0).tolist() if x]
    vectors, bp_vectors = tok2vec(docs, is_train)
    rows = model.ops.flatten([x[y] for x, y in zip(vectors, words, strict=True) if len(y)])
    states, bp_states = encode(Ragged(rows, model.ops.asarray1i(lengths)), is_train)
    potentials, bp_potentials = output(states, is_train)

    def backprop(gradient: Potentials) -> list[Doc]:
        d_rows = bp_states(bp_potentials(gradient)).dataXd
        d_vectors, start = [model.ops.xp.zeros_like(x) for x in vectors], 0
        for d_doc, tokens in zip(d_vectors, words, strict=True):
            if len(tokens):
                d_doc[tokens] = d_rows[start : (start := start + len(tokens))]
        return bp_vectors(d_vectors)

    return potentials, backprop


def _build_output() -> Model[Floats2d, Potentials]:
    return Model("crf_potentials", _score, params=dict.fromkeys(("W", "b", "steps")))


def _score(model: Model, states: Any, is_train: bool) -> tuple[Potentials, Callable]:
    """The potentials are on the CPU, where the CRF's many small steps are faster."""
    ops: Any = model.ops
    weights, bias, steps = (GAIN * model.get_param(name) for name in ("W", "b", "steps"))

    def backprop(gradient: Potentials) -> Floats2d:
        d_emissions, d_steps = (ops.asarray2f(x.astype("f")) for x in gradient)
        model.inc_grad("W", GAIN * ops.gemm(d_emissions, states, trans1=True))
        model.inc_grad("b", GAIN * d_emissions.sum(axis=0))
        model.inc_grad("steps", GAIN * d_steps)
        return ops.gemm(d_emissions, weights)

    emissions = ops.affine(states, weights, bias)
    return Potentials(ops.to_numpy(emissions), ops.to_numpy(steps)), backprop
