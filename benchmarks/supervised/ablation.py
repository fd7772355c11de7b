"""The WCL-BBCD paper's ablation: one encoder and one budget, without and with the corrector."""

import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from subprocess import check_call

from spacy.language import Language
from spacy.tokens import Doc

from spacy_container.examples.marked import MarkedText

from ..corpora import read_documents, read_sentences
from ..speed.workloads import OUR_BASE
from ..tables import print_header, print_row, with_spread
from ..trials import blank_docs, score
from .runs import Task, with_stock_ner

TRANSLATOR = "google/flan-t5-base"
TRANSLATED_SENTENCES = 1024
# With a higher rate or a shorter warm-up, spaCy's `ner` often collapses the encoder.
STOCK_SCHEDULE = {"initial_rate": 0.0008, "warmup_steps": 100}
SYSTEMS = ("spaCy's `ner`", "BBC", "WCL-BBC", "BiLSTM-CRF, no transformer")


def load_task(root: Path, name: str, output: Path) -> Task:
    return Task.of(output / name, *(read_sentences(root, name, x) for x in ("train", "dev")))


def pretrain(task: Task, seed: int) -> str:
    """WCL on the back-translations of the training sentences."""
    pairs, folder = task.folder / "pairs.jsonl", task.folder / f"wcl-{seed}"
    translate = ["backtranslate", task.folder / "train.spacy", "--output", pairs]
    translate += ["--there", TRANSLATOR, "--back", TRANSLATOR, "--limit", TRANSLATED_SENTENCES]
    tune = ["pretrain", pairs, "--output", folder, "--encoder", OUR_BASE, "--seed", seed]
    for command in () if folder.exists() else (translate, tune):
        words = [sys.executable, "-m", "spacy", "container", *map(str, command)]
        check_call(words, stdout=sys.stderr)
    return str(folder)


def train_systems(task: Task, seed: int) -> Iterator[Language]:
    """In the order of SYSTEMS."""
    bare = {"system.seed": seed}
    plain = bare | {"paths.encoder": OUR_BASE}
    stock = with_stock_ner(task.config("bbc", plain))
    stock["training"]["optimizer"]["learn_rate"] |= STOCK_SCHEDULE
    yield task.trained(f"ner-{seed}", stock)
    yield task.trained(f"bbc-{seed}", task.config("bbc", plain))
    pretrained = bare | {"paths.encoder": pretrain(task, seed)}
    yield task.trained(f"wcl-bbc-{seed}", task.config("bbc", pretrained))
    yield task.trained(f"bilstm-{seed}", task.config("bilstm", bare))


def measure(nlp: Language, documents: list[list[MarkedText]], index: str) -> tuple[float, float]:
    """Tag sentences, as in training, and correct whole documents."""
    tagged = nlp.pipe(blank_docs(nlp.vocab, [x for document in documents for x in document]))
    docs = [Doc.from_docs(list(islice(tagged, len(x))), exclude=["tensor"]) for x in documents]
    marked = ([x.to_doc(nlp.vocab) for x in document] for document in documents)
    gold = [MarkedText.from_doc(Doc.from_docs(x)) for x in marked]
    alone = score(docs, gold).f1
    corrector = nlp.add_pipe("dbpedia_corrector", config={"index": index})
    return alone, score(list(corrector.pipe(docs)), gold).f1


def report_ablation(
    root: Path, name: str, seeds: list[int], split: str, index: str, output: Path
) -> None:
    task, documents = load_task(root, name, output), read_documents(root, name, split)
    runs = [[measure(nlp, documents, index) for nlp in train_systems(task, x)] for x in seeds]
    print_header(name, "Alone", "With the corrector", "Each seed, alone")
    for system, scores in zip(SYSTEMS, zip(*runs, strict=True), strict=True):
        alone, corrected = zip(*scores, strict=True)
        each = " / ".join(f"{x:.1f}" for x in alone)
        print_row(system, with_spread(alone), with_spread(corrected), each)
