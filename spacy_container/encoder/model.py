"""The registered encoder architecture: `Doc`s in, spacy-transformers' data out."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any, cast

import numpy
from spacy.tokens import Doc
from spacy.util import registry
from spacy_transformers.data_classes import FullTransformerBatch, TransformerData, WordpieceBatch
from spacy_transformers.layers import split_trf_batch, trfs2arrays
from thinc.api import Model, chain, get_array_module, reduce_mean, torch2xp, xp2torch
from thinc.types import Floats2d, Ragged
from transformers.utils.generic import ModelOutput

from ..decoding.tags import Ints
from .layout import lay_out
from .shim import BATCH_PIECES, LORA_RANK, WINDOW, EncoderShim
from .windows import MIN_WINDOW
from .wiring import own_shim


@registry.architectures("spacy_container.Encoder.v1")
def build_encoder(
    name: str | None = None,
    lang: str | None = None,
    lora_rank: int = LORA_RANK,
    window: int = WINDOW,
    batch_pieces: int = BATCH_PIECES,
    full_precision: bool = False,
) -> Model[list[Doc], FullTransformerBatch]:
    """A transformer that serves as a `transformer` component's model or as a tagger's own.

    name: A Hugging Face name, a local folder or an adapter file. None is the default for `lang`.
    lang: A spaCy language code. A tagger that owns the encoder fills it in.
    lora_rank: The rank of training's change to each linear layer. 0 trains all weights.
    window: The most word pieces read at once. Longer sentences are read in overlapping windows.
    batch_pieces: The most word pieces in one pass through the transformer.
    full_precision: Compute in 32 bits, even where the hardware is faster with 8 or 16.
    """
    if lora_rank < 0 or window < MIN_WINDOW or batch_pieces < 1:
        raise ValueError(
            f"The encoder needs lora_rank >= 0, window >= {MIN_WINDOW} and batch_pieces >= 1, "
            f"but got {lora_rank}, {window} and {batch_pieces}."
        )
    return Model(
        "container_encoder",
        _forward,
        init=_init,
        dims={"nO": None},
        shims=[EncoderShim(name, lang, lora_rank, window, batch_pieces, full_precision)],
        attrs={"replace_listener": _split_by_doc, "replace_listener_cfg": _replace_listener_cfg},
    )


@registry.architectures("spacy_container.EncoderTok2Vec.v1")
def build_encoder_tok2vec(
    encoder: Model[list[Doc], FullTransformerBatch],
    pooling: Model[Ragged, Floats2d] | None = None,
    grad_factor: float = 1.0,
) -> Model[list[Doc], list[Floats2d]]:
    """An encoder's top layer as a `tok2vec` layer. `nlp.replace_listeners` writes this."""
    return chain(_split_by_doc(encoder), trfs2arrays(pooling or reduce_mean(), grad_factor))


def as_tok2vec(layer: Model) -> Model[list[Doc], list[Floats2d]]:
    """What a tagger's `model.tok2vec` names, which may be a bare encoder, as a `tok2vec` layer."""
    return build_encoder_tok2vec(layer) if own_shim(layer) else layer


def _split_by_doc(encoder: Model) -> Model:
    return chain(encoder, split_trf_batch())


def _replace_listener_cfg(encoder: dict[str, Any], listener: dict[str, Any]) -> dict[str, Any]:
    kept: dict[str, Any] = {
        key: listener[key] for key in ("pooling", "grad_factor") if key in listener
    }
    return {"@architectures": "spacy_container.EncoderTok2Vec.v1", "encoder": encoder, **kept}


class PackedBatch(FullTransformerBatch):
    """A batch whose docs each hold one unpadded row of word pieces, with no overlap."""

    def unsplit_by_doc(self, arrays: list[list[Any]]) -> "PackedBatch":
        sizes = [data.wordpieces.lengths[0] for data in self.doc_data if len(data.align)]
        tops = [tensors[0][0, :size] for tensors, size in zip(arrays, sizes, strict=True)]
        gradient = xp2torch(get_array_module(tops[0]).concatenate(tops))
        output = ModelOutput(last_hidden_state=gradient)
        return PackedBatch(self.spans, self.wordpieces, output, self.align)


def _init(model: Model, X: Any = None, Y: Any = None) -> None:
    shim = cast(EncoderShim, model.shims[0])
    if shim.module is None:
        shim.load()
    model.set_dim("nO", shim.module.config.hidden_size)


def _forward(model: Model, docs: list[Doc], is_train: bool) -> tuple[PackedBatch, Callable]:
    _init(model)
    shim = cast(EncoderShim, model.shims[0])
    ids, offsets, edges, windows = lay_out(docs, shim.splitter, shim.window_size)
    states = shim.encode(ids, windows, is_train)
    arrays: list[Any] = [torch2xp(state.detach()) for state in states]

    batch = cast(PackedBatch, PackedBatch.empty(len(docs)))
    batch.spans = [[doc[:]] for doc in docs]
    batch.cached_doc_data = []
    for start, end in pairwise(edges):
        rows, lengths = slice(offsets[start], offsets[end]), numpy.diff(offsets[start : end + 1])
        layers = [array[None, rows] for array in arrays]
        batch.cached_doc_data.append(_doc_data(shim, ids[rows], lengths, layers))

    def backprop(d_batch: PackedBatch) -> list[Doc]:
        if windows:
            states[-1].backward(d_batch.model_output["last_hidden_state"])
        return docs

    return batch, backprop


def _doc_data(
    shim: EncoderShim, ids: list[int], lengths: Ints, layers: list[Any]
) -> TransformerData:
    if not len(lengths):
        return TransformerData.empty()
    *inner, top = layers
    if not ids:
        # Listeners need a row to pool from even where every token is whitespace.
        xp = get_array_module(top)
        *inner, top = (xp.zeros((1, 1, top.shape[-1]), dtype="f") for _ in layers)
    wordpieces = WordpieceBatch(
        strings=[[shim.splitter.tokenizer.id_to_token(piece) or "" for piece in ids]],
        input_ids=cast(Any, numpy.array([ids], dtype="i")),
        attention_mask=cast(Any, numpy.ones((1, len(ids)), dtype="f")),
        lengths=[len(ids)],
        token_type_ids=None,
    )
    align = Ragged(
        cast(Any, numpy.arange(len(ids), dtype="i")), cast(Any, numpy.array(lengths, "i"))
    )
    output = ModelOutput(last_hidden_state=top, inner_states=inner)
    return TransformerData(wordpieces, output, align)
