"""Results as Markdown tables, printed row by row."""

from collections.abc import Sequence
from statistics import mean, pstdev


def print_header(*names: str) -> None:
    print()
    print_row(*names)
    print("|---" * len(names) + "|")


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def with_spread(values: Sequence[float]) -> str:
    """The mean and, if there are several values, their standard deviation."""
    return f"{mean(values):.1f}" + (f" ± {pstdev(values):.1f}" if len(values) > 1 else "")
