"""Commands that read and write corpora: converting and tagging."""

from pathlib import Path
from typing import Annotated

import typer
from thinc.api import require_gpu

from .options import (
    ExampleFiles,
    Examples,
    Expand,
    Field,
    Inputs,
    Lang,
    Model,
    Whole,
    alignment,
    open_tagger,
    reporting_errors,
    require_suffix,
)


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
    from ..dbpedia.subtypes import add_subtypes
    from ..examples.corpus import read_slice, write_corpus

    with reporting_errors():
        require_suffix(output, ".spacy")
        marked = read_slice(examples, lang, skip, limit, alignment(expand))
        if subtypes:
            marked = list(add_subtypes(marked, subtypes))
        count = write_corpus(marked, output, join)
    print(f"Wrote {count} docs to {output}")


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
    from ..bulk.cluster import tag_on_ray
    from ..bulk.inputs import Reading, find_inputs
    from ..bulk.outputs import TAGGED, choose_format, write_output
    from ..bulk.progress import Progress
    from ..bulk.tagging import tag_items

    with reporting_errors():
        render, files = choose_format(output, TAGGED), find_inputs(inputs, output, examples)
        if gpu and not ray:
            require_gpu()
        nlp, reading = open_tagger(examples, model, lang, expand), Reading(field, whole)
        if ray:
            items = tag_on_ray(nlp, files, reading, ray, workers, gpu)
        else:
            items = tag_items(nlp, (x for path in files for x in reading.items(path)), field)
        progress = Progress()
        write_output(render(progress.good_records(items), field, nlp), output)
        progress.raise_if_any_bad()
