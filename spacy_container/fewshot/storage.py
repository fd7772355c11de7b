"""The saved form of the support set and the fitted head: JSON and safetensors, never a pickle."""

import inspect
import json
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

import safetensors.numpy
from spacy.language import Language

from ..examples.marked import MarkedText
from ..saving.formats import check_format
from .heads.fitted import FittedHead
from .hints import Hints
from .learner import Fit

FORMAT = 1
FIELDS = ("cfg", "model", "head", "examples")
_PIPELINE_SAVERS = (Language.to_disk.__code__, Language.to_bytes.__code__)


def leaves_out_examples(exclude: Iterable[str]) -> bool:
    """Whether the component's caller, or the pipeline's, excluded "examples".

    `nlp.to_disk` and `nlp.to_bytes` do not pass `exclude` on to components. Saving sentences that
    the user asked to leave out would leak them, so the argument is read from that call's frame.
    """
    frame = inspect.currentframe()
    while frame and frame.f_code not in _PIPELINE_SAVERS:
        frame = frame.f_back
    return "examples" in exclude or (frame is not None and "examples" in frame.f_locals["exclude"])


def dump_examples(examples: Iterable[MarkedText], hints: Hints) -> bytes:
    saved = {"format": FORMAT, "examples": [asdict(x) for x in examples], **asdict(hints)}
    return json.dumps(saved, ensure_ascii=False).encode()


def load_examples(data: bytes) -> tuple[list[MarkedText], Hints]:
    saved = json.loads(data)
    check_format("the saved examples", saved.get("format"), FORMAT)
    hints = Hints(_frozen(saved["descriptions"]), _frozen(saved["terms"]))
    return [MarkedText(**_frozen(example)) for example in saved["examples"]], hints


def dump_fit(fit: Fit | None) -> bytes:
    saved: dict[str, Any] = {"format": FORMAT}
    if fit:
        saved |= {"labels": fit.labels, "fingerprint": fit.fingerprint}
    arrays = safetensors.numpy.save(vars(fit.head)) if fit else b""
    return json.dumps(saved).encode() + b"\n" + arrays


def load_fit(data: bytes) -> Fit | None:
    header, _, arrays = data.partition(b"\n")
    saved = json.loads(header)
    check_format("the saved head", saved.get("format"), FORMAT)
    if not arrays:
        return None
    head = FittedHead(**safetensors.numpy.load(arrays))
    return Fit(head, tuple(saved["labels"]), saved["fingerprint"])


def _frozen(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _frozen(item) for key, item in value.items()}
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
