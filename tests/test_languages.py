import math
import random
import sys
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
import reference
from helpers import same_similarities, topical_texts, write_lines, zipf_documents

import popvec
from popvec.runtime.arrays import normalised


def tokens(text, **options):
    return " ".join(next(popvec.tokenize([text], **options)))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("我喜欢学习中文。Don’t stop", "我 喜欢 学习 中文 don't stop"),
        ("私は学生て\u3099す", "私 は 学生 です"),
        ("ภาษาไทยง่าย", "ภาษา ไทย ง่าย"),
        ("ខ្ញុំស្រលាញ់អ្នក", "ខ្ញុំ ស្រលាញ់ អ្នក"),
    ],
)
def test_icu_segments(text, expected):
    assert tokens(text) == tokens(text, tokens="icu", rules=1) == expected


def test_unspaced_text_without_a_stop_loses_nothing(cli, tmp_path):
    write_lines(tmp_path / "zh.txt", ["我喜欢学习中文" * 20_000])
    result = cli("tokenize", "zh.txt")
    assert result.out.replace(" ", "") == (tmp_path / "zh.txt").read_text() and not result.err
    assert not cli("tokenize", write_lines(tmp_path / "cut.txt", ["我 喜欢 学习 中文"] * 50)).err
    assert "icu" in cli("build", "zh.txt", "--tokens", "icu", "-o", "m", "--json").json["tools"]


def test_turkish_case():
    assert tokens("ISPARTA İzmir I\u0307yi MİLLI\u0302", language="tr") == "ısparta izmir iyi millî"
    assert "IŞIK" in popvec.build(["ışık var"] * 5, language="tr")


def test_stop_words_go_before_stemming_and_queries_are_stemmed(tmp_path, cli):
    assert tokens("The dogs were running; it does", stem="english", stop_words="english") == "dog run"
    (tmp_path / "stop").write_text("Über\nrunning\n")
    assert tokens("über runs running", stem="English", stop_words=tmp_path / "stop") == "run"
    model = popvec.build(topical_texts(), stem="english", stop_words="english", dim=3)
    assert "the" not in model and "drinking" not in model.words and (model["Drinking"] == model["drink"]).all()
    with pytest.raises(KeyError, match="stop words"):
        model.similar("The")
    assert cli("tokenize", "absent", "--stop-words", "klingon").failed("built-in list")
    assert cli("build", "absent", "-o", "m", "--stem", "klingon").failed("german", code=2)


def test_subwords_leave_words_of_one_or_two_characters_as_they_were():
    names = [chr(0x4E00 + n) + chr(0x5000 + n % 7) * (n % 2) for n in range(300)]
    model = popvec.build(
        [[names[int(word[1:])] for word in words] for words in zipf_documents(1500)], dim=20, local_centring=0
    )
    centred = normalised(model.plain_vectors) - normalised(model.plain_vectors).mean(axis=0)
    np.testing.assert_allclose(normalised(model.vectors), normalised(centred), atol=1e-5)


def joined(words, phrases):
    result, at = [], 0
    while at < len(words):
        length = max(
            (n for n in range(2, 5) if " ".join(words[at : at + n]) in phrases and at + n <= len(words)), default=1
        )
        result.append("_".join(words[at : at + length]))
        at += length
    return result


@pytest.mark.parametrize("seed", range(5))
def test_phrases_join_leftmost_longest_across_blocks(tmp_path, monkeypatch, seed):
    rng, documents = random.Random(seed), zipf_documents(15, 5, 200, seed)
    phrases = {" ".join(f"w{rng.randrange(4)}" for _ in range(rng.randint(2, 4))) for _ in range(8)}
    for name, size in {
        "sources.streams._READ": 9,
        "formats.plain._ENDLESS_WORD": 8,
        "blocks.BLOCK_BYTES": 1 + 20 * seed,
    }.items():
        monkeypatch.setattr(f"popvec.text.{name}", size)
    model = popvec.build(write_lines(tmp_path / "a.txt", documents), phrases=phrases, dim=2)
    expected = [joined(words, phrases) for words in documents]
    assert model.counts_digest == reference.digest(expected, model.settings)
    assert model.info()["tokens"] == sum(map(len, expected))


def test_found_phrases_follow_npmi_and_keep_updates_exact(cli, tmp_path):
    rng = random.Random(0)
    texts = [f"{text} {rng.choice(['New York', 'ice cream', 'york'])} it" for text in topical_texts(400)]
    documents = [text.lower().split() for text in texts]
    words, pairs = Counter(w for d in documents for w in d), Counter(pair for d in documents for pair in pairwise(d))
    total = words.total()
    npmi = {
        (a, b): math.log(n * total / words[a] / words[b]) / math.log(total / n)
        for (a, b), n in pairs.items()
        if n >= 10
    }
    model = popvec.build(iter(texts), phrases="auto", phrase_threshold=0.3, dim=8)
    assert (
        set(model.settings.phrases) == {" ".join(pair) for pair, value in npmi.items() if value >= 0.3} > {"new york"}
    )
    assert (model["New York"] == model["new_york"]).all() and "ice-cream" in model
    more = ["big dog"] * 50 + ["new york"]
    assert same_similarities(model.update(more), popvec.build(texts + more, phrases=model.settings.phrases, dim=8))
    corpus, listed = (
        write_lines(tmp_path / "a.txt", texts),
        write_lines(tmp_path / "p.txt", ["# cities", "New_York", "ICE  cream"]),
    )
    assert "new_york" in cli("tokenize", corpus, "--phrases", "auto").out
    assert {"new_york", "ice_cream"} == {
        word for word in cli("tokenize", corpus, "--phrases", listed).out.split() if "_" in word
    }


@pytest.mark.parametrize(
    ("module", "flags", "extra"),
    [
        ("Stemmer", "--stem german", "languages"),
        ("pyarrow", "--input-format parquet", "parquet"),
        ("openpyxl", "--input-format xlsx", "xlsx"),
    ],
)
def test_a_missing_extra_gives_its_install_command(cli, corpus, monkeypatch, module, flags, extra):
    monkeypatch.setitem(sys.modules, module, None)
    assert cli("build", corpus, "-o", "m", *flags.split()).failed(f'pip install ".[{extra}]"')


def test_a_typed_word_is_always_stemmed_and_the_models_own_words_are_not():
    model = popvec.build(
        [t.replace("tea", "experiments").replace("dog", "experimental") for t in topical_texts()], stem="english"
    )
    assert (model["experiment"] == model.vectors[model.words.index("experi")]).all()
    assert (model["experimental"] == model.vectors[model.words.index("experiment")]).all()
    assert all((model[word] == vector).all() for word, vector in zip(model.words, model.vectors))
