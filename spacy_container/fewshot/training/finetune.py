"""The paper's fine-tuning of the whole encoder on the support set."""

import numpy
import torch
from spacy.vocab import Vocab
from thinc.api import Adam, Model, set_dropout_rate

from ...decoding.tags import UNKNOWN, join_tags
from ...encoder.link import EncoderLink
from ...encoder.model import build_encoder_tok2vec
from ...encoder.wiring import batch_by_words
from ...examples.sampling import count_labels
from ..model import stack_heads
from ..support import SupportSet
from .objective import Distance, Gold, Objective

DROPOUT = 0.1
MAX_NORM = 1.0
# A few-shot support set is one batch, as in the paper. A larger one would not fit in memory.
BATCH_WORDS = 2000


def choose_distance(support: SupportSet) -> Distance:
    """The 1-shot rule: a single mention of a label has no variance to learn."""
    return "euclidean" if min(count_labels(support.examples).values()) == 1 else "kl"


def finetune(
    link: EncoderLink,
    heads: Model,
    support: SupportSet,
    distance: Distance,
    learn_rate: float,
    max_epochs: int,
) -> list[float]:
    """Train until the loss first rises, and return each epoch's loss."""
    # A chain of its own, because the support docs cannot pass through a listener.
    model = stack_heads(build_encoder_tok2vec(link.encoder), heads)
    set_dropout_rate(heads, DROPOUT)
    objective = Objective(1.0, 0.0, 0.0, 0.0, contrast_outside=True, distance=distance)
    optimizer = Adam(learn_rate, L2=0.0, grad_clip=MAX_NORM, use_averages=False)
    # On this many weights, PyTorch's is several times faster than Thinc's.
    weights = list(link.module.parameters())
    encoder_optimizer = torch.optim.Adam(weights, learn_rate, fused=True)

    vocab = Vocab()
    examples = [example for example in support.ordered if example.text.strip()]
    examples = [examples[i] for i in numpy.random.default_rng(0).permutation(len(examples))]
    remaining = iter(examples)
    batches, no_overlaps = [], numpy.zeros((1 + len(support.classes),) * 2, dtype=bool)
    for docs in batch_by_words((example.to_doc(vocab) for example in examples), BATCH_WORDS):
        tags = join_tags(support.tags(next(remaining), numpy.arange(len(doc))) for doc in docs)
        tags.classes[[token.text.isspace() for doc in docs for token in doc]] = UNKNOWN
        batches.append((docs, Gold(*tags, numpy.zeros_like(tags.classes), no_overlaps)))

    losses: list[float] = []
    link.module.zero_grad()
    with link.training_all_weights():
        while len(losses) < max_epochs and (len(losses) < 2 or losses[-1] < losses[-2]):
            total = 0.0
            for docs, gold in batches:
                outputs, backprop = model.begin_update(docs)
                loss, gradient = objective(outputs, gold)
                backprop(gradient)
                heads.finish_update(optimizer)
                torch.nn.utils.clip_grad_norm_(weights, MAX_NORM)
                encoder_optimizer.step()
                encoder_optimizer.zero_grad()
                total += loss
            losses.append(total / len(batches))
    return losses
