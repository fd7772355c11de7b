import spacy
from spacy.training import Example
from thinc.api import Adam

from spacy_container.examples.reader import read_examples

from ..util import EXAMPLES, LISTENER

NAME = "bilstm_crf_ner"
EMBED = {
    "@architectures": "spacy.MultiHashEmbed.v2",
    "width": 16,
    "attrs": ["ORTH"],
    "rows": [500],
    "include_static_vectors": False,
}
LAYERS = ["embed", "tok2vec", "owned", "listener", "stock"]


def make_tagger(layer="embed", encoder=None, crf=True, **config):
    nlp, tok2vec = spacy.blank("en"), {"embed": EMBED, "owned": {"name": encoder}}.get(layer)
    if layer == "tok2vec":
        nlp.add_pipe("tok2vec", config={"model": EMBED})
        tok2vec = {"@architectures": "spacy.Tok2VecListener.v1", "width": 16}
    elif tok2vec is None:
        ours = {"@architectures": "spacy_container.Encoder.v1"} if layer == "listener" else {}
        nlp.add_pipe("transformer", config={"model": {**ours, "name": encoder}})
    model = {"tok2vec": tok2vec or LISTENER, "width": 32, "crf": crf}
    nlp.add_pipe(NAME, config={"model": model, **config})
    return nlp


def as_examples(nlp, marked=EXAMPLES):
    docs = [x.to_doc(nlp.vocab) for x in read_examples(nlp, marked)]
    return [Example(nlp.make_doc(doc.text), doc) for doc in docs]


def train(nlp, examples=None, *, resume=False):
    examples = examples or as_examples(nlp)
    if not resume:
        nlp.initialize(lambda: examples)
    # A whole transformer needs a far lower rate than the layers over it.
    rates = {name: Adam(0.005 if name != "transformer" else 1e-4) for name in nlp.pipe_names}
    for _ in range(50):
        nlp.update(examples, sgd=False)
        for name, pipe in nlp.pipeline:
            pipe.finish_update(rates[name])
    return nlp
