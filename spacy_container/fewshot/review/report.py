"""Show the result of `check`, as text for a terminal or as one HTML page."""

from collections.abc import Iterable, Iterator, Sequence
from html import escape
from typing import Any

from ...bulk.pages import page_start

Result = dict[str, Any]

LISTED_IN_TEXT = 10
LISTED_IN_PAGE = 500
# Characters shown on each side of a span.
CONTEXT = 120
COLUMNS = ("Label", "Marked", "Precision", "Recall", "F1", "Loose P", "Loose R", "Loose F1")
STYLE = """table { border-collapse: collapse }
th, td { padding: .15rem .7rem; text-align: right; border-bottom: 1px solid #ddd }
th:first-child, td:first-child { text-align: left; padding-left: 0 }
tr.all { font-weight: 600 }
p, ul { margin: .3rem 0 }
table { margin-bottom: 1rem }
ul { color: #555; font-size: .85rem }
mark { padding: .05rem .2rem; border-radius: .2rem; background: #eee; color: inherit }
mark.marked { background: #c9e7f8 }
mark.found { background: #ffd9a8 }
mark small { font-size: .7rem; font-weight: 700; margin-left: .3rem }
"""


def as_text(result: Result) -> str:
    rows = [COLUMNS, *_score_rows(result)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [_method(result), ""]
    for name, *cells in rows:
        lines.append("  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]))
    if result["confusions"]:
        lines += ["", "Labels that get confused:"]
        lines += [f"  {_confusion(x)}" for x in result["confusions"][:LISTED_IN_TEXT]]
    if suspects := result["suspects"]:
        lines += [
            "",
            f"Examples that look wrong or incomplete ({len(suspects)}, the surest first):",
        ]
        for error in suspects[:LISTED_IN_TEXT]:
            lines += [
                f"  {_headline(error)}",
                f"    {''.join(_cut(error['text'], error['found']))!r}",
            ]
    # Control characters in a user's text must not reach the terminal.
    return "\n".join("".join(x if x.isprintable() else " " for x in line) for line in lines)


def as_html(result: Result) -> str:
    *labels, total = (_cells("td", row) for row in _score_rows(result))
    rows = [f"<tr>{_cells('th', COLUMNS)}", *(f"<tr>{x}" for x in labels), f"<tr class=all>{total}"]
    parts = [page_start("Tagger report", STYLE), f"<p>{escape(_method(result))}</p>"]
    parts += ["<table>", *rows, "</table>"]
    if result["confusions"]:
        items = (f"<p>{escape(_confusion(x))}</p>" for x in result["confusions"][:LISTED_IN_PAGE])
        parts += ["<h2>Labels that get confused</h2>", *items]
    if result["errors"]:
        parts.append("<p><mark class=marked>Marked</mark> <mark class=found>Found</mark></p>")
    suspect = set(map(id, result["suspects"]))
    others = [error for error in result["errors"] if id(error) not in suspect]
    parts += _error_list("Examples that look wrong or incomplete", result["suspects"])
    parts += _error_list("Other errors" if suspect else "Errors", others)
    return "\n".join(parts)


def _method(result: Result) -> str:
    if result["folds"]:
        return (
            f"Estimated by {result['folds']}-fold cross-validation on {result['texts']} examples. "
            "Loose: the right label and any overlap."
        )
    seen = f", of which {result['seen']} are among the examples" if result["seen"] else ""
    return f"Measured on {result['texts']} texts{seen}. Loose: the right label and any overlap."


def _score_rows(result: Result) -> Iterator[Sequence[str]]:
    for name, scores in [*result["labels"].items(), ("All", result)]:
        rates = (rate for kind in ("exact", "loose") for rate in scores[kind].values())
        yield name, str(scores["marked"]), *(f"{100 * rate:.1f}" for rate in rates)


def _confusion(confusion: Result) -> str:
    return f"{confusion['marked']} tagged as {confusion['found']}: {confusion['count']}"


def _headline(error: Result) -> str:
    marked, found = (
        span and f"“{error['text'][span['start'] : span['end']]}” as {span['label']}"
        for span in (error["marked"], error["found"])
    )
    if not found:
        return f"Missed {marked}"
    against = f"but {marked} is marked" if marked else "which is not marked"
    return f"Found {found} ({error['found']['score']:.2f}), {against}"


def _cut(text: str, span: Result) -> tuple[str, str, str]:
    """The text before, in and after a span."""
    start, end = span["start"], span["end"]
    before = "…" * (start > CONTEXT) + text[max(0, start - CONTEXT) : start]
    return before, text[start:end], text[end : end + CONTEXT] + "…" * (len(text) > end + CONTEXT)


def _cells(tag: str, cells: Iterable[str]) -> str:
    return "".join(f"<{tag}>{escape(cell)}" for cell in cells)


def _highlight(text: str, span: Result, kind: str) -> str:
    before, inside, after = map(escape, _cut(text, span))
    return (
        f"{before}<mark class={kind}>{inside}<small>{escape(span['label'])}</small></mark>{after}"
    )


def _error_list(title: str, errors: Sequence[Result]) -> Iterator[str]:
    if errors:
        shown = f", the first {LISTED_IN_PAGE} shown" * (len(errors) > LISTED_IN_PAGE)
        yield f"<h2>{title} ({len(errors)}{shown})</h2>"
    for error in errors[:LISTED_IN_PAGE]:
        yield f"<section><p><b>{escape(_headline(error))}</b></p>"
        for kind in ("marked", "found"):
            if error[kind]:
                yield f"<p dir=auto>{_highlight(error['text'], error[kind], kind)}</p>"
        yield "<ul>"
        for near in error["nearest"]:
            example = _highlight(near["text"], near, "near")
            yield f"<li>Near ({near['similarity']:.2f}): {example}"
        yield "</ul></section>"
