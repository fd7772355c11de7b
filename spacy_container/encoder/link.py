"""Read an owned or a shared encoder's inner layers, and run it outside the pipeline."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy
import torch
from spacy.language import Language
from spacy.tokens import Doc
from spacy_transformers import Transformer, TransformerModel
from spacy_transformers.layers import TransformerListener
from thinc.api import Model

from .shim import digest_weights
from .states import PART_WORDS, WordStates, encode_parts, join_parts, read_parts
from .wiring import batch_by_words, own_shim, prepare_layers, require_upstream

# A longer doc is not worth encoding twice to check where its states came from.
MAX_CHECKED_WORDS = 1000


class EncoderLink:
    """Finds the encoder behind a component's model anew on each use, as pipelines get rewired."""

    def __init__(self, nlp: Language, model: Model) -> None:
        self.nlp = nlp
        self.model = model
        self._checked: str | None = None
        prepare_layers(model, nlp.lang)
        if self._owned() is None and not _listeners(model):
            raise ValueError(
                "model.tok2vec must be spacy_container.Encoder.v1, or spacy-transformers' "
                "TransformerListener.v1 or Tok2VecTransformer.v3."
            )

    @property
    def encoder(self) -> Model:
        """The layer from `Doc`s to a `FullTransformerBatch`, with its weights loaded."""
        encoder = self._owned() or self.upstream.model
        if _module(encoder) is None:
            encoder.initialize()
        return encoder

    @property
    def module(self) -> Any:
        """The Hugging Face model inside the encoder."""
        return _module(self.encoder)

    @property
    def pretrained_heads(self) -> dict[str, torch.Tensor]:
        """The tagger heads that came with the encoder's adapter, if any."""
        shim = own_shim(self.encoder)
        return shim.heads if shim else {}

    def fingerprint(self) -> str:
        """A digest that changes when the encoder does, and is cheap enough for every call."""
        shim = own_shim(self.encoder)
        digest = hashlib.sha256(shim.digest if shim else digest_weights(self.module))
        digest.update(f"window {shim.window_size}".encode() if shim else b"stock")
        return digest.hexdigest()

    def encode(self, docs: Iterable[Doc]) -> Iterator[WordStates]:
        """Run the encoder on docs outside the pipeline, leaving them as they are."""
        return map(join_parts, self._encode_parts(docs))

    def read(self, docs: Sequence[Doc]) -> Iterator[Iterable[WordStates]]:
        """The vectors of docs on their way through the pipeline, each doc's in parts."""
        if self._owned() is not None:
            return self._encode_parts(docs)
        require_upstream(self.model, docs)
        self._check_origin(docs)
        return (read_parts(doc._.trf_data) for doc in docs)

    def other_listeners(self) -> list[str]:
        """The names of the other components, disabled ones too, that depend on this encoder."""
        if self._owned() is not None:
            return []
        upstream, own = self.upstream, _listeners(self.model)
        listeners = {name: list(found) for name, found in upstream.listener_map.items()}
        for name, component in self.nlp.components:
            for listener in _listeners(getattr(component, "model", None)):
                if listener.upstream_name in ("*", upstream.name):
                    listeners.setdefault(name, []).append(listener)
        return [name for name, found in listeners.items() if any(x not in own for x in found)]

    def training_all_weights(self) -> AbstractContextManager[None]:
        shim = own_shim(self.encoder)
        return shim.training_all_weights() if shim else nullcontext()

    def _encode_parts(self, docs: Iterable[Doc]) -> Iterator[Iterable[WordStates]]:
        encoder = self.encoder
        for batch in batch_by_words(docs, PART_WORDS):
            if shim := own_shim(encoder):
                yield from encode_parts(shim, batch)
            else:
                filled = [doc for doc in batch if len(doc)]
                outputs = iter(encoder.predict(filled).doc_data if filled else ())
                yield from (read_parts(next(outputs)) if len(doc) else () for doc in batch)

    def _owned(self) -> Model | None:
        nodes = self.model.walk()
        return next((x for x in nodes if own_shim(x) or isinstance(x, TransformerModel)), None)

    @property
    def upstream(self) -> Transformer:
        listener = _listeners(self.model)[0]
        candidates = [
            component
            for name, component in self.nlp.components
            if isinstance(component, Transformer)
            and (listener in component.listeners or listener.upstream_name in ("*", name))
        ]
        if not candidates:
            raise ValueError(
                f"The tagger listens to a transformer ('{listener.upstream_name}'), but the "
                "pipeline has none. Add a `transformer` component before the tagger."
            )
        return next((x for x in reversed(candidates) if listener in x.listeners), candidates[0])

    def _check_origin(self, docs: Sequence[Doc]) -> None:
        """Catch a tagger sourced without its transformer, which would read a stranger's states."""
        fingerprint = self.fingerprint()
        short = (doc for doc in docs if len(doc) <= MAX_CHECKED_WORDS and doc.text.strip())
        if fingerprint == self._checked or (doc := next(short, None)) is None:
            return
        given, own = (
            join_parts(read_parts(doc._.trf_data)).vectors,
            next(self.encode([doc])).vectors,
        )
        if given.shape != own.shape or not numpy.allclose(given, own, rtol=0.02, atol=0.05):
            raise ValueError(
                "The doc was encoded by another transformer than the tagger's. Source the tagger "
                "and its transformer together, or give it its own copy with replace_listeners."
            )
        self._checked = fingerprint


def _module(encoder: Model) -> Any:
    shim = own_shim(encoder)
    return shim.module if shim else encoder.transformer  # type: ignore[attr-defined]


def _listeners(model: object) -> list[TransformerListener]:
    nodes = model.walk() if isinstance(model, Model) else ()
    return [node for node in nodes if isinstance(node, TransformerListener)]
