"""Weigh DBpedia against the tagger: which label a mention should have, and which page it means.

A label changes when the odds for the new one, from the graph and from the doc's other mentions,
pass the tagger's odds for the old one. The constants were chosen on dev splits.
"""

from collections import Counter

from .graph import RESOURCE
from .label_maps import LabelMap
from .mentions import Mention
from .retrieval import Candidate, Candidates

# How much a candidate counts, next to a page with the very name as its title.
NAMESAKE = 0.4
REDIRECTED = 0.6
WEAK = 0.5
# What every label gets, for the chance that the text means something that the graph lacks.
DOUBT_PHRASE = 0.04
DOUBT_WORD = 0.12
DOUBT_LOWER_CASE = 0.6
# The tagger's odds for its label where it gives no confidence.
UNSTATED_ODDS = 6.0
# Where it gives only a score, one other label has about this share of the rest.
RIVAL_SHARE = 0.5
MAX_MENTIONS = 2
# The least fit at which a label is right for a class.
LINK_FIT = 0.4
# Anything may have a song, a ship or a band named after it.
_NAMED_AFTER_ANYTHING = frozenset({"Work", "MeanOfTransportation", "FictionalCharacter", "Band"})


def better_label(mention: Mention, others: Counter[str]) -> tuple[str, str] | None:
    """The label that outweighs the tagger's, if one does, and the reason.

    others: The labels of the doc's other mentions of this name.
    """
    assert mention.label_map
    current = mention.label
    support = _support(mention, mention.label_map)
    rivals = [label for label in support if support[label][0] > support[current][0]]
    if not rivals:
        return None
    doubt = _doubt(mention.name)

    def weight(label: str) -> float:
        return (support[label][0] + doubt) * (1 + min(MAX_MENTIONS, others[label]))

    odds = _tagger_odds(mention, rivals)
    margin, label = max(
        ((weight(x) / weight(current) / odds[x], x) for x in rivals), key=lambda pair: pair[0]
    )
    if margin <= 1:
        return None
    page = support[label][1]
    reason = f"DBpedia's {page.page} has the class {page.lineages[0][0]}"
    return label, f"{reason}, and other mentions are {label}" if others[label] else reason


def choose_link(mention: Mention) -> Candidate | None:
    """The one candidate that fits the label. The main meaning of a name wins over its namesakes."""
    assert mention.label_map
    candidates = _possible(mention)
    fitting = [x for x in candidates if fit(x, mention.label_map, mention.label) >= LINK_FIT]
    if main := [x for x in fitting if x.primary]:
        return main[0] if len(main) == 1 else None
    # A main meaning with no class may well be the one.
    unsure = any(x.primary and not x.lineages for x in candidates)
    return fitting[0] if len(fitting) == 1 and not unsure else None


def fit(candidate: Candidate, label_map: LabelMap, label: str) -> float:
    return label_map.fits(candidate.lineages).get(label, 0.0)


def is_title_of_work(candidate: Candidate) -> bool:
    return any(not _NAMED_AFTER_ANYTHING.isdisjoint(lineage) for lineage in candidate.lineages)


def _possible(mention: Mention) -> Candidates:
    """The candidates or, if an earlier linker chose one of them, that one."""
    given = mention.ents[0].kb_id_.removeprefix(RESOURCE) if len(mention.candidates) > 1 else ""
    chosen = [x._replace(primary=True) for x in mention.candidates if x.page == given]
    return tuple(chosen) or mention.candidates


def _support(mention: Mention, label_map: LabelMap) -> dict[str, tuple[float, Candidate]]:
    """Each label's strongest candidate. One that the map cannot place counts for the tagger."""
    current = mention.label
    support = {current: (0.0, mention.candidates[0])}
    for candidate in _possible(mention):
        weight = (REDIRECTED if candidate.redirected else 1.0) if candidate.primary else NAMESAKE
        against = weight * WEAK if _is_weak(candidate, mention.name) else weight
        for label, value in (label_map.fits(candidate.lineages) or {current: 1.0}).items():
            if label != current and value < LINK_FIT:
                continue
            value *= weight if label == current else against
            if label not in support or value > support[label][0]:
                support[label] = value, candidate
    return support


def _is_weak(candidate: Candidate, name: str) -> bool:
    """A one-word redirect to a place is often its adjective, as "French" is."""
    is_adjective = candidate.redirected and name.isalpha() and name.istitle()
    return is_title_of_work(candidate) or (is_adjective and "Place" in candidate.classes)


def _doubt(name: str) -> float:
    if " " in name:
        return DOUBT_WORD if name.islower() else DOUBT_PHRASE
    return DOUBT_LOWER_CASE if name.islower() else DOUBT_WORD


def _tagger_odds(mention: Mention, rivals: list[str]) -> dict[str, float]:
    """How many times likelier the tagger finds its own label than each rival."""
    score, shares = mention.score, mention.ents[0]._.ner_label_scores or {}
    if shares and max(shares, key=shares.__getitem__) == mention.label:
        # A label that is not listed has at most what the listed ones leave.
        unlisted = max(1e-6, min(*shares.values(), 1 - sum(shares.values())))
        return {x: shares[mention.label] / max(1e-6, shares.get(x, unlisted)) for x in rivals}
    odds = UNSTATED_ODDS if score is None else score / max(1e-6, (1 - score) * RIVAL_SHARE)
    return dict.fromkeys(rivals, max(1.0, odds))
