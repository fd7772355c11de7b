"""Sentences about nothing, fitted beside every support set as evidence of what is no entity.

Examples are dense with entities and real text is not. These cut false positives on unrelated text,
and supply the outside class when every example word is marked. They hold no name, amount, date
or concrete noun, so as not to contradict a user's labels.
"""

from ..examples.marked import MarkedText

_SENTENCES = (
    "It was not clear to us whether they had already done so .",
    "Could you let me know what you think about this ?",
    "I have no idea , but we can try again and see what happens .",
    "There is nothing more to say , although some would disagree .",
    "Thanks , that is very kind of you !",
    "She said that he should go with them if he wanted to .",
    "These are among the things which may be used in such a case ( see below ) .",
    "ok so i guess it does n't really matter all that much",
    "Please read it carefully before you begin : each part depends on the others .",
    'They were asked to wait , and then it turned out to be " just as well " .',
    "lol that 's so true , I ca n't even ...",
    "Wow . Just WOW !!! Best thing ever",
    "Honestly ? Not really sure why anyone would care .",
    "Yeah no , he 's totally wrong about that haha",
    "Good luck with everything , and Take Care !",
    "Why do people keep doing this stuff ? It makes no sense",
    "Oh well . Maybe someone else knows more than I do .",
    "PLEASE NOTE : NOTHING HAS CHANGED",
    "Sorry for the late reply - things have been rather busy .",
    "However , the main problem is that nobody agrees on the meaning of the question .",
    "Love it , hate it , whatever ; you still have to deal with it .",
)

BACKGROUND = tuple(
    MarkedText(tuple(words), (True,) * len(words), ()) for words in map(str.split, _SENTENCES)
)
