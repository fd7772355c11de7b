"""Count records on standard error, and report the bad ones without stopping."""

import sys
from collections.abc import Iterable, Iterator
from typing import Any

from tqdm import tqdm

from .inputs import Item


class Progress:
    def __init__(self) -> None:
        self.good = self.bad = 0

    def good_records(self, items: Iterable[Item]) -> Iterator[dict[str, Any]]:
        """With nothing but bad items this raises, so that an earlier output is not replaced."""
        for item in tqdm(items, "Reading", unit=" texts", mininterval=0.5):
            if item.problem:
                self.bad += 1
                tqdm.write(f"Skipped {item.where}: {item.problem}", sys.stderr)
            else:
                self.good += 1
                yield item.record
        if not self.good:
            self.raise_if_any_bad()

    def raise_if_any_bad(self) -> None:
        if self.bad:
            raise ValueError(
                f"Skipped {self.bad} bad records or files, and read {self.good} texts."
            )
