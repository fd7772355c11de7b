"""Tag on a Ray cluster. Workers read and tag; the results come back in order to be written."""

import json
import logging
import os
import site
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import numpy
import spacy
import torch
from spacy.language import Language

from .inputs import STDIN, Item, Reading
from .tagging import tag_items

# The unit of work, and of what is done again when a worker dies.
BLOCK_BYTES = 50_000
READ_RECORDS = 32


class Worker:
    """Unpickles the pipeline once, after it has chosen its device."""

    def __init__(self, pipeline: Any, field: str, gpu: bool) -> None:
        import ray

        if gpu:
            spacy.require_gpu()
        torch.set_num_threads(1)
        self.nlp, self.field = ray.get(pipeline), field

    def __call__(self, batch: dict[str, Any]) -> dict[str, Any]:
        return _pack(tag_items(self.nlp, map(_unpack, batch["item"]), self.field))


def tag_on_ray(
    nlp: Language, files: Sequence[Path], reading: Reading, address: str, workers: int, gpu: bool
) -> Iterator[Item]:
    """workers: 0 takes every GPU, or every CPU."""
    if STDIN in files:
        raise ValueError("Ray's workers cannot read standard input. Name files.")
    # Workers get the fitted head, so that they all tag alike and none fits its own.
    nlp("")
    with _connect(address) as ray:
        available = int(ray.cluster_resources().get("GPU" if gpu else "CPU", 0))
        if not 0 < (workers := workers or available) <= available:
            raise ValueError(f"The cluster has {available} {'GPU' if gpu else 'CPU'}s for workers.")
        context = ray.data.DataContext.get_current()
        context.execution_options.preserve_order = True
        context.target_max_block_size = BLOCK_BYTES
        context.enable_progress_bars = False
        names = [{"name": str(x), "path": str(x.resolve())} for x in files]
        # Reading is light, and must not wait for a CPU that a worker holds.
        blocks = (
            ray.data.from_items(names, override_num_blocks=len(names))
            .map_batches(
                _read,
                batch_size=1,
                fn_args=[reading],
                num_cpus=0,
                compute=ray.data.TaskPoolStrategy(size=workers),
            )
            .map_batches(
                Worker,
                batch_size=None,
                compute=ray.data.ActorPoolStrategy(size=workers),
                fn_constructor_args=[ray.put(nlp), reading.field, gpu],
                num_cpus=0 if gpu else 1,
                num_gpus=int(gpu),
            )
        )
        yield from (_unpack(row["item"]) for row in blocks.iter_rows())


@contextmanager
def _connect(address: str) -> Iterator[Any]:
    settings = {"RAY_USAGE_STATS_ENABLED": "0"}
    with TemporaryDirectory() as home:
        if address == "local":
            # Left to itself, a new cluster listens to the whole network, and asks cloud metadata
            # services where it runs unless its home folder has a config that says so.
            Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
            settings |= {"HOME": home, "USERPROFILE": home, "PYTHONUSERBASE": site.getuserbase()}
            settings["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
        # Ray prints to standard output, where the records may be going.
        with patch.dict(os.environ, settings), redirect_stdout(sys.stderr):
            try:
                import ray.data
            except ImportError:
                raise ValueError("--ray needs Ray Data: pip install 'ray[data]'") from None
            ray.init(address, include_dashboard=False, log_to_driver=False)
            logging.getLogger("ray.data").setLevel(logging.ERROR)
            try:
                yield ray
            except ray.exceptions.RayError as error:
                raise OSError(f"The run on Ray failed: {error}") from None
            finally:
                ray.shutdown()


def _read(batch: dict[str, Any], reading: Reading) -> Iterator[dict[str, Any]]:
    for name, path in zip(batch["name"], batch["path"], strict=True):
        yield from map(_pack, spacy.util.minibatch(reading.items(Path(path), name), READ_RECORDS))


def _pack(items: Iterable[Item]) -> dict[str, Any]:
    """Items travel as JSON, because records need not share a schema."""
    return {"item": numpy.array([json.dumps(item) for item in items], dtype=object)}


def _unpack(packed: str) -> Item:
    return Item(*json.loads(packed))
