"""The `spacy container` commands. spaCy imports this on every start, so the rest loads on use."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer
from spacy.cli import app
from spacy.language import Language
from thinc.api import require_gpu

from .examples.marked import AlignmentMode

cli = typer.Typer(name="container", help="Few-shot named-entity recognition.", no_args_is_help=True)
app.add_typer(cli)

Lang = Annotated[str, typer.Option(help="The spaCy language code, unless --model has one.")]
ExampleFiles = Annotated[list[Path], typer.Argument(help="Files of examples, or folders of them.")]
Examples = Annotated[
    list[Path] | None, typer.Option(help="A file or folder of examples. May be repeated.")
]
Model = Annotated[str | None, typer.Option(help="A saved pipeline, instead of --examples.")]
Expand = Annotated[bool, typer.Option("--expand", help="Widen spans that end inside a token.")]
Inputs = Annotated[
    list[Path],
    typer.Argument(help="Text, JSON, JSONL or Parquet files, folders, or - for standard input."),
]
Field = Annotated[str, typer.Option(help="The key of the text in a record.")]
Whole = Annotated[bool, typer.Option("--whole", help="A text file is one text, not one a line.")]


@contextmanager
def _reporting_errors() -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise  # As under `| head`. Typer ends quietly.
    except (ImportError, OSError, ValueError) as error:
        print(f"Error: {error}", file=sys.stderr)
        raise typer.Exit(1) from None


def _alignment(expand: bool) -> AlignmentMode:
    return "expand" if expand else "strict"


def _open(examples: list[Path] | None, model: str | None, lang: str, expand: bool) -> Language:
    from .fewshot.pipelines import open_pipeline

    if bool(examples) == bool(model):
        raise typer.BadParameter("Give either --examples FILE or --model DIR.")
    return open_pipeline(examples or (), model, lang, _alignment(expand))


@cli.command()
def convert(
    examples: ExampleFiles,
    output: Annotated[Path, typer.Option(help="The .spacy file to write.")],
    lang: Lang = "en",
    skip: Annotated[int, typer.Option(min=0, help="Leave out the first N of the shuffle.")] = 0,
    limit: Annotated[int, typer.Option(min=0, help="Keep N of the shuffle. 0 keeps all.")] = 0,
    join: Annotated[int, typer.Option(min=1, help="Join each N examples into one doc.")] = 1,
    subtypes: Annotated[
        Path | None, typer.Option(help="A DBpedia index, by whose classes to split the labels.")
    ] = None,
    expand: Expand = False,
) -> None:
    """Convert examples to a corpus for `spacy train` and `spacy evaluate`."""
    from .dbpedia.subtypes import add_subtypes
    from .examples.corpus import read_slice, write_corpus

    with _reporting_errors():
        marked = read_slice(examples, lang, skip, limit, _alignment(expand))
        if subtypes:
            marked = list(add_subtypes(marked, subtypes))
        count = write_corpus(marked, output, join)
    print(f"Wrote {count} docs to {output}")


@cli.command()
def learn(
    examples: ExampleFiles,
    output: Annotated[Path, typer.Option(help="The folder to save the pipeline in.")],
    model: Annotated[
        str | None, typer.Option(help="A trained pipeline, whose examples are replaced.")
    ] = None,
    index: Annotated[
        Path | None, typer.Option(help="A DBpedia index, for a corrector after the tagger.")
    ] = None,
    lang: Lang = "en",
    expand: Expand = False,
) -> None:
    """Learn a tagger from examples, and save it as a pipeline."""
    from .fewshot import pipelines

    with _reporting_errors():
        pipelines.check_replaceable(output)
        nlp = pipelines.open_pipeline(examples, model, lang, _alignment(expand))
        if index:
            pipelines.add_corrector(nlp, index)
        pipelines.save_whole(nlp, output)
    tagger = pipelines.find_tagger(nlp)
    print(f"Learned {', '.join(tagger.labels)} from {len(tagger.examples)} examples: {output}")


@cli.command()
def tag(
    inputs: Inputs,
    examples: Examples = None,
    model: Model = None,
    output: Annotated[
        Path | None, typer.Option(help="A .jsonl, .spacy or .html file. By default, print JSONL.")
    ] = None,
    field: Field = "text",
    whole: Whole = False,
    ray: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help='A Ray cluster, "auto" or "local".')
    ] = None,
    workers: Annotated[int, typer.Option(min=0, help="Ray workers. 0 fills the cluster.")] = 0,
    gpu: Annotated[bool, typer.Option("--gpu", help="Tag on a GPU, or one a worker.")] = False,
    lang: Lang = "en",
    expand: Expand = False,
) -> None:
    """Tag texts, keeping their order and their records' other fields."""
    from .bulk.cluster import tag_on_ray
    from .bulk.inputs import Reading, find_inputs
    from .bulk.outputs import TAGGED, choose_format, write_output
    from .bulk.progress import Progress
    from .bulk.tagging import tag_items

    with _reporting_errors():
        render, files = choose_format(output, TAGGED), find_inputs(inputs, output, examples)
        if gpu and not ray:
            require_gpu()
        nlp, reading = _open(examples, model, lang, expand), Reading(field, whole)
        if ray:
            items = tag_on_ray(nlp, files, reading, ray, workers, gpu)
        else:
            items = tag_items(nlp, (x for path in files for x in reading.items(path)), field)
        progress = Progress()
        write_output(render(progress.good_records(items), field, nlp), output)
        progress.raise_if_any_bad()


@cli.command()
def check(
    examples: Examples = None,
    model: Model = None,
    test: Annotated[
        Path | None, typer.Option(help="Marked texts to score on. By default, cross-validate.")
    ] = None,
    report: Annotated[Path | None, typer.Option(help="An .html file to write.")] = None,
    lang: Lang = "en",
    expand: Expand = False,
) -> None:
    """Score each label, and list the examples that look wrong and the labels that get confused."""
    from .bulk.outputs import write_output
    from .examples.reader import read_examples
    from .fewshot.pipelines import find_tagger
    from .fewshot.report import as_html, as_text

    with _reporting_errors():
        if report and report.suffix.lower() != ".html":
            raise ValueError(f"The report's name must end in .html, but is {report}.")
        nlp = _open(examples, model, lang, expand)
        gold = test and read_examples(nlp, test, alignment_mode=_alignment(expand))
        result = find_tagger(nlp).check(gold, progress=True)
        print(as_text(result))
        if report:
            write_output([as_html(result).encode()], report)


@cli.command()
def suggest(
    inputs: Inputs,
    examples: Examples = None,
    model: Model = None,
    n: Annotated[int, typer.Option("--n", "-n", min=1, help="How many sentences.")] = 20,
    output: Annotated[
        Path | None, typer.Option(help="A new .txt or .jsonl file. By default, print markup.")
    ] = None,
    field: Field = "text",
    whole: Whole = False,
    lang: Lang = "en",
    expand: Expand = False,
) -> None:
    """Choose the sentences most worth marking next, and mark them as the tagger would."""
    from .bulk.inputs import Reading, find_inputs
    from .bulk.outputs import SUGGESTED, choose_format, write_output
    from .bulk.progress import Progress
    from .bulk.tagging import refuse_long
    from .fewshot.pipelines import find_tagger

    with _reporting_errors():
        render, files = choose_format(output, SUGGESTED), find_inputs(inputs, output, examples)
        if output and output.exists():
            raise ValueError(f"{output} exists, and may hold your corrections. Name a new file.")
        nlp, reading, progress = (
            _open(examples, model, lang, expand),
            Reading(field, whole),
            Progress(),
        )
        items = (refuse_long(nlp, x, field) for path in files for x in reading.items(path))
        chosen = find_tagger(nlp).suggest((x[field] for x in progress.good_records(items)), n)
        write_output(render(chosen, "text", nlp), output)
        progress.raise_if_any_bad()


@cli.command()
def export_adapter(
    models: Annotated[
        list[Path], typer.Argument(help="Pipelines from `spacy train`, or adapters, to average.")
    ],
    output: Annotated[Path, typer.Option(help="The .safetensors file to write.")],
    scale: Annotated[float, typer.Option(min=0, help="The share of the change to keep.")] = 1.0,
) -> None:
    """Export what training changed in an encoder, as a small file that `name` accepts."""
    from .encoder.adapter import average_adapters
    from .fewshot.pipelines import read_adapter

    with _reporting_errors():
        average_adapters([read_adapter(model) for model in models], scale).save(output)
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
