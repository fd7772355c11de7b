"""The commands of `container_ner`."""

from pathlib import Path
from typing import Annotated

import typer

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
    from ..fewshot.pipelines import find_tagger, open_pipeline
    from ..saving.pipelines import check_outputs, save_pipeline

    with reporting_errors():
        check_outputs(output, index)
        nlp = open_pipeline(examples, model, lang, alignment(expand))
        save_pipeline(nlp, output, index)
    tagger = find_tagger(nlp)
    print(f"Learned {', '.join(tagger.labels)} from {len(tagger.examples)} examples: {output}")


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
    from ..bulk.outputs import write_output
    from ..examples.reader import read_examples
    from ..fewshot.pipelines import find_tagger
    from ..fewshot.review.report import as_html, as_text

    with reporting_errors():
        if report:
            require_suffix(report.with_name(report.name.lower()), ".html")
        nlp = open_tagger(examples, model, lang, expand)
        gold = test and read_examples(nlp, test, alignment_mode=alignment(expand))
        result = find_tagger(nlp).check(gold, progress=True)
        print(as_text(result))
        if report:
            write_output([as_html(result).encode()], report)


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
    from ..bulk.inputs import Reading, find_inputs
    from ..bulk.outputs import SUGGESTED, choose_format, write_output
    from ..bulk.progress import Progress
    from ..bulk.tagging import refuse_long
    from ..fewshot.pipelines import find_tagger

    with reporting_errors():
        render, files = choose_format(output, SUGGESTED), find_inputs(inputs, output, examples)
        if output and output.exists():
            raise ValueError(f"{output} exists, and may hold your corrections. Name a new file.")
        nlp, reading, progress = (
            open_tagger(examples, model, lang, expand),
            Reading(field, whole),
            Progress(),
        )
        items = (refuse_long(nlp, x, field) for path in files for x in reading.items(path))
        chosen = find_tagger(nlp).suggest((x[field] for x in progress.good_records(items)), n)
        write_output(render(chosen, "text", nlp), output)
        progress.raise_if_any_bad()


def export_adapter(
    models: Annotated[
        list[Path], typer.Argument(help="Pipelines from `spacy train`, or adapters, to average.")
    ],
    output: Annotated[Path, typer.Option(help="The .safetensors file to write.")],
    scale: Annotated[float, typer.Option(min=0, help="The share of the change to keep.")] = 1.0,
) -> None:
    """Export what training changed in an encoder, as a small file that `name` accepts."""
    from ..encoder.adapter import SUFFIX, average_adapters
    from ..fewshot.training.export import read_adapter

    with reporting_errors():
        require_suffix(output, SUFFIX)
        average_adapters([read_adapter(model) for model in models], scale).save(output)
    print(f"Wrote {output} ({output.stat().st_size / 1e6:.1f} MB)")
