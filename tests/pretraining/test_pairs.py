import gzip
import json

import pytest

from spacy_container.pretraining.pairs import Pair, read_pairs

PAIRS = [Pair("Zoë left, at last.", "At last Zoë went."), Pair("It rained.", "Rain fell.")]
RECORDS = [{"paraphrase": x.paraphrase, "text": x.text, "id": 1} for x in PAIRS]
ROWS = '"Zoë left, at last.",At last Zoë went.\r\n\r\nIt rained.,Rain fell.\r\n'


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", "\ufeff" + "\r\n\r\n".join(map(json.dumps, RECORDS))),
        ("a.JSON", json.dumps(RECORDS)),
        ("a.jsonl.gz", "\n".join(map(json.dumps, RECORDS))),
        ("a.csv", f"\ufeffMy pairs\r\nText,Paraphrase\r\n{ROWS}"),
        ("a.tsv", "\n".join(["paraphrase\ttext", *(f"{x[1]}\t{x[0]}" for x in PAIRS)])),
    ],
)
def test_pairs_as_people_save_them(tmp_path, name, content):
    compress = gzip.compress if name.endswith(".gz") else bytes
    (tmp_path / name).write_bytes(compress(content.encode()))
    assert read_pairs([tmp_path / name]) == PAIRS


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", ROWS, 'the columns "text" and "paraphrase"'),
        ("a.csv", "text,paraphrase\nA, b,c", "line 2: expected 2 columns"),
        ("a.jsonl", '{"text": "A"}', 'line 1: it has no string under "paraphrase"'),
        ("a.jsonl", '{"text": " ", "paraphrase": "A"}', "its text is empty"),
        ("a.jsonl", '{"text": "A", "paraphrase": "\\ud83d"}', "half of a character"),
        ("a.jsonl", '{"format": 2, "text": "A", "paraphrase": "B", "route": ""}', "format 2"),
    ],
)
def test_bad_pairs_are_named(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content.encode())
    with pytest.raises(ValueError, match=message):
        read_pairs([tmp_path / name])
