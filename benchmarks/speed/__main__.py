"""Every figure on speed: tagging beside its peers, scaling, training and distilling."""

import argparse
from pathlib import Path

from .distilling import compare_distilled
from .scaling import measure_scaling
from .tagging import compare_tagging
from .training import compare_training

PARTS = ("scaling", "tagging", "training", "distilling")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="the folder laid out in docs/benchmarks.md")
    parser.add_argument("--gliner", type=Path, help="the Python of an environment with `gliner`")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    args = parser.parse_args()
    # First, because memory that the other parts have freed would hide what a long text needs.
    if "scaling" in args.parts:
        measure_scaling(args.corpora)
    baseline = compare_tagging(args.corpora, args.gliner) if "tagging" in args.parts else None
    if "training" in args.parts:
        compare_training(args.corpora)
    if "distilling" in args.parts:
        compare_distilled(args.corpora, baseline)


if __name__ == "__main__":
    main()
