import pytest
import spacy

from spacy_container.examples.reader import read_examples


def document(name, *sentences):
    lines = [f"#begin document ({name}); part 000"]
    for sentence in sentences:
        for i, (word, mark) in enumerate(x.split("|") for x in sentence.split()):
            lines.append(f"{name}  0  {i}  {word}  NN  (TOP*)  -  -  -  Speaker#1  {mark}  (V*)  -")
        lines.append("")
    return "\n".join([*lines, "#end document"])


def test_a_release_folder_gives_each_marked_sentence_once(tmp_path):
    first = "New|(GPE* York|* City|*) -LRB-|* NYC|(GPE) -RRB-|* /.|*"
    for suffix in ("gold_conll", "auto_conll", "gold_skel"):
        (tmp_path / f"a.v4_{suffix}").write_text(document("nw/a", first, "#|* 1|(CARDINAL)"))
    (tmp_path / "b.v4_gold_conll").write_text(document("pt/nt/b", "Paul|*"))
    (tmp_path / "c.v9_auto_conll").write_text(document("bc/c", "Hello|*"))
    assert [(x.text, x.token_spans) for x in read_examples(spacy.blank("en"), tmp_path)] == [
        ("New York City ( NYC ) .", ((0, 3, "GPE"), (4, 5, "GPE"))),
        ("# 1", ((1, 2, "CARDINAL"),)),
        ("Hello", ()),
    ]


@pytest.mark.parametrize(
    ("sentence", "message"),
    [("a|(GPE* b|*", "never closed"), ("a|*)", "out of place"), ("a|(A* b|(B)", "out of place")],
)
def test_broken_brackets_are_named(tmp_path, sentence, message):
    (tmp_path / "a.conll").write_text(document("nw/a", sentence))
    with pytest.raises(ValueError, match=f"line 2: .*{message}"):
        read_examples(spacy.blank("en"), tmp_path)
