"""Train and score one of the paper's experiments."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from ..tables import print_header, print_row, with_spread
from .recipes import RECIPES, train_encoder
from .scoring import Scorer
from .tasks import Task, load_tasks

# Fine-tuning and the ablations are slow, so they get this setting only.
FOCUS = "5-way 5-shot"


def score_recipe(task: Task, name: str, pipeline: Path, tuned: int) -> Iterator[list[str]]:
    """Rows of a table with a column for each setting."""
    recipe, scorer = RECIPES[name], Scorer(pipeline)
    methods, has_focus = list(recipe.systems.values()), FOCUS in task.settings
    columns = {
        setting: [scorer.score(draw, methods) for draw in draws]
        for setting, draws in task.settings.items()
        if setting == FOCUS or not (recipe.is_ablation and has_focus)
    }
    variants = {"": columns}
    if name == "paper" and has_focus and tuned:
        episodes = task.settings[FOCUS][0][:tuned]
        for finetune in (False, True):
            variant = f", first {tuned}" + ", tuned" * finetune
            variants[variant] = {FOCUS: [scorer.score(episodes, methods, finetune=finetune)]}
    for variant, scores in variants.items():
        for i, system in enumerate(recipe.systems):
            cells = {x: with_spread([draw[i] for draw in draws]) for x, draws in scores.items()}
            yield [system + variant, *(cells.get(setting, "") for setting in task.settings)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["train", "score"])
    parser.add_argument("experiment", choices=["intra", "inter", "transfer", "extension"])
    parser.add_argument("corpora", type=Path, help="the folder laid out in docs/benchmarks.md")
    parser.add_argument("source", type=Path, help="a corpus with all types marked")
    parser.add_argument("--recipes", nargs="+", choices=RECIPES, default=list(RECIPES))
    parser.add_argument("--encoder", default="distilbert/distilroberta-base")
    parser.add_argument("--sentences", type=int, default=4800, help="of source training")
    parser.add_argument("--episodes", type=int, default=200)
    parser.add_argument("--tuned", type=int, default=50, help="episodes with fine-tuning")
    parser.add_argument("--output", type=Path, default=Path("training/paper"))
    args = parser.parse_args()
    for task in load_tasks(args.experiment, args.corpora, args.source, args.episodes):
        if args.step == "score":
            print_header(task.name, *task.settings)
        for name in args.recipes:
            folder = args.output / task.name / name
            if args.step == "train":
                train_encoder(task, RECIPES[name], args.encoder, args.sentences, folder)
            else:
                for row in score_recipe(task, name, folder / "model-last", args.tuned):
                    print_row(*row)


if __name__ == "__main__":
    main()
