"""The `spacy container` commands. spaCy imports these on every start, so the rest loads on use."""

import typer
from spacy.cli import app

from .corpora import convert, tag
from .dbpedia import add_corrector, index
from .fewshot import check, export_adapter, learn, suggest
from .pretraining import backtranslate, pretrain

COMMANDS = (
    learn,
    tag,
    check,
    suggest,
    convert,
    index,
    add_corrector,
    backtranslate,
    pretrain,
    export_adapter,
)

cli = typer.Typer(name="container", help="Named-entity recognition.", no_args_is_help=True)
for command in COMMANDS:
    cli.command()(command)
app.add_typer(cli)
