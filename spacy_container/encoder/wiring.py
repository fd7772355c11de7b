"""What any component needs to feed an encoder, whether it owns it or listens to it."""

from collections.abc import Iterable, Iterator, Sequence

from spacy.pipeline.tok2vec import Tok2VecListener
from spacy.tokens import Doc
from spacy_transformers.layers import TransformerListener
from thinc.api import Model

from .shim import EncoderShim, make_fork_safe


def own_shim(model: Model) -> EncoderShim | None:
    """The shim of a `spacy_container.Encoder`, or None for any other layer."""
    return next((shim for shim in model.shims if isinstance(shim, EncoderShim)), None)


def prepare_layers(model: Model, lang: str | None) -> None:
    """Tell the encoders that a component owns its language, for their choice of a default."""
    make_fork_safe()
    for shim in filter(None, map(own_shim, model.walk())):
        shim.lang = shim.lang or lang


def require_upstream(model: Model, docs: Sequence[Doc]) -> None:
    """A listener reads zeros, and says nothing, from a doc that its upstream has not seen."""
    for node in model.walk():
        if isinstance(node, TransformerListener):
            kind, unseen = "transformer", any(getattr(x._, "trf_data", None) is None for x in docs)
        elif isinstance(node, Tok2VecListener):
            kind, unseen = "tok2vec", any(not doc.tensor.size for doc in docs)
        else:
            continue
        if unseen:
            name = kind if node.upstream_name == "*" else node.upstream_name
            raise ValueError(
                f"The tagger listens to a '{name}', which has not run on this doc. Enable that "
                "component and keep it before the tagger, with no doc_cleaner in between."
            )


def batch_by_words(docs: Iterable[Doc], size: int) -> Iterator[list[Doc]]:
    """Consecutive docs with at most `size` tokens together. A longer doc comes alone."""
    batch: list[Doc] = []
    words = 0
    for doc in docs:
        if batch and words + len(doc) > size:
            yield batch
            batch, words = [], 0
        batch.append(doc)
        words += len(doc)
    if batch:
        yield batch
