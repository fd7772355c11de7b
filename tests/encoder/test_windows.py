from hypothesis import given
from hypothesis import strategies as st

from spacy_container.encoder.windows import Window, batch_windows, cut_windows


@given(st.integers(0, 400), st.lists(st.integers(0, 400)), st.integers(8, 130), st.integers(1, 900))
def test_every_piece_is_kept_once(length, ends, size, max_pieces):
    ends = sorted(7 + end for end in ends if end <= length)
    windows = list(cut_windows(7, 7 + length, ends, size))
    assert [i for w in windows for i in range(w.keep_start, w.keep_end)] == [*range(7, 7 + length)]
    assert all(7 <= w.start <= w.keep_start < w.keep_end <= w.end <= 7 + length for w in windows)
    assert all(w.size <= size for w in windows)

    for padded in (False, True):
        batches = list(batch_windows(windows, max_pieces, padded=padded))
        assert sorted(w for batch in batches for w in batch) == sorted(windows)
        for sizes in ([w.size for w in batch] for batch in batches if len(batch) > 1):
            assert (len(sizes) * max(sizes) if padded else sum(sizes)) <= max_pieces


def test_sentences_get_windows_of_their_own_but_fragments_do_not():
    assert list(cut_windows(0, 40, [2, 20, 38], 64)) == [
        Window(0, 20, 0, 20),
        Window(20, 40, 20, 40),
    ]
