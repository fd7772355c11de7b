"""The pipeline that a command works with: a saved one, or one learned from files of examples."""

from collections.abc import Sequence
from pathlib import Path

import spacy
from spacy.language import Language
from tqdm import tqdm

from ..examples.limits import MAX_LABELS, check_limit
from ..examples.marked import AlignmentMode
from ..examples.reader import read_examples
from ..examples.sampling import count_labels
from .component import ContainerNER

# Examples are added in about this many steps, so that a progress bar can move.
STEPS = 40
MIN_STEP = 100


def find_tagger(nlp: Language) -> ContainerNER:
    taggers = [pipe for _, pipe in nlp.pipeline if isinstance(pipe, ContainerNER)]
    if len(taggers) != 1:
        raise ValueError(
            f"Expected one container_ner in the pipeline, but it has {nlp.pipe_names}."
        )
    return taggers[0]


def open_pipeline(
    examples: Sequence[Path], model: str | None, lang: str, alignment_mode: AlignmentMode
) -> Language:
    """A saved pipeline or a new one, with the examples in place of any that it had."""
    nlp = spacy.blank(lang) if model is None else spacy.load(model)
    if model is None:
        nlp.add_pipe("container_ner")
    if examples:
        marked = read_examples(nlp, examples, alignment_mode=alignment_mode, limited=True)
        if not (labels := count_labels(marked)):
            names = ", ".join(map(str, examples))
            raise ValueError(f"No entity is marked in {names}. Mark one as in [aspirin](DRUG).")
        check_limit(len(labels), MAX_LABELS, "labels")
        tagger = find_tagger(nlp)
        tagger.clear_examples()
        # Those scores were for other labels.
        nlp.meta.pop("performance", None)
        size = max(MIN_STEP, len(marked) // STEPS)
        with tqdm(desc="Learning", total=len(marked), unit=" examples") as bar:
            for start in range(0, len(marked), size):
                tagger.add_examples(batch := marked[start : start + size])
                bar.update(len(batch))
    return nlp
