"""The commands that tune an encoder on unlabelled text."""

from pathlib import Path
from typing import Annotated, Any

import typer
from spacy.cli._util import setup_gpu

from .options import Field, Inputs, Whole, reporting_errors, require_suffix

Prompt = Annotated[str | None, typer.Option(help="What that model wants before each sentence.")]
GpuId = Annotated[int, typer.Option(help="The GPU to use, or -1 for the CPU.")]


def _optional(help: str) -> Any:
    """A workflow has to pass each option, so "null" stands for its default, as in a config."""
    return typer.Option(help=help, callback=lambda value: None if value == "null" else value)


def backtranslate(
    inputs: Inputs,
    output: Annotated[Path, typer.Option(help="The .jsonl file to write, or to carry on.")],
    lang: Annotated[str, typer.Option(help="The code of the texts' language.")] = "en",
    via: Annotated[
        str | None, _optional("The other language. By default de for en, otherwise en.")
    ] = None,
    there: Annotated[str | None, _optional("The model to --via. By default Marian's.")] = None,
    back: Annotated[str | None, _optional("The model from --via. By default Marian's.")] = None,
    there_prompt: Prompt = None,
    back_prompt: Prompt = None,
    limit: Annotated[int, typer.Option(min=0, help="Take the first N sentences. 0 is all.")] = 0,
    field: Field = "text",
    whole: Whole = False,
    gpu_id: GpuId = -1,
) -> None:
    """Pair each sentence with its translation there and back, for `pretrain`."""
    from ..bulk.inputs import Reading, find_inputs
    from ..bulk.progress import Progress
    from ..pretraining.backtranslation import backtranslate
    from ..pretraining.translator import Leg

    with reporting_errors():
        require_suffix(output, ".jsonl")
        via = via or ("de" if lang == "en" else "en")
        legs = Leg.choose(there, lang, via, there_prompt), Leg.choose(back, via, lang, back_prompt)
        files, reading, progress = find_inputs(inputs, output), Reading(field, whole), Progress()
        setup_gpu(gpu_id, silent=True)
        records = progress.good_records(x for path in files for x in reading.items(path))
        counts = backtranslate((x[field] for x in records), output, *legs, limit)
        print(
            f"Wrote {counts.written:,} pairs to {output}, which already had {counts.kept:,}. "
            f"Skipped {counts.skipped:,} sentences that were too long or came back empty."
        )
        progress.raise_if_any_bad()


def pretrain(
    pairs: Annotated[list[Path], typer.Argument(help="Files of sentence pairs, or folders.")],
    output: Annotated[Path, typer.Option(help="The folder to save the encoder in.")],
    encoder: Annotated[
        str | None, _optional("A Hugging Face name, folder or adapter. By default --lang's.")
    ] = None,
    lang: Annotated[str, typer.Option(help="The spaCy language code.")] = "en",
    texts: Annotated[
        Path | None, typer.Option(help="Use only the pairs of this file's sentences.")
    ] = None,
    epochs: Annotated[int, typer.Option(min=1, help="Passes over the pairs.")] = 1,
    batch_size: Annotated[int, typer.Option(min=1, help="Pairs in a step.")] = 16,
    learn_rate: Annotated[float, typer.Option(help="Adam's rate.")] = 1e-4,
    lora_rank: Annotated[int, typer.Option(min=0, help="0 trains all weights.")] = 8,
    width: Annotated[int, typer.Option(min=2, help="The width of the MLP's output.")] = 128,
    queue_size: Annotated[int, typer.Option(min=1, help="The number of negatives.")] = 256,
    temperature: Annotated[float, typer.Option(help="What cosines are divided by.")] = 0.07,
    momentum: Annotated[float, typer.Option(min=0, max=1, help="The key encoder's.")] = 0.99,
    seed: int = 0,
    gpu_id: GpuId = -1,
) -> None:
    """Tune an encoder on pairs of sentences that mean the same."""
    from ..bulk.inputs import Reading, find_inputs
    from ..bulk.progress import Progress
    from ..pretraining.backtranslation import keep_pairs_of
    from ..pretraining.pairs import read_pairs
    from ..pretraining.training import Recipe, pretrain

    with reporting_errors():
        recipe = Recipe(
            epochs,
            batch_size,
            learn_rate,
            lora_rank,
            width,
            queue_size,
            temperature,
            momentum,
            seed,
        )
        setup_gpu(gpu_id, silent=True)
        read = read_pairs(find_inputs(pairs, output))
        if texts:
            records = Progress().good_records(Reading().items(texts))
            read = keep_pairs_of((x["text"] for x in records), read, lang)
        losses = pretrain(read, output, encoder, lang, recipe)
    print(f"Wrote {output}. The loss in each epoch: {', '.join(f'{x:.3f}' for x in losses)}")
