"""How much one tagger can be taught. docs/benchmarks.md has the time and memory near the limits."""

MAX_EXAMPLES = 50_000
MAX_WORDS = 1_000_000
MAX_LABELS = 1_000
MAX_TERMS = 500_000
# Files are read whole, so one that must be past the limits above is refused before it is parsed.
MAX_FILE_BYTES = 250_000_000
MAX_FILE_LINES = 3_000_000


class LimitError(ValueError):
    """More was given than a tagger can hold."""


def check_limit(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise LimitError(f"The limit is {limit:,} {what}, and there are more. Nothing was changed.")
