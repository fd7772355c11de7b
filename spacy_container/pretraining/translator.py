"""One direction of translation, by any of Hugging Face's sequence-to-sequence models."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import torch
import transformers
from spacy.util import get_lang_class
from thinc.api import get_torch_default_device

from ..encoder.precision import has_bfloat16

MAX_PIECES = 256
BATCH_SENTENCES = 32
# A translation this much longer than its source is going round in circles, and is cut off.
MAX_GROWTH = 2
SPARE_PIECES = 16


class Leg(NamedTuple):
    """A model, the codes of its two languages, and the text to put before each sentence."""

    model: str
    source: str
    target: str
    prompt: str | None

    @classmethod
    def choose(cls, model: str | None, source: str, target: str, prompt: str | None) -> "Leg":
        """By default a Marian model: small, openly licensed, and there for many languages."""
        return cls(model or f"Helsinki-NLP/opus-mt-{source}-{target}", source, target, prompt)

    def __str__(self) -> str:
        return " ".join(filter(None, (self.model, f"{self.source}>{self.target}", self.prompt)))


class Translator:
    """Decodes greedily, so that a run can be repeated."""

    def __init__(self, leg: Leg) -> None:
        self.model = _load(leg.model)
        self.tokenizer: Any = transformers.AutoTokenizer.from_pretrained(leg.model)
        self.options: dict[str, Any] = {"num_beams": 1, "do_sample": False, "max_length": None}
        prompt = leg.prompt
        if prompt is None and self.model.config.model_type == "t5":
            source, target = (get_lang_class(x).__name__ for x in (leg.source, leg.target))
            prompt = f"translate {source} to {target}:"
        self.prompt = f"{prompt} " if prompt else ""
        if hasattr(self.tokenizer, "src_lang"):
            # M2M100, NLLB and mBART are told both languages by special tokens.
            _, self.options["forced_bos_token_id"] = map(self._language_id, leg[1:3])
            self.tokenizer.src_lang = leg.source

    def __call__(self, sentences: Sequence[str]) -> list[str]:
        """A sentence that is empty or too long for the model gives an empty translation."""
        rows = [self.tokenizer(self.prompt + x, verbose=False).input_ids for x in sentences]
        limit = min(MAX_PIECES, self.tokenizer.model_max_length)
        usable = [i for i, row in enumerate(rows) if sentences[i] and len(row) <= limit]
        usable.sort(key=lambda i: len(rows[i]))
        translations: dict[int, str] = {}
        opening = 1 + ("forced_bos_token_id" in self.options)
        for start in range(0, len(usable), BATCH_SENTENCES):
            batch = usable[start : start + BATCH_SENTENCES]
            inputs = self.tokenizer.pad(
                {"input_ids": [rows[i] for i in batch]}, return_tensors="pt"
            )
            most = min(limit, MAX_GROWTH * len(rows[batch[-1]]) + SPARE_PIECES)
            outputs = self.model.generate(
                **inputs.to(self.model.device), max_new_tokens=most, **self.options
            )
            texts = self.tokenizer.batch_decode(outputs[:, opening:], skip_special_tokens=True)
            translations.update(zip(batch, texts, strict=True))
        return [translations.get(i, "").strip() for i in range(len(sentences))]

    def _language_id(self, code: str) -> int:
        special = zip(
            self.tokenizer.all_special_tokens, self.tokenizer.all_special_ids, strict=True
        )
        ids = getattr(self.tokenizer, "lang_code_to_id", None) or dict(special)
        if code not in ids:
            raise ValueError(
                f"{self.model.name_or_path} has no language {code!r}. Give --lang and --via in "
                "the model's own codes, such as eng_Latn for NLLB or en_XX for mBART."
            )
        return ids[code]


# One model often serves both ways.
@lru_cache(maxsize=1)
def _load(name: str) -> Any:
    device = get_torch_default_device()
    dtype = torch.bfloat16 if has_bfloat16(device) else torch.float32
    model: Any = transformers.AutoModelForSeq2SeqLM.from_pretrained(name, dtype=dtype)
    return model.to(device)
