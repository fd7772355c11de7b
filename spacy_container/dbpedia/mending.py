"""Widen an entity to a longer name that DBpedia has as a title."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ..spans import BEGIN
from .evidence import LINK_FIT, is_title_of_work
from .mentions import Mention, Passage
from .retrieval import Candidate

# The most tokens added on each side, and the most small words in a row among them.
REACH = 4
MAX_JOINERS = 2
JOINERS = frozenset({"of", "the", "and", "for", "de", "von", "van", "upon", "on", "&", "-", "'s"})
# A tagger that is this sure of a span has seen its edges.
SURE = 0.98


class Extent(NamedTuple):
    start: int
    end: int
    name: str


def wider_extents(passage: Passage) -> list[Extent]:
    """Stretches around entities that look like one name, from capital to capital."""
    words = passage.words
    found: set[tuple[int, int]] = set()
    for mention in passage.mentions:
        if mention.label_map and mention.name[:1].isupper() and _may_run_on(words, mention):
            starts = _edges(words, mention.start, -1)
            ends = [
                i + 1 for i in _edges(words, mention.end - 1, 1) if not _is_capital(words, i + 1)
            ]
            own = mention.start, mention.end
            found.update((start, end) for start in starts for end in ends if (start, end) != own)
    return [Extent(start, end, passage.name(start, end)) for start, end in found]


def mend(passage: Passage, extents: list[Extent], titles: Mapping[str, Candidate]) -> None:
    """Replace the mentions under each known extent by one, taking the longest extents first."""
    known = [extent for extent in extents if extent.name in titles]
    if not known:
        return
    owners = {i: mention for mention in passage.mentions for i in range(mention.start, mention.end)}
    for start, end, name in sorted(known, key=lambda x: (x.start - x.end, x.start)):
        covered = list(dict.fromkeys(owners[i] for i in range(start, end) if i in owners))
        if not _may_join(passage, start, end, covered):
            continue
        if label := _label_for(titles[name], covered):
            ents = [mention.ents[0] for mention in covered]
            joined = Mention(start, end, name, label, ents, covered[0].label_map, (titles[name],))
            joined.reasons.append(f"DBpedia has the longer name {name!r}")
            owners |= dict.fromkeys(range(start, end), joined)
    passage.mentions = sorted(set(owners.values()), key=lambda mention: mention.start)


def _may_run_on(words: list[str], mention: Mention) -> bool:
    beside = (
        *words[max(0, mention.start - 1) : mention.start],
        *words[mention.end : mention.end + 1],
    )
    return any(word[0].isupper() or word in JOINERS for word in beside)


def _edges(words: list[str], edge: int, step: int) -> Iterator[int]:
    """The edge token itself, and each capitalised one that a name could run on to."""
    yield edge
    joiners = 0
    for i in range(edge + step, edge + step * (REACH + 1), step):
        if _is_capital(words, i):
            joiners = 0
            yield i
        elif 0 <= i < len(words) and words[i] in JOINERS and joiners < MAX_JOINERS:
            joiners += 1
        else:
            return


def _is_capital(words: list[str], i: int) -> bool:
    return 0 <= i < len(words) and words[i][0].isupper() and words[i] not in ("The", "A", "I")


def _may_join(passage: Passage, start: int, end: int, covered: list[Mention]) -> bool:
    """Whether the extent holds its mentions whole, and nothing that someone else has settled."""
    tokens = passage.doc[start:end]
    return (
        start <= covered[0].start
        and covered[-1].end <= end
        and (covered[0].start, covered[0].end) != (start, end)
        and all(x.label_map is covered[0].label_map and not x.reasons for x in covered)
        and not any(x.ent_kb_id or (x.ent_iob == BEGIN and not x.ent_type) for x in tokens)
        and min(mention.score or 0.0 for mention in covered) < SURE
    )


def _label_for(title: Candidate, covered: list[Mention]) -> str | None:
    """A covered mention's label if it fits the longer name, or else the one that clearly does."""
    label_map = covered[0].label_map
    fits = label_map.fits(title.lineages) if label_map else {}
    own = max((mention.label for mention in covered), key=lambda label: fits.get(label, 0.0))
    if fits.get(own, 0.0) >= LINK_FIT:
        return own
    right = [label for label, fit in fits.items() if fit >= LINK_FIT]
    return right[0] if len(right) == 1 and not is_title_of_work(title) else None
