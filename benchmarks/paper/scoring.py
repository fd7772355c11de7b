"""Score a trained pipeline on episodes, through the public interface."""

from collections.abc import Sequence
from pathlib import Path

import spacy
from spacy.tokens import Doc

from ..trials import Trials, find_spans, score_spans
from .tasks import Episode


class Scorer:
    def __init__(self, pipeline: Path) -> None:
        self.trials = Trials(spacy.load(pipeline))
        self._encoded: tuple[object, list[Doc]] = None, []

    def score(
        self, episodes: Sequence[Episode], methods: Sequence[str], *, finetune: bool = False
    ) -> list[float]:
        """Each method's F1, pooled over the episodes.

        finetune: Each episode starts again from the trained weights.
        """
        trials = self.trials
        models = [trials.transformer.model, trials.ner.model] if finetune else []
        saved = [model.to_bytes() for model in models]
        found: dict[str, list] = {method: [] for method in methods}
        for support, query in episodes:
            trials.learn(support)
            if finetune:
                trials.ner.finetune()
            if finetune or self._encoded[0] is not query:
                self._encoded = None if finetune else query, trials.encode(query)
            for method in methods:
                trials.ner.method = method
                found[method] += find_spans(trials.tag(self._encoded[1]))
            for model, weights in zip(models, saved, strict=True):
                model.from_bytes(weights)
        gold = [text for episode in episodes for text in episode.query]
        return [score_spans(found[method], gold).f1 for method in methods]
