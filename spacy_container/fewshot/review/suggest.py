"""Choose the sentences to mark next: those whose words the tagger doubts, and unlike each other."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import count, pairwise
from typing import Any, NamedTuple

import torch
from spacy.tokens import Doc
from spacy.vocab import Vocab
from torch import Tensor
from torch.nn.functional import normalize, pad

from ...boundaries import MAX_WORDS, split_sentences
from ...encoder.states import PART_WORDS, WordStates
from ...encoder.wiring import batch_by_words
from ...examples.limits import check_limit
from ...examples.marked import MarkedText
from ...examples.reader import private_strings
from ..finder import Finder
from ..learner import Learner

MAX_SUGGESTIONS = 1000
# The most doubted sentences are shortlisted, so that memory does not grow with the texts.
SHORTLIST = 1000
DOUBTED_WORDS = 12
# Only close likeness counts. Chosen on dev splits.
LIKENESS_POWER = 5


class Candidate(NamedTuple):
    """doubts: (DOUBTED_WORDS,) and vectors: (DOUBTED_WORDS, width), padded with zeros."""

    sentence: MarkedText
    doubts: Tensor
    vectors: Tensor


def suggest(
    learner: Learner, finder: Finder, texts: Iterable[str | Doc], n: int
) -> list[dict[str, Any]]:
    """See `ContainerNER.suggest`."""
    if isinstance(texts, str | Doc) or n < 1:
        raise ValueError("suggest needs a list of texts, and an n of at least 1.")
    check_limit(n, MAX_SUGGESTIONS, "suggestions at a time")
    known = {"".join(example.text.split()) for example in learner.support.examples}
    heap: list[tuple[float, int, Candidate]] = []
    order = count(0, -1)
    for docs in batch_by_words(_sentences(learner, texts), PART_WORDS):
        for doc, states in zip(docs, learner.link.encode(docs), strict=True):
            if len(states.tokens) and (key := "".join(doc.text.split())) not in known:
                candidate = Candidate(MarkedText.from_doc(doc), *_weigh(finder, states))
                known.add(key)
                heapq.heappush(heap, (float(candidate.doubts.sum()), next(order), candidate))
                if len(heap) > max(SHORTLIST, 2 * n):
                    known.remove("".join(heapq.heappop(heap)[2].sentence.text.split()))
    shortlist = [candidate for *_, candidate in sorted(heap, reverse=True)]
    vocab = Vocab()
    chosen = [candidate.sentence.to_doc(vocab) for candidate in _choose(shortlist, n)]
    return list(map(partial(_mark, finder), chosen, learner.link.encode(chosen)))


def _sentences(learner: Learner, texts: Iterable[str | Doc]) -> Iterator[Doc]:
    """Each on one line, and with a vocab of its own so that the pipeline's does not grow."""
    nlp = learner.link.nlp
    for number, text in enumerate(texts):
        if not isinstance(text, str | Doc):
            raise ValueError(
                f"texts[{number}] must be a string or a Doc, not {type(text).__name__}."
            )
        if number % SHORTLIST == 0:
            vocab = Vocab()
        with private_strings(nlp.vocab):
            doc = nlp.make_doc(text) if isinstance(text, str) else text
            words, spaces = [x.text for x in doc], [bool(x.whitespace_) for x in doc]
        for part in split_sentences(words, at_stops=len(words) > MAX_WORDS):
            if kept := [i for i in range(part.start, part.stop) if not words[i].isspace()]:
                gaps = [spaces[i] or i + 1 < following for i, following in pairwise(kept)]
                yield Doc(vocab, [words[i] for i in kept], [*gaps, False])


def _weigh(finder: Finder, states: WordStates) -> tuple[Tensor, Tensor]:
    """A word's doubt is the chance that its likeliest class, or place, is wrong."""
    scores = finder.head(states.vectors)
    doubts = torch.stack([1 - torch.from_numpy(x).softmax(1).amax(1) for x in scores]).sum(0)
    top = doubts.square().topk(min(DOUBTED_WORDS, len(doubts)))
    vectors = torch.from_numpy(states.vectors[:, -1])[top.indices]
    missing = DOUBTED_WORDS - len(vectors)
    return pad(top.values, (0, missing)), pad(vectors, (0, 0, 0, missing))


def _mark(finder: Finder, doc: Doc, states: WordStates) -> dict[str, Any]:
    spans = [
        {"start": doc[start].idx, "end": doc[start:end].end_char, "label": label, "score": score}
        for start, end, label, score, _ in finder.find(doc, [states])
    ]
    return {"text": doc.text, "spans": spans}


def _choose(shortlist: Sequence[Candidate], n: int) -> Iterator[Candidate]:
    """Take the most doubted sentence, doubt words less by their likeness to its own, and repeat."""
    if not shortlist:
        return
    doubts = torch.stack([x.doubts for x in shortlist])
    vectors = torch.stack([x.vectors for x in shortlist])
    vectors = normalize(vectors - vectors[doubts > 0].mean(0).nan_to_num(), dim=2)
    left = torch.ones(len(shortlist), dtype=torch.bool)
    for _ in range(min(n, len(shortlist))):
        best = int(doubts.sum(1).where(left, -1).argmax())
        yield shortlist[best]
        left[best] = False
        likeness = (vectors @ vectors[best].T * (shortlist[best].doubts > 0)).amax(2)
        doubts *= 1 - likeness.clamp(0, 1) ** LIKENESS_POWER
