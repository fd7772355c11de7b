import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_container.examples.markup import parse_markup


@pytest.mark.parametrize(
    ("markup", "text", "spans"),
    [
        ("[a b](X) c [d](y_2-Z)", "a b c d", [(0, 3, "X"), (6, 7, "y_2-Z")]),
        ("[Köln](ÖRT)[b](X)", "Kölnb", [(0, 4, "ÖRT"), (4, 5, "X")]),
        ("[see [a](X)] [1]", "[see a] [1]", [(5, 6, "X")]),
        ("[row[0]](X)", "row[0]", [(0, 6, "X")]),
        (r"[a \[ b](X)", "a [ b", [(0, 5, "X")]),
        (r"\[a](X) [b](Y)", "[a](X) b", [(7, 8, "Y")]),
        (r"\[a](X", "[a](X", []),
    ],
)
def test_markup(markup, text, spans):
    assert parse_markup(markup) == (text, spans)


@pytest.mark.parametrize(
    "text",
    [
        "[docs](https://example.org/a_(b))",
        "[docs](https://example.org/?a[]=1)",
        "[a](page.html) [b](see below) [c]() [d] (X)",
        r"a[0] ] [ (b) C:\dir",
    ],
)
def test_other_brackets_are_text(text):
    assert parse_markup(text) == (text, [])


@pytest.mark.parametrize(
    "markup", ["[a](X", "[a](X and [b](Y)", "[a](X daily (twice).", "a](X)", "[a](X]"]
)
def test_broken_markup(markup):
    with pytest.raises(ValueError, match="broken markup"):
        parse_markup(markup)


@given(st.lists(st.tuples(st.text("ab ()[\n"), st.sampled_from([None, "X", "long-label"]))))
def test_marked_parts_come_back(parts):
    markup = text = ""
    spans = []
    for part, label in parts:
        escaped = part.replace("[", r"\[")
        markup += f"[{escaped}]({label})" if label else escaped
        spans += [(len(text), len(text) + len(part), label)] if label else []
        text += part
    assert parse_markup(markup) == (text, spans)


@given(st.text("a []()\\X"))
def test_any_string_parses_or_is_refused(markup):
    try:
        text, spans = parse_markup(markup)
    except ValueError as error:
        assert "broken markup" in str(error)
    else:
        assert all(0 <= start <= end <= len(text) for start, end, _ in spans)
