"""Correct a batch of docs. Only the lookups are shared: a doc's evidence is its own."""

from collections import Counter
from collections.abc import Sequence

from spacy.tokens import Doc

from .abbreviations import LongForm, abbreviation_letters, find_long_forms
from .evidence import LINK_FIT, better_label, choose_link, fit
from .label_maps import LabelMap
from .mending import mend, wider_extents
from .mentions import Mention, Passage, write_mentions
from .names import bare
from .retrieval import Retriever

# An abbreviation keeps its label if the tagger is this much surer of it than of the long form.
MUCH_SURER = 0.2


def correct(docs: Sequence[Doc], retriever: Retriever, maps: Sequence[LabelMap]) -> None:
    """Every lookup comes before the first write, so a failed one leaves all docs unchanged."""
    passages = [Passage(doc, maps) for doc in docs]
    extents = [wider_extents(passage) for passage in passages]
    titles = retriever.find_titles({extent.name for found in extents for extent in found})
    for label_map in maps:
        label_map.prepare(lineage for title in titles.values() for lineage in title.lineages)
    for passage, found in zip(passages, extents, strict=True):
        mend(passage, found, titles)

    long_forms = [find_long_forms(passage) for passage in passages]
    unknown = [x for each in passages for x in each.mentions if x.label_map and not x.candidates]
    untagged = {
        form.name
        for forms in long_forms
        for mention, form in forms.items()
        if mention.label_map and not form.mention
    }
    candidates = retriever.look_up(untagged.union(mention.name for mention in unknown))
    for label_map in maps:
        label_map.prepare(x for found in candidates.values() for y in found for x in y.lineages)
    for mention in unknown:
        mention.candidates = candidates[mention.name]

    for passage, forms in zip(passages, long_forms, strict=True):
        for mention, form in forms.items():
            # What the doc defines, it means, even if DBpedia has only other meanings.
            if mention.label_map and not form.mention and (form.defined or candidates[form.name]):
                mention.candidates = candidates[form.name]
        _settle(passage.mentions)
        for mention, form in forms.items():
            _follow_long_form(mention, form, maps)
        write_mentions(passage)


def _settle(mentions: Sequence[Mention]) -> None:
    """Choose labels and links, full names first, as they speak for the surnames that follow."""
    known = [mention for mention in mentions if mention.candidates]
    if not known:
        return
    keys = {mention: bare(mention.name).casefold() for mention in mentions}
    tagged: dict[str, Counter[str]] = {keys[mention]: Counter() for mention in known}
    for mention in mentions:
        if keys[mention] in tagged:
            tagged[keys[mention]][mention.label] += 1
    full_names = [mention for mention in mentions if " " in keys[mention]]
    for mention in full_names:
        if mention.candidates:
            _weigh(mention, tagged[keys[mention]])

    # For each last word and label, the pages of the full names. None is one with no page.
    pages: dict[str, dict[str, set]] = {}
    for mention in full_names:
        by_label = pages.setdefault(keys[mention].rpartition(" ")[2], {})
        by_label.setdefault(mention.label, set()).add(mention.link)
    for mention in mentions:
        if " " in keys[mention] or not mention.label_map:
            continue
        by_label = pages.get(keys[mention], {})
        if mention.candidates:
            # A full name counts double: "Jordan" after "Michael Jordan" is hardly the country.
            _weigh(mention, tagged[keys[mention]] + Counter(dict.fromkeys(by_label, 2)))
        if links := by_label.get(mention.label):
            _link_surname(mention, links)


def _weigh(mention: Mention, labels: Counter[str]) -> None:
    others = labels.copy()
    others[mention.label] -= 1
    if not mention.reasons and (change := better_label(mention, others)):
        mention.label, reason = change
        mention.reasons.append(reason)
    mention.link = choose_link(mention)


def _link_surname(mention: Mention, links: set) -> None:
    """A surname means the one person so named in the doc, not a more famous one."""
    people = [link for link in links if link and "Person" in link.classes]
    if people or (mention.link and "Person" in mention.link.classes):
        mention.link = people[0] if len({x and x.page for x in links}) == 1 and people else None


def _follow_long_form(short: Mention, form: LongForm, maps: Sequence[LabelMap]) -> None:
    long, tagged = form.mention, short.ents[0].label_
    if not (long and any(tagged in x.kin and long.label in x.kin for x in maps)):
        return
    if not form.defined and _is_coincidence(short, long):
        return
    is_surer = not long.reasons and (short.score or 0.0) > (long.score or 1.0) + MUCH_SURER
    if long.label != short.label and not is_surer:
        short.label = long.label
        short.reasons = [f"it abbreviates {long.name!r}, which is {long.label}"]
    short.link = long.link if long.label == short.label else None


def _is_coincidence(short: Mention, long: Mention) -> bool:
    """Whether initials that no brackets tie to a name are better read on their own."""
    label_map, tagged = short.label_map, short.ents[0].label_
    if label_map is None:
        return False
    own = {x.page for x in short.candidates if x.primary and fit(x, label_map, tagged) >= LINK_FIT}
    if own and own.isdisjoint(x.page for x in long.candidates):
        return True
    # Two letters are the initials of too many people.
    is_person = label_map.fits((("Person",),)).get(long.label, 0.0) >= LINK_FIT
    return is_person and len(abbreviation_letters(short.name)) < 3
