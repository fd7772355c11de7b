"""Other taggers for the corrector to follow: a strong one with scores, and one with none."""

import random
from collections.abc import Sequence
from statistics import mean

import spacy
import torch
from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.training import Example
from spacy.util import fix_random_seed, minibatch
from transformers import AutoModelForTokenClassification, AutoTokenizer

from spacy_container.examples.marked import MarkedText

from .trials import blank_docs

BERT = "dslim/bert-base-NER"
EPOCHS = 10


@torch.inference_mode()
def tag_with_bert(docs: Sequence[Doc]) -> None:
    """Tag each word by its first piece. A span's score is the mean of its words'."""
    tokenizer = AutoTokenizer.from_pretrained(BERT)
    model = AutoModelForTokenClassification.from_pretrained(BERT)
    sentencizer = spacy.blank("en").add_pipe("sentencizer")
    for doc in sentencizer.pipe(docs):
        runs: list[tuple[str, int, list[float]]] = []
        for sentence in doc.sents:
            words = [token.text for token in sentence]
            pieces = tokenizer(
                words, is_split_into_words=True, truncation=True, return_tensors="pt"
            )
            best, tags = model(**pieces).logits[0].softmax(1).max(1)
            for word in sorted(set(pieces.word_ids()) - {None}):
                piece, i = pieces.word_to_tokens(word).start, sentence.start + word
                prefix, _, label = model.config.id2label[int(tags[piece])].partition("-")
                if prefix == "I" and runs and runs[-1][:2] == (label, i - len(runs[-1][2])):
                    runs[-1][2].append(float(best[piece]))
                elif label:
                    runs.append((label, i, [float(best[piece])]))
        doc.ents = [Span(doc, start, start + len(scores), label) for label, start, scores in runs]
        for ent, (*_, scores) in zip(doc.ents, runs, strict=True):
            ent._.ner_score = mean(scores)


def train_stock_ner(train: Sequence[MarkedText]) -> Language:
    """spaCy's `ner` with its default CNN, from scratch."""
    fix_random_seed(0)
    nlp = spacy.blank("en")
    nlp.add_pipe("ner")
    examples = list(
        map(Example, blank_docs(nlp.vocab, train), (x.to_doc(nlp.vocab) for x in train))
    )
    optimizer = nlp.initialize(lambda: examples)
    for _ in range(EPOCHS):
        random.shuffle(examples)
        for batch in minibatch(examples, 16):
            nlp.update(batch, sgd=optimizer, drop=0.1)
    return nlp
