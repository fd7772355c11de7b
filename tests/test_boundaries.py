from hypothesis import given
from hypothesis import strategies as st

from spacy_container.boundaries import MAX_WORDS, split_sentences


@given(st.lists(st.sampled_from([["a"], ["."], ["\n\n"], ["b"] * 70])))
def test_sentences_cover_the_words_in_order(runs):
    words = [word for run in runs for word in run]
    sentences = [words[x] for x in split_sentences(words)]
    assert [word for sentence in sentences for word in sentence] == words
    assert all(0 < len(x) <= MAX_WORDS and "\n\n" not in x[:-1] for x in sentences)


def test_a_stop_after_a_word_or_two_ends_no_sentence():
    words = ["St", ".", "Louis", "won", "again", ".", "The", "fans", "were", "glad", ".", "Yes"]
    assert list(split_sentences(words)) == [slice(0, 6), slice(6, 12)]
