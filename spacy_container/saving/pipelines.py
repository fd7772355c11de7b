"""Saved pipelines, whichever tagger they hold."""

from pathlib import Path

import spacy
from spacy.language import Language

from ..dbpedia.index import Index
from .replacing import check_replaceable, replacing


def check_outputs(output: Path, index: Path | None) -> None:
    """Raise what `save_pipeline` would, before any slow work."""
    check_replaceable(output, "a pipeline", _list_parts)
    if index:
        Index(index).open()


def save_pipeline(nlp: Language, output: Path, index: Path | None) -> None:
    """index: End the pipeline with a `dbpedia_corrector` on it, in place of any that it has."""
    if index:
        if "dbpedia_corrector" in nlp.component_names:
            nlp.remove_pipe("dbpedia_corrector")
        nlp.add_pipe("dbpedia_corrector", config={"index": str(index)})
    with replacing(output) as folder:
        nlp.to_disk(folder)


def _list_parts(folder: Path) -> list[str]:
    if not ((folder / "config.cfg").is_file() and (folder / "meta.json").is_file()):
        return []
    components = spacy.util.load_config(folder / "config.cfg").get("components", {})
    return ["config.cfg", "meta.json", "tokenizer", "vocab", *components]
