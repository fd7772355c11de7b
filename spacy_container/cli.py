"""The `spacy container` commands. spaCy imports this on every start, so the rest loads on use."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer
from spacy.cli import app

cli = typer.Typer(name="container", help="Few-shot named-entity recognition.", no_args_is_help=True)
app.add_typer(cli)

Lang = Annotated[str, typer.Option(help="The spaCy language code.")]


@contextmanager
def _reporting_errors() -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        print(f"Error: {error}", file=sys.stderr)
        raise typer.Exit(1) from None


@cli.command()
def convert(
    examples: Annotated[list[Path], typer.Argument(help="Files of examples, or folders of them.")],
    output: Annotated[Path, typer.Option(help="The .spacy file to write.")],
    lang: Lang = "en",
    skip: Annotated[int, typer.Option(min=0, help="Leave out the first N of the shuffle.")] = 0,
    limit: Annotated[int, typer.Option(min=0, help="Keep N of the shuffle. 0 keeps all.")] = 0,
    join: Annotated[int, typer.Option(min=1, help="Join each N examples into one doc.")] = 1,
    subtypes: Annotated[
        Path | None, typer.Option(help="A DBpedia index, by whose classes to split the labels.")
    ] = None,
) -> None:
    """Convert examples to a corpus for `spacy train` and `spacy evaluate`."""
    from .dbpedia.subtypes import add_subtypes
    from .examples.corpus import read_slice, write_corpus

    with _reporting_errors():
        marked = read_slice(examples, lang, skip, limit)
        if subtypes:
            marked = list(add_subtypes(marked, subtypes))
        count = write_corpus(marked, output, join)
    print(f"Wrote {count} docs to {output}")


@cli.command()
def learn(
    examples: Annotated[Path, typer.Argument(help="A file of examples.")],
    output: Annotated[Path, typer.Option(help="The folder to save the pipeline in.")],
    model: Annotated[
        str | None, typer.Option(help="A trained pipeline, whose examples are replaced.")
    ] = None,
    index: Annotated[
        Path | None, typer.Option(help="A DBpedia index, for a corrector after the tagger.")
    ] = None,
    lang: Lang = "en",
) -> None:
    """Learn a tagger from examples, and save it as a pipeline."""
    from .fewshot.pipelines import learn_pipeline

    with _reporting_errors():
        tagger = learn_pipeline(examples, output, model, lang, index)
    print(f"Learned {', '.join(tagger.labels)} from {len(tagger.examples)} examples: {output}")


@cli.command()
def export_adapter(
    model: Annotated[Path, typer.Argument(help="A pipeline from `spacy train`.")],
    output: Annotated[Path, typer.Option(help="The .safetensors file to write.")],
) -> None:
    """Export what training changed in an encoder, as a small file that `name` accepts."""
    from .fewshot.pipelines import export_adapter

    with _reporting_errors():
        export_adapter(model, output)
    print(f"Wrote {output} ({output.stat().st_size / 1e6:.1f} MB)")


@cli.command()
def index(
    dumps: Annotated[list[Path], typer.Argument(help="N-Triples files: plain, .gz or .bz2.")],
    output: Annotated[Path, typer.Option(help="The index file to write.")],
) -> None:
    """Build an index for dbpedia_corrector from DBpedia's dump files."""
    from .dbpedia.building import build_index
    from .dbpedia.dumps import Kind

    with _reporting_errors():
        counts = build_index(dumps, output)
    print(f"Wrote {output} ({output.stat().st_size / 1e6:.1f} MB)")
    print("Facts: " + ", ".join(f"{count:,} {kind.name.lower()}" for kind, count in counts.items()))
    if not counts[Kind.SUBCLASS]:
        print(
            "Warning: the dumps hold no class hierarchy, so few classes will match a label. Add "
            "DBpedia's ontology, or the transitive instance types.",
            file=sys.stderr,
        )
