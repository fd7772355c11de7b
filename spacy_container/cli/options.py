"""The options and checks that several commands share."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer
from spacy.language import Language

from ..examples.marked import AlignmentMode

Lang = Annotated[str, typer.Option(help="The spaCy language code, unless --model has one.")]
ExampleFiles = Annotated[list[Path], typer.Argument(help="Files of examples, or folders of them.")]
Examples = Annotated[
    list[Path] | None, typer.Option(help="A file or folder of examples. May be repeated.")
]
Model = Annotated[str | None, typer.Option(help="A saved pipeline, instead of --examples.")]
Expand = Annotated[bool, typer.Option("--expand", help="Widen spans that end inside a token.")]
Inputs = Annotated[
    list[Path],
    typer.Argument(help="Text, JSON, JSONL, Parquet or .spacy files, folders, or - for stdin."),
]
Field = Annotated[str, typer.Option(help="The key of the text in a record.")]
Whole = Annotated[bool, typer.Option("--whole", help="A text file is one text, not one a line.")]


@contextmanager
def reporting_errors() -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise  # As under `| head`. Typer ends quietly.
    except (ImportError, OSError, ValueError) as error:
        print(f"Error: {error}", file=sys.stderr)
        raise typer.Exit(1) from None


def require_suffix(output: Path, suffix: str) -> None:
    if output.suffix != suffix:
        raise ValueError(f"The output's name must end in {suffix}, but is {output}.")


def alignment(expand: bool) -> AlignmentMode:
    return "expand" if expand else "strict"


def open_tagger(
    examples: list[Path] | None, model: str | None, lang: str, expand: bool
) -> Language:
    from ..fewshot.pipelines import open_pipeline

    if bool(examples) == bool(model):
        raise typer.BadParameter("Give either --examples FILE or --model DIR.")
    return open_pipeline(examples or (), model, lang, alignment(expand))
