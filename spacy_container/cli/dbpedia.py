"""The commands of `dbpedia_corrector`."""

import sys
from pathlib import Path
from typing import Annotated

import spacy
import typer

from .options import reporting_errors


def index(
    dumps: Annotated[list[Path], typer.Argument(help="N-Triples files: plain, .gz or .bz2.")],
    output: Annotated[Path, typer.Option(help="The index file to write.")],
) -> None:
    """Build an index for dbpedia_corrector from DBpedia's dump files."""
    from ..dbpedia.building import build_index
    from ..dbpedia.dumps import Kind

    with reporting_errors():
        counts = build_index(dumps, output)
    print(f"Wrote {output} ({output.stat().st_size / 1e6:.1f} MB)")
    print("Facts: " + ", ".join(f"{count:,} {kind.name.lower()}" for kind, count in counts.items()))
    if not counts[Kind.SUBCLASS]:
        print(
            "Warning: the dumps hold no class hierarchy, so few classes will match a label. Add "
            "DBpedia's ontology, or the transitive instance types.",
            file=sys.stderr,
        )


def add_corrector(
    model: Annotated[str, typer.Argument(help="A saved pipeline with any tagger.")],
    index: Annotated[Path, typer.Option(help="A DBpedia index.")],
    output: Annotated[Path, typer.Option(help="The folder to save the pipeline in.")],
) -> None:
    """Copy a pipeline, and end it with a dbpedia_corrector."""
    from ..saving.pipelines import check_outputs, save_pipeline

    with reporting_errors():
        check_outputs(output, index)
        save_pipeline(spacy.load(model), output, index)
    print(f"Wrote {output}")
