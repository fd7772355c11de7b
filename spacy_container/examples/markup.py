"""The markup for examples: `She took [ibuprofen](DRUG).`"""

import re
from collections.abc import Iterable

from .marked import LabelledSpan

_SYNTAX = re.compile(
    r"""
    (?P<escaped>\\\[)
    | (?P<open>\[)
    | \]\((?P<label>[\w-]+)\)
    # Any other target that closes is a link or an aside, as is anything that starts like a URL.
    | (?P<unclosed>\]\([\w-]++(?!:/|(?:[^()\[\]]|\([^()\[\]]*\))*+\)))
    | \]
    """,
    re.VERBOSE,
)


def parse_markup(markup: str) -> tuple[str, list[LabelledSpan]]:
    """Return the plain text and its (start, end, label) spans in characters."""
    parts: list[str] = []
    # Where each open bracket stands in `parts`, and whether it may start an entity.
    brackets: list[tuple[int, bool]] = []
    marks: list[tuple[int, int, str]] = []
    position = live = 0
    for match in _SYNTAX.finditer(markup):
        parts.append(markup[position : match.start()])
        position = match.end()
        if match["escaped"] or match["open"]:
            brackets.append((len(parts), bool(match["open"])))
            live += bool(match["open"])
            parts.append("[")
        elif match["label"] and live:
            while not (bracket := brackets.pop())[1]:
                pass
            live -= 1
            parts[bracket[0]] = ""
            marks.append((bracket[0], len(parts), match["label"]))
        elif match["label"] and not brackets:
            raise ValueError(f"broken markup: no '[' opens {match[0]!r}")
        elif match["unclosed"] and brackets and brackets[-1][1]:
            raise ValueError(f"broken markup: {match[0]!r} is unclosed; add ')' or write '\\['")
        else:
            live -= brackets.pop()[1] if brackets else 0
            parts.append(match[0])
    parts.append(markup[position:])
    offsets = [0]
    for part in parts:
        offsets.append(offsets[-1] + len(part))
    return "".join(parts), [(offsets[start], offsets[end], label) for start, end, label in marks]


def to_markup(text: str, spans: Iterable[LabelledSpan]) -> str:
    """The inverse of `parse_markup`, for sorted spans. A ValueError says if there is none."""
    spans, parts, position = list(spans), [], 0
    for start, end, label in spans:
        parts += [_escape(text[position:start]), f"[{_escape(text[start:end])}]({label})"]
        position = end
    markup = "".join([*parts, _escape(text[position:])])
    if parse_markup(markup) != (text, spans):
        raise ValueError(f"markup cannot express the spans {spans} of {text!r}")
    return markup


def _escape(text: str) -> str:
    return text.replace("[", "\\[")
