import random
import string
import unicodedata

import pytest
import reference

import popvec


def tokens(text, **options):
    return [token for document in popvec.tokenize([text], **options) for token in document]


@pytest.mark.parametrize("options", [{}, {"keep_case": True}, {"tokens": "whitespace"}])
def test_every_code_point_matches_the_reference(options):
    characters = [chr(point) for point in range(0x110000) if not 0xD800 <= point < 0xE000]
    assigned = [c for c in characters if unicodedata.category(c) not in ("Cn", "Co")]
    text = " ".join(f"{c}A{c}b{c}" for c in assigned) + " x".join(characters if not options else [])
    assert tokens(text, rules=1, **options) == reference.tokenise(text, **options)


@pytest.mark.parametrize("mode", ["words", "whitespace"])
def test_random_mixtures_match_the_reference(mode):
    rng = random.Random(1)
    alphabet = "aAZ9 '’\u200c\u200d\u00ad\ufeff\u0301\u030c\u00a0.-=\u0338ΣİJßé中\u093f😀\ufe0f\t\0ᄀ\u1161"
    texts = ["".join(rng.choices(alphabet, k=rng.randrange(30))) for _ in range(5000)]
    expected = [words for text in texts if (words := reference.tokenise(text, tokens=mode))]
    assert list(popvec.tokenize(texts, tokens=mode, rules=1)) == expected
    plain = [text.replace("İ", "").replace("中", "").replace("J", "") for text in texts]
    assert list(popvec.tokenize(plain, tokens=mode)) == list(popvec.tokenize(plain, tokens=mode, rules=1))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Don’t 'quote' rock'n'roll, dogs' 3.14", ["don't", "quote", "rock'n'roll", "dogs", "3", "14"]),
        ("\ufeffa\u00a0b\u2009c\u3000d", ["a", "b", "c", "d"]),
        ("cafe\u0301 hy\u00adphen", ["café", "hyphen"]),
        ("हिन्दी किताब", ["हिन्दी", "किताब"]),
        ("می\u200cخواهم", ["می\u200cخواهم"]),
        ("love ❤\ufe0f you", ["love", "you"]),
    ],
)
def test_examples(text, expected):
    assert tokens(text) == expected


def test_long_words_that_share_their_ends_stay_apart():
    words = [f"{'a' * 8}{n:08}{'a' * 8}" for n in range(3000)] + ["ab" * 8, "ba" * 8, "a" * 16, "b" * 16]
    assert tokens(" ".join(words * 2)) == words * 2


def test_words_that_differ_in_one_byte_or_only_in_length_stay_apart():
    # A short text has a small hash table, in which its words meet often.
    groups = [["a" * length for length in range(longest, longest - 30, -1)] for longest in range(30, 300, 5)]
    rng, letters = random.Random(1), string.ascii_lowercase + string.digits
    for length in [*range(1, 20), 24, 25, 33]:
        word = "".join(rng.choices(letters, k=length))
        groups += [[word[:place] + letter + word[place + 1 :] for letter in letters] for place in range(length)]
    for words in groups:
        assert tokens(", ".join(words * 2)) == words * 2


def test_an_over_long_word_is_skipped_whole_and_reported():
    model = popvec.build([f"one {'한' * 334} two {'한' * 333}"], min_count=1)
    assert set(model.words) == {"one", "two", "한" * 333}
    assert model.report.skipped_long_words == 1
    assert any("1,000 bytes" in notice for notice in model.report.notices)


def test_given_tokens_are_normalised_but_not_cut():
    assert list(popvec.tokenize([["New York", "cafe\u0301", "", "a.b"], "New York"])) == [
        ["new york", "café", "a.b"],
        ["new", "york"],
    ]
