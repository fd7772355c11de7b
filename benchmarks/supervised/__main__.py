"""The supervised tagger's figures. Finished runs are kept in --output, and are not repeated."""

import argparse
from pathlib import Path

from .ablation import report_ablation
from .curve import report_curve
from .speed import report_speed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["ablation", "curve", "speed"])
    parser.add_argument("corpora", type=Path, help="the folder laid out in docs/benchmarks.md")
    parser.add_argument("--sets", nargs="+", default=["wikigold"])
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2], help="of the ablation")
    parser.add_argument("--index", default="corpus/dbpedia.db", help="for the ablation")
    parser.add_argument("--output", type=Path, default=Path("training/benchmark"))
    args = parser.parse_args()
    if args.part == "ablation":
        for name in args.sets:
            report_ablation(args.corpora, name, args.seeds, args.split, args.index, args.output)
    elif args.part == "curve":
        report_curve(args.corpora, args.sets, args.split, args.output)
    else:
        report_speed(args.corpora, args.output)


if __name__ == "__main__":
    main()
