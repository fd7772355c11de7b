"""Records from labelling tools: Prodigy, Doccano, Label Studio, and spaCy's own dicts."""

import reprlib
from collections.abc import Mapping
from typing import Any

# The keys under which those tools keep a record's spans.
SPAN_KEYS = ("spans", "entities", "ents", "label", "labels")
_OFFSET_KEYS = (("start", "end"), ("start_offset", "end_offset"))
# Lists that a tool adds to a record whether or not anything is marked in it.
_OTHER_LISTS = frozenset({"tokens", "comments", "relations"})


def is_unanswered(record: Any) -> bool:
    """Whether it was rejected, ignored or skipped, or has not been looked at yet."""
    if not isinstance(record, Mapping):
        return False
    if _is_task(record):
        return not _annotations(record)
    return str(record.get("answer")).lower() in ("reject", "ignore")


def read_record(record: Mapping[str, Any]) -> tuple[str, list[tuple[Any, ...]]] | None:
    """The text and its (start, end, label) spans, or None if it has no text."""
    if _is_task(record):
        return _read_task(record)
    text = record.get("text")
    return (text, read_spans(text, record)) if isinstance(text, str) else None


def read_spans(text: str, spans: Any) -> list[tuple[Any, ...]]:
    """spans: A list, or a record that holds one."""
    listed = _find_spans(spans) if isinstance(spans, Mapping) else spans
    return [x for span in listed if not is_unanswered(span) for x in _offsets(text, span)]


def _find_spans(record: Mapping[str, Any]) -> Any:
    lists = {key: value for key, value in record.items() if isinstance(value, list | tuple)}
    for key in SPAN_KEYS:
        if lists.get(key):
            return lists[key]
    # Label Studio's short export names the list after the user's own control.
    for value in lists.values():
        if value and all(isinstance(x, Mapping) and {"start", "labels"} <= x.keys() for x in value):
            return value
    # Spans in another shape or place must not pass for a text with no entity.
    misshapen = [key for key in SPAN_KEYS if record.get(key) and key not in lists]
    misplaced = [key for key, x in lists.items() if x and str(key).lower() not in _OTHER_LISTS]
    has_list = any(key in lists for key in SPAN_KEYS)
    if set(misshapen) & set(SPAN_KEYS[:3]) or ((misshapen or misplaced) and not has_list):
        key = [*misshapen, *misplaced][0]
        raise ValueError(f'expected a list under "spans" or "entities", but found {key!r}')
    return []


def _offsets(text: str, span: Any) -> list[tuple[Any, ...]]:
    if isinstance(span, tuple | list) and len(span) == 3:
        return [tuple(span)]
    for keys in _OFFSET_KEYS if isinstance(span, Mapping) else ():
        labels = [span["label"]] if "label" in span else span.get("labels")
        if set(keys) <= span.keys() and isinstance(labels, list) and labels:
            start, end = (span[key] for key in keys)
            _check_quote(text, start, end, span.get("text"))
            return [(start, end, label) for label in labels]
    raise ValueError(f"the span {reprlib.repr(span)} needs a start, an end and a label")


def _check_quote(text: str, start: Any, end: Any, quote: Any) -> None:
    """Offsets drift if the text is edited, or if a tool counts an emoji as two characters."""
    if isinstance(start, int) and isinstance(end, int) and isinstance(quote, str):
        # Label Studio quotes a line break as a backslash and an n.
        found, wanted = (x.replace("\\n", " ").split() for x in (text[start:end], quote))
        if found != wanted:
            raise ValueError(f"the offsets {start}:{end} hold {text[start:end]!r}, not {quote!r}")


def _is_task(record: Mapping[str, Any]) -> bool:
    """Whether this is from Label Studio's full export."""
    return isinstance(record.get("data"), Mapping) and "text" not in record


def _annotations(task: Mapping[str, Any]) -> list[Any]:
    given = task.get("annotations") or []
    listed = given if isinstance(given, list) else [given]
    return [x for x in listed if not (isinstance(x, Mapping) and x.get("was_cancelled"))]


def _read_task(task: Mapping[str, Any]) -> tuple[str, list[tuple[Any, ...]]]:
    texts = {key: value for key, value in task["data"].items() if isinstance(value, str)}
    if "text" not in texts and len(texts) != 1:
        raise ValueError(f'its "data" needs a "text", but has {list(texts)}')
    text = texts.get("text", next(iter(texts.values())))
    annotations = _annotations(task)
    if not all(isinstance(x, Mapping) and isinstance(x.get("result"), list) for x in annotations):
        raise ValueError('each of its "annotations" needs a "result" list')
    answers = []
    for annotation in [x for x in annotations if x.get("ground_truth")] or annotations:
        values = (x.get("value", {}) if isinstance(x, Mapping) else x for x in annotation["result"])
        # Relations and choices have no labels. Anything else that is no span is an error.
        spans = [x for x in values if not isinstance(x, Mapping) or "labels" in str([*x]).lower()]
        answers.append(sorted(read_spans(text, spans), key=repr))
    if any(answer != answers[0] for answer in answers):
        raise ValueError("its annotations disagree; keep one, or make one the ground truth")
    return text, answers[0]
