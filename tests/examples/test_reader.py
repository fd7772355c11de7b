import gzip
import json

import numpy
import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import DocBin, Span
from spacy.training import Example

from spacy_container.examples.marked import MarkedText
from spacy_container.examples.reader import read_examples
from spacy_container.examples.sampling import count_labels, draw_shots

NLP = spacy.blank("en")
TEXT = "Take folic acid now"
SPANS = [(5, 15, "DRUG")]
RECORD = {"text": TEXT, "spans": [{"start": 5, "end": 15, "label": "DRUG"}], "answer": "accept"}
EXAMPLE = Example.from_dict(NLP.make_doc(TEXT), {"entities": SPANS})
FILES = {
    "a.txt": "Take [folic acid](DRUG) now\n\nRest\n",
    "a.JSONL": f'{json.dumps(RECORD)}\n\n{{"text": "x", "answer": "reject"}}\n{{"text": "Rest"}}',
    "a.json": json.dumps([[TEXT, {"entities": SPANS}], ["Rest", {"entities": []}]], indent=1),
    "bio.conll": "-DOCSTART- O\n\nTake O\nfolic B-DRUG\nacid I-DRUG\nnow O\n\n\nRest O\n",
    "io.txt": "Take\tO\nfolic\tDRUG\nacid\tDRUG\nnow\tO\n\t\nRest\tO",
    "lower.tsv": "Take\to\nfolic\tb-DRUG\nacid\ti-DRUG\nnow\to\n\nRest\to\n",
    "first.bio": "O\tTake\nB-DRUG\tfolic\nL-DRUG\tacid\nO\tnow\n\nO\tRest\n",
    "a.iob2": "# t = B-12\n1 Take O x\n2 folic I-DRUG x\n3 acid I-DRUG x\n4 now O x\n\n1 Rest O x",
}


def read(examples, **kwargs):
    return [(x.text, x.spans) for x in read_examples(NLP, examples, **kwargs)]


@pytest.mark.parametrize(
    "example",
    [
        "Take [folic acid](DRUG) now",
        "Take[ folic acid ](DRUG)now",
        (TEXT, SPANS),
        (TEXT, [(numpy.int64(4), 16, "DRUG"), *SPANS]),
        (TEXT, {"entities": SPANS}),
        RECORD,
        {"text": TEXT, "label": [[5, 15, "DRUG"]]},
        EXAMPLE,
        EXAMPLE.reference,
    ],
)
def test_every_form_reads_alike_alone_or_in_a_list(example):
    assert read([example]) == read(example) == read(iter([example])) == [(TEXT, SPANS)]


@pytest.mark.parametrize(
    ("example", "cause"),
    [
        ((TEXT, [(5, 99, "X")]), "outside the text"),
        ((TEXT, [(-1, 4, "X")]), "outside the text"),
        ((TEXT, [(10, 5, "X")]), "ends before it starts"),
        ((TEXT, [(5, 8, "X")]), "inside a token"),
        ((TEXT, [(5, 15, "X"), (11, 19, "Y")]), "overlap"),
        ((TEXT, [(4, 5, "X")]), "only whitespace"),
        ((TEXT, [(5.0, 15, "X")]), "not integers"),
        ((TEXT, [(5, 15, "")]), "label"),
        ((TEXT, [(5, 15, "\ud83d")]), "label .* must be text"),
        ((TEXT, [(5, 15)]), "needs a start, an end and a label"),
        ((TEXT, {"entites": SPANS}), "found 'entites'"),
        ({"text": TEXT, "spans": {"sc": SPANS}}, "found 'spans'"),
        ({"body": TEXT}, "an example must be"),
        ("Take [folic acid](DRUG now", "unclosed"),
        ("Take [[folic](A) acid](B) now", "overlap"),
    ],
)
def test_a_bad_example_is_named_with_its_cause(example, cause):
    with pytest.raises(ValueError, match=rf"examples\[1\] \(.*Take .*\): .*{cause}"):
        read(["Fine.", example])


def test_all_bad_examples_are_listed():
    with pytest.raises(ValueError, match=r"(?s)2 bad examples.*examples\[0\].*examples\[2\]"):
        read(["[a](X", "Fine.", None])


def test_bad_arguments():
    with pytest.raises(ValueError, match=r"pathlib\.Path"):
        read("examples.txt")
    with pytest.raises(ValueError, match="alignment_mode"):
        read([RECORD], alignment_mode="contract")
    with pytest.raises(ValueError, match=r"marks DRUG, which labels=\['CITY'\] leaves out"):
        read([RECORD], labels=["CITY"])


@given(st.text("ab .\n", min_size=1, max_size=20), st.integers(0, 20), st.integers(0, 20))
def test_expanding_agrees_with_spacy(text, start, end):
    end = min(end, len(text))
    if not (marked := text[start:end]).strip():
        return
    first = start + marked.index(marked.strip())
    span = NLP(text).char_span(first, first + len(marked.strip()), alignment_mode="expand")
    expected = [(text, [(span.start_char, span.end_char, "X")])]
    assert read((text, [(start, end, "X")]), alignment_mode="expand") == expected


def test_a_doc_keeps_its_tokens_and_its_gaps():
    doc = spacy.tokens.Doc(NLP.vocab, words=["x-1", "b", "c"])
    assert read_examples(NLP, doc)[0].unknown == ()
    doc.set_ents([Span(doc, 0, 1, "X")], missing=[doc[2:]])
    [example] = read_examples(NLP, doc)
    assert (example.words, example.unknown) == (("x-1", "b", "c"), (2,))
    assert MarkedText.from_doc(example.to_doc(NLP.vocab)) == example


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("saved", ["plain", "windows", "gzip"])
def test_files(tmp_path, name, saved):
    path, data = tmp_path / name, FILES[name].encode()
    if saved == "windows":
        data = b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n")
    if saved == "gzip":
        path, data = tmp_path / f"{name}.gz", gzip.compress(data)
    path.write_bytes(data)
    assert read(path) == [(TEXT, SPANS), ("Rest", [])]


def test_docbin_file(tmp_path):
    DocBin(docs=[EXAMPLE.reference]).to_disk(tmp_path / "a.spacy")
    assert read([tmp_path / "a.spacy", "Rest"]) == [(TEXT, SPANS), ("Rest", [])]


@pytest.mark.parametrize("line", ["Send an E-mail", "[Ann](X) has type O blood"])
def test_prose_with_tag_like_words_is_not_columns(tmp_path, line):
    (tmp_path / "a.txt").write_text(line)
    assert read(tmp_path / "a.txt") == read([line])


def test_touching_entities_in_columns(tmp_path):
    (tmp_path / "a.conll").write_text("a I-X\nb B-X\nc U-X\nd I-X\n# O\n")
    [(text, spans)] = read(tmp_path / "a.conll")
    assert (text, spans) == ("a b c d #", [(i, i + 1, "X") for i in (0, 2, 4, 6)])


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.txt", b"Fine.\n\n[a](X\n", r"a\.txt, line 3.*unclosed"),
        ("a.jsonl", b'{"text": "a"}\n{"text"\n', r"a\.jsonl, line 2: invalid JSON"),
        ("a.conll", b"a O\nb O\nc\n", r"a\.conll, line 3: expected 2 columns"),
        ("a.txt", "[é](X)".encode("cp1252"), "not UTF-8"),
        ("a.txt", "[a](X)".encode("utf-16-le"), "UTF-8"),
        ("a.csv", b"text,label\na,X\n", 'columns "term" and "label"'),
        ("a.xlsx", b"text", "suffix"),
        ("a.tsv", b"Some text\tpositive\n", "no column holds tags"),
        ("a.tsv", b"a\tB-X\nb\ttag\n", "line 2: 'tag' is not a tag"),
        ("a.txt", b"\n", "holds no examples"),
        ("a.spacy", b"text", "cannot read"),
        ("missing.txt", None, "No such file"),
    ],
)
def test_bad_files(tmp_path, name, data, message):
    if data:
        (tmp_path / name).write_bytes(data)
    with pytest.raises(ValueError, match=message):
        read(tmp_path / name)


@given(st.lists(st.text("ABC", max_size=4), max_size=30), st.integers(1, 5), st.integers(0, 9))
def test_shots_cover_every_label_with_no_spare_sentence(sentences, shots, seed):
    corpus = read_examples(NLP, [" ".join(f"[w]({label})" for label in x) for x in sentences])
    drawn = draw_shots(corpus, shots, seed)
    counts, totals = count_labels(drawn), count_labels(corpus)
    assert all(min(shots, totals[label]) <= counts[label] <= totals[label] for label in totals)
    assert len(drawn) <= shots * len(totals)


@pytest.mark.parametrize(
    "text", ["in o\nLyon b-city\n", "o in\nb-city Lyon\n", "in _ o\nLyon _ b-city"]
)
def test_a_txt_file_with_lower_case_tags_is_read_as_columns(tmp_path, text):
    (tmp_path / "a.txt").write_text(text)
    [example] = read_examples(spacy.blank("en"), tmp_path / "a.txt")
    assert (example.text, example.spans) == ("in Lyon", [(3, 7, "city")])
