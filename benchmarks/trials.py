"""Tag one set again and again with other examples, through the public interface."""

from collections.abc import Sequence
from typing import NamedTuple

import spacy
from spacy.language import Language
from spacy.tokens import Doc
from spacy.vocab import Vocab

from spacy_container.examples.marked import LabelledSpan, MarkedText

LISTENER = {
    "@architectures": "spacy-transformers.TransformerListener.v1",
    "pooling": {"@layers": "reduce_mean.v1"},
}


class Scores(NamedTuple):
    """Exact-span micro averages, in percent."""

    f1: float
    precision: float
    recall: float


class Trials:
    """The tagger listens to a `transformer`, so that a set is encoded only once."""

    def __init__(self, nlp: Language) -> None:
        self.nlp = nlp
        self.transformer, self.ner = nlp.get_pipe("transformer"), nlp.get_pipe("container_ner")

    @classmethod
    def on_encoder(cls, lang: str, **settings: object) -> "Trials":
        nlp = spacy.blank(lang)
        model = {"@architectures": "spacy_container.Encoder.v1", "lang": lang, **settings}
        nlp.add_pipe("transformer", config={"model": model})
        nlp.add_pipe("container_ner", config={"model": {"tok2vec": LISTENER}})
        return cls(nlp)

    def encode(self, texts: Sequence[MarkedText]) -> list[Doc]:
        return list(self.transformer.pipe(blank_docs(self.nlp.vocab, texts), batch_size=64))

    def learn(self, support: Sequence[MarkedText]) -> None:
        self.ner.clear_examples()
        self.ner.add_examples(support)

    def tag(self, docs: list[Doc]) -> list[Doc]:
        for doc in docs:
            doc.set_ents([], default="missing")
            doc.user_data = {key: x for key, x in doc.user_data.items() if "trf_data" in key}
            for token in doc:
                token.ent_kb_id = 0
        return list(self.ner.pipe(docs))


def blank_docs(vocab: Vocab, texts: Sequence[MarkedText]) -> list[Doc]:
    """Docs with the corpus's own tokens."""
    return [Doc(vocab, list(text.words), list(text.spaces)) for text in texts]


def find_spans(docs: Sequence[Doc]) -> list[list[LabelledSpan]]:
    return [[(ent.start, ent.end, ent.label_) for ent in doc.ents] for doc in docs]


def score(docs: Sequence[Doc], gold: Sequence[MarkedText]) -> Scores:
    return score_spans(find_spans(docs), gold)


def score_spans(tagged: Sequence[list[LabelledSpan]], gold: Sequence[MarkedText]) -> Scores:
    found = {(i, *span) for i, spans in enumerate(tagged) for span in spans}
    wanted = {(i, *span) for i, text in enumerate(gold) for span in text.token_spans}
    right = 100 * len(found & wanted)
    return Scores(
        2 * right / len([*found, *wanted]), right / max(1, len(found)), right / len(wanted)
    )
