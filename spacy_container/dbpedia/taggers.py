"""Choose the class-to-label maps that suit the taggers before the corrector."""

from collections.abc import Mapping
from typing import Any

from spacy.language import Language

from ..fewshot.component import ContainerNER
from ..tagger import SpanTagger
from .label_maps import LabelMap, closest_scheme, read_mapping, scheme_labels, scheme_map
from .learned import LearnedMap, Votes, count_votes
from .retrieval import Retriever
from .schemes import SCHEMES


class MapChooser:
    """Looks at the pipeline on each use, as taggers and their examples come and go."""

    def __init__(
        self, nlp: Language, mapping: Mapping[str, str] | None, scheme: str | None
    ) -> None:
        if scheme not in (None, *SCHEMES):
            raise ValueError(f"scheme must be one of {tuple(SCHEMES)}, not {scheme!r}.")
        self.nlp = nlp
        self.table = None if mapping is None else read_mapping(mapping)
        self.scheme = scheme
        self._saved_votes: dict[str, Votes] = {}
        self._chosen: tuple[object, list[LabelMap]] = None, []

    def maps(self, corrector: object, retriever: Retriever) -> list[LabelMap]:
        """The maps to try for a label, in order."""
        taggers = self._taggers(corrector)
        state = [(x.labels, x, getattr(x, "revision", 0)) for x in taggers.values()]
        if state != self._chosen[0]:
            self._chosen = state, self._choose(taggers, retriever)
        return self._chosen[1]

    def votes(self, corrector: object, retriever: Retriever) -> dict[str, Votes]:
        """What each learned map needs of its tagger's examples."""
        learners = self._learners(self._taggers(corrector))
        return {name: self._votes(name, tagger, retriever) for name, tagger in learners.items()}

    def restore(self, votes: dict[str, Votes]) -> None:
        """Take saved votes, which stand in for examples that were not saved."""
        self._saved_votes, self._chosen = votes, (None, [])

    def _choose(self, taggers: dict[str, Any], retriever: Retriever) -> list[LabelMap]:
        learners = self._learners(taggers)
        labels = {
            label for name, x in taggers.items() if name not in learners for label in x.labels
        }
        fixed = scheme_map(self.scheme or closest_scheme(labels), labels if taggers else None)
        if self.table is not None:
            own = {label for fits in self.table.values() for label in fits}
            return [LabelMap(self.table, own | fixed.labels)]
        learned = [LearnedMap(x, self._votes(name, x, retriever)) for name, x in learners.items()]
        return [fixed, *learned]

    def _votes(self, name: str, tagger: ContainerNER, retriever: Retriever) -> Votes:
        if not tagger.examples:
            return self._saved_votes.get(name, {})
        return count_votes(tagger.examples, retriever)

    def _learners(self, taggers: dict[str, Any]) -> dict[str, ContainerNER]:
        """The few-shot taggers whose labels no other map covers."""
        return {
            name: tagger
            for name, tagger in taggers.items()
            if isinstance(tagger, ContainerNER)
            and self.table is None
            and not scheme_labels(self.scheme or closest_scheme(tagger.labels)) >= {*tagger.labels}
        }

    def _taggers(self, corrector: object) -> dict[str, Any]:
        """The earlier components, disabled ones too, that have labels and may set `doc.ents`."""
        taggers = {}
        for name, component in self.nlp.components:
            if component is corrector:
                break
            assigns = self.nlp.get_pipe_meta(name).assigns
            # Our taggers and span_ruler choose by a setting whether they write entities.
            if isinstance(component, SpanTagger):
                writes = component.spans_key is None
            else:
                writes = getattr(component, "annotate_ents", "doc.ents" in assigns or not assigns)
            if writes and getattr(component, "labels", None):
                taggers[name] = component
        return taggers
