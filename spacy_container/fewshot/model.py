"""The tagger's Thinc model: an encoder, and the heads through which it is trained."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy
from spacy.tokens import Doc
from spacy.util import registry
from thinc.api import Dropout, Linear, Model, chain, list2array, zero_init
from thinc.types import Floats2d

from ..decoding.tags import Floats, Place
from ..encoder.model import as_tok2vec

# Keeps the KL divergence, which divides by variances, within floating-point range.
MIN_VARIANCE = 1e-6
# The label head is left out of adapters: it speaks of one corpus's labels.
PORTABLE_HEADS = ("means", "variances", "places", "outside", "centre")


class HeadOutputs(NamedTuple):
    """One row for each token of a batch."""

    means: Floats2d
    variances: Floats2d
    places: Floats2d
    labels: Floats2d
    outside: Floats2d  # The score against which a word's likeness to a description is set.
    centred: Floats2d  # The encoder's vector, less what all words share.


@registry.architectures("spacy_container.ContainerModel.v1")
def build_container_model(tok2vec: Model, width: int = 128) -> Model[list[Doc], HeadOutputs]:
    """CONTaiNER's Gaussian heads, two classifiers and a matcher, over an encoder's top layer.

    tok2vec: `spacy_container.Encoder.v1`, or a spacy-transformers listener or tok2vec layer.
    width: The number of dimensions of each word's Gaussian.
    """
    tok2vec = as_tok2vec(tok2vec)
    linear: dict[str, Model] = {"means": Linear(width), "variances": Linear(width)}
    # Zeros, so that an untrained place head gives the fitted head no prior.
    linear |= {"places": Linear(len(Place), init_W=zero_init), "labels": Linear()}
    linear |= {"outside": Linear(1, init_W=zero_init)}
    centre: Model = Model("centre", _subtract_centre, params={"b": None})
    heads: Model = Model("container_heads", _forward, layers=[Dropout(), centre, *linear.values()])
    model = stack_heads(tok2vec, heads)
    for name, layer in {"tok2vec": tok2vec, "heads": heads, "centre": centre, **linear}.items():
        model.set_ref(name, layer)
    return model


def stack_heads(tok2vec: Model, heads: Model) -> Model[list[Doc], HeadOutputs]:
    return chain(tok2vec, Model("drop_empty", _drop_empty), list2array(), heads)


def has_heads(model: Model) -> bool:
    return bool(model.get_ref("means").has_param("W"))


def initialize_heads(model: Model, width: int, pretrained: dict[str, Any]) -> None:
    """Give the heads weights: those of an adapter where they fit, otherwise untrained ones."""
    for name in PORTABLE_HEADS:
        layer = model.get_ref(name)
        if name == "centre":
            layer.set_param("b", layer.ops.alloc1f(width))
        else:
            layer.set_dim("nI", width)
            layer.initialize()
        for param in layer.param_names:
            weights = pretrained.get(f"{name}.{param}")
            if weights is not None and weights.shape == layer.get_param(param).shape:
                layer.set_param(param, layer.ops.asarray_f(weights.numpy().copy()))
    reset_label_head(model, 0)


def reset_label_head(model: Model, n_labels: int) -> None:
    layer = Linear(n_labels + 1, model.get_ref("means").get_dim("nI"))
    model.replace_node(model.get_ref("labels"), layer.initialize())


def source_weights(model: Model) -> Floats:
    """The place head, the outside head and the centre as one array, the biases last."""
    heads = portable_heads(model)
    rows = [numpy.column_stack([heads[f"{x}.W"], heads[f"{x}.b"]]) for x in ("places", "outside")]
    return numpy.vstack([*rows, numpy.append(heads["centre.b"], numpy.float32(0))])


def portable_heads(model: Model) -> dict[str, Any]:
    """The weights that `initialize_heads` takes from an adapter."""
    return {
        f"{name}.{param}": model.ops.to_numpy(model.get_ref(name).get_param(param))
        for name in PORTABLE_HEADS
        for param in model.get_ref(name).param_names
    }


def _drop_empty(model: Model, arrays: list[Floats2d], is_train: bool) -> tuple[list, Callable]:
    """Listeners give an empty doc the shape (0, 0), which cannot be joined to the others."""

    def backprop(gradients: list[Floats2d]) -> list[Floats2d]:
        remaining = iter(gradients)
        return [next(remaining) if len(array) else array for array in arrays]

    return [array for array in arrays if len(array)], backprop


def _subtract_centre(model: Model, states: Any, is_train: bool) -> tuple[Floats2d, Callable]:
    # A pretrained encoder's vectors all point one way, further off than training could travel.
    if is_train and not model.get_param("b").any():
        model.set_param("b", states.mean(0))

    def backprop(d_centred: Any) -> Floats2d:
        model.inc_grad("b", -d_centred.sum(0))
        return d_centred

    return states - model.get_param("b"), backprop


def _forward(model: Model, states: Any, is_train: bool) -> tuple[HeadOutputs, Callable]:
    xp = model.ops.xp
    dropout, centre, *layers = model.layers
    centred, bp_centred = centre(states, is_train)
    states, bp_dropout = dropout(states, is_train)
    rectified = xp.maximum(states, 0)
    inputs = (rectified, rectified, states, states, states)
    outputs, callbacks = zip(
        *(f(x, is_train) for f, x in zip(layers, inputs, strict=True)), strict=True
    )
    means, raw, places, labels, outside = outputs
    # ELU + 1, written so that small variances are not lost to rounding.
    slope = xp.exp(xp.minimum(raw, 0))
    variances = slope + xp.maximum(raw, 0) + MIN_VARIANCE

    def backprop(d: HeadOutputs) -> Floats2d:
        bp_means, bp_raw, bp_places, bp_labels, bp_outside = callbacks
        d_rectified = bp_means(d.means) + bp_raw(d.variances * slope)
        d_states = bp_places(d.places) + bp_labels(d.labels) + bp_outside(d.outside)
        return bp_dropout(d_rectified * (states > 0) + d_states) + bp_centred(d.centred)

    return HeadOutputs(means, variances, places, labels, outside, centred), backprop
