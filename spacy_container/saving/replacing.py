"""Replace a file or a folder, whole or not at all."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path


def check_replaceable(output: Path, what: str, list_own: Callable[[Path], Iterable[str]]) -> None:
    """Only an empty folder, or one that holds an earlier output and nothing else, may be replaced.

    list_own: Gives the names in a folder that are part of such an output.
    """
    if not output.exists():
        return
    if not output.is_dir():
        raise ValueError(f"The output {output} is a file. Name a folder.")
    if others := {path.name for path in output.iterdir()}.difference(list_own(output)):
        raise ValueError(
            f"The output {output} holds {min(others)}, which is not part of {what}. "
            "Name a new folder."
        )


@contextmanager
def replacing(output: Path) -> Iterator[Path]:
    """Give a path for a file or a folder, which takes the output's place if the block ends well."""
    output = output.resolve()
    output.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=output.parent, prefix=f".{output.name}-") as scratch:
        yield (new := Path(scratch, "new"))
        if new.is_dir() and output.is_dir():
            output.rename(Path(scratch, "old"))
        new.replace(output)
