"""Vectors at work: through updates, as documents' vectors, taught by an encoder, and in other libraries."""

import json
import math
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from helpers import TOPICS, same_model, same_similarities, snapshot, topic_of, topical_texts, write_lines
from scipy.linalg import orthogonal_procrustes
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

import popvec
from popvec.runtime.workspace import Workspace
from popvec.sklearn import TextVectorizer
from popvec.uses.encoder import Encoder


def cosines(a, b):
    return np.vecdot(normalize(a), normalize(b))


@pytest.fixture(scope="module")
def paragraphs(speeches):
    return [line for path in sorted(speeches.iterdir())[-24:] for line in path.read_text("utf-8").splitlines() if line]


@pytest.mark.parametrize(
    "options", [{}, {"recipe": 1, "spelling": "mean"}, {"method": "lsa"}, {"method": "glove", "epochs": 3}]
)
def test_an_update_turns_a_fresh_builds_vectors_onto_the_old_axes(paragraphs, options, tmp_path):
    options = {"dim": 40, "min_count": 10} | options
    old, new = paragraphs[:-200], paragraphs[-200:]
    before, fresh = popvec.build(old, **options), popvec.build(paragraphs, **options)
    popvec.build(old, output=tmp_path / "m", **options).update(new, output=tmp_path / "m")
    after = popvec.load(tmp_path / "m", verify=True)
    assert same_similarities(after, fresh)
    rotation, _ = orthogonal_procrustes(normalize(fresh[before.words]), normalize(before.vectors))
    assert after.vectors == pytest.approx(fresh.vectors @ rotation, abs=2e-3)
    assert after.plain_vectors == pytest.approx(fresh.plain_vectors @ rotation, abs=2e-3)
    if after.settings.subwords:
        assert after["americanising"] == pytest.approx(fresh["americanising"] @ rotation, abs=2e-3)
    if after.settings.method == "lsa":
        assert after.document_vectors == pytest.approx(fresh.document_vectors @ rotation, abs=2e-2)


def test_a_classifier_outlives_updates_removals_and_refits(paragraphs):
    texts = [text for text in paragraphs if len(text) > 150]
    labels, model = [" tax" in text for text in texts], popvec.build(paragraphs[200:], dim=100)
    stored = model.embed(texts)
    classifier = LogisticRegression(C=20, class_weight="balanced").fit(stored, labels)
    for change in (
        lambda: model.update(paragraphs[:200]),
        lambda: model.update(paragraphs[-200:], remove=True),
        lambda: model.refit(min_count=4),
    ):
        changed = change()
        assert np.mean(classifier.predict(changed.embed(texts)) == classifier.predict(stored)) > 0.93
        assert 0.8 < changed.report.cosine_to_old < 1
    assert cosines(popvec.build(paragraphs, dim=100).embed(texts), stored).mean() < 0.7


def test_the_summary_says_how_far_the_vectors_moved_and_when_to_make_them_again(cli, saved, paragraphs):
    write_lines(Path("a.txt"), paragraphs[:100])
    write_lines(Path("b.txt"), paragraphs[100:110])
    write_lines(Path("c.txt"), paragraphs[110:])
    cli("build", "a.txt", "-o", "m", "--dim", 30)
    old, result = popvec.load("m"), cli("update", "m", "b.txt", "--json")
    expected = cosines(old.vectors, popvec.load("m")[old.words]).mean()
    assert result.json["cosine_to_old"] == pytest.approx(expected, abs=1e-4) and not result.json["notices"]
    assert f"a cosine of {expected:.2f} on average" in result.err
    assert "moved far" in cli("update", "m", "c.txt").err
    assert cli("refit", "m", "--dim", 20, "--json").json["cosine_to_old"] is None
    with pytest.warns(popvec.PopvecWarning, match="dimensions, not 40. Make again"):
        popvec.build(topical_texts()).update(paragraphs[:100])
    assert same_model(popvec.load(saved).refit(), popvec.load(saved))


def test_a_measure_that_depends_on_the_axes_still_equals_a_fresh_builds():
    updated = popvec.build(topical_texts(), dim=8, measure="kendall").update(topical_texts(100, 1))
    assert same_model(updated, popvec.build(topical_texts() + topical_texts(100, 1), dim=8, measure="kendall"))


def test_a_new_models_documents_are_weighted_by_surprise_centred_and_of_length_1():
    texts = topical_texts()
    model, counts = popvec.build(texts, dim=8), Counter(" ".join(texts).split())

    def mean(words):
        weights = [math.log((counts.total() + 1) / counts[word]) for word in words]
        return np.average(normalize(model[words]), 0, weights)

    expected = normalize([mean(text.split()) - 0.9 * mean(list(counts.elements())) for text in texts[:5]])
    assert model.embed([*texts[:5], "zzz"]) == pytest.approx(np.vstack([expected, np.zeros(8)]), abs=1e-5)
    assert TextVectorizer(model).fit([]).transform(texts[:5]) == pytest.approx(expected, abs=1e-5)
    older = model.refit(document_weights="sif")
    assert np.array_equal(older.embed(texts), model.embed(texts, weights="sif"))


@pytest.fixture(scope="module")
def sentence_encoder(encoder, tmp_path_factory):
    """It pools by the maximum, then has a dense layer, and wants a prefix."""
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer import modules

    folder = tmp_path_factory.mktemp("sentences") / "tiny-encoder"
    steps = [modules.Transformer(str(encoder), max_seq_length=9), modules.Pooling(16, "max"), modules.Dense(16, 12)]
    SentenceTransformer(modules=steps, prompts={"query": "of ", "document": "it is "}).save(str(folder))
    return folder


def test_an_encoder_is_used_as_its_makers_specify(sentence_encoder, encoder, tmp_path):
    from sentence_transformers import SentenceTransformer

    texts = ["tea", *topical_texts(200)]
    with Workspace() as workspace:
        vectors = Encoder(sentence_encoder).encode_texts(texts, workspace, lambda _: None)
    assert vectors == pytest.approx(SentenceTransformer(str(sentence_encoder)).encode_document(texts), abs=1e-5)
    carded = Path(shutil.copytree(encoder, tmp_path / "e5"))
    (carded / "README.md").write_text('Each input text should start with "query: " or "passage: ".')
    assert (Encoder(carded).prefix, Encoder(encoder).prefix) == ("query: ", "")
    assert {"ba", "tea"} <= set(Encoder(encoder).whole_words()) <= {"ba", *" ".join(texts).split()}


def test_a_taught_model_follows_its_encoder_and_needs_it_no_more(cli, encoder):
    from sentence_transformers import SentenceTransformer

    texts = [" ".join(text.replace("kettle", "samovar").split()[:8]) for text in topical_texts(900)]
    write_lines(Path("in.txt"), texts[:800])
    folder = shutil.copytree(encoder, Path("private", "tiny").resolve())
    result = cli("extend", folder, "in.txt", "-o", "m")
    assert result.code == 0 and "Encoding" in result.err
    wanted = normalize(SentenceTransformer(str(folder)).encode(texts))
    assert same_model(popvec.extend(folder, "in.txt", threads=1), popvec.load("m"))
    shutil.rmtree(folder)

    model = popvec.load("m", verify=True)
    assert cosines(model.embed(texts[800:]), (wanted - wanted[:800].mean(axis=0))[800:]).mean() > 0.9
    assert model.embed(["tea tea cat"])[0] == pytest.approx(normalize([2 * model["tea"] + model["cat"]])[0], abs=1e-5)
    assert model.frequencies[model.words.index("kettle")] == 0 < model.frequencies[model.words.index("samovar")]
    assert model.similar("kettle")[0].word in TOPICS["drink"] and model.analogy("tea", "cup", "kettle")
    rows = [{"text": text, "topic": topic_of(text)} for text in texts]
    for found in (popvec.horizon(model, "tea"), popvec.compare(rows, by="topic", model=model)):
        assert "sentence encoder tiny." in found.methods()
    assert b"private" not in snapshot(Path("m"))["popvec.json"]
    assert "espresso" in popvec.extend(model, ["a cup of espresso", "espresso or tea"])


def test_teaching_encodes_a_bounded_sample_and_cuts_long_documents(encoder, monkeypatch):
    monkeypatch.setattr("popvec.uses.teach._MOST_PASSAGES", 50)
    seen, encode = [], Encoder.encode_texts
    monkeypatch.setattr(
        Encoder, "encode_texts", lambda self, texts, *rest: seen.extend(texts) or encode(self, texts, *rest)
    )
    popvec.extend(encoder, [" ".join(topical_texts(500))])
    lengths = [len(text.split()) for text in seen if " " in text]
    assert len(lengths) == 50 and max(lengths) < 20


def test_extend_names_what_is_wrong_with_an_encoder(cli, encoder, corpus, monkeypatch):
    fetched = []
    monkeypatch.setattr("huggingface_hub.snapshot_download", lambda name, **_: fetched.append(name) or 1 / 0)
    Path("models").mkdir()
    assert cli("extend", "models/typo", corpus, "-o", "m").failed("no model at") and not fetched
    assert cli("extend", "nobody/nothing", corpus, "-o", "m").failed("nobody/nothing", "cannot be fetched")
    assert cli("extend", encoder, corpus, "-o", "m", "--freeze").failed("--freeze", code=2)
    config = Path(shutil.copytree(encoder, "deeper")) / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"num_hidden_layers": 3}))
    assert cli("extend", "deeper", corpus, "-o", "m").failed("did not load") and not Path("m").exists()


AWKWARD = [
    "The ﬁrst Café’s well-known C++ code, in 1984 or 3.5 or 2nd; İzmir and ΟΔΟΣ, cafe\u0301 soft\u00adware.",
    "See https://example.org/tea?cup=1 <b>bold</b> #tag @name snake_case, Lehrer*innen and col·legi 🙂 don't",
    "Il a bu l'eau de la source et le thé qu’elle a pris, et il est un peu las.",
]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"document_weights": "sif", "rules": 1, "subwords": False},
        {"keep_case": True, "stop_words": "en", "numbers": "merge"},
        {"tokens": "whitespace", "dim": 0, "width": 64},
        {"keep": ["hyphens", "underscores", "dots", "signs", "hashtags", "mentions", "emoji"], "numbers": "drop"},
        {"language": "fr", "replace": {"tea": "coffee", "coffee": "juice"}},
    ],
)
def test_model2vec_and_sentence_transformers_give_the_vectors_of_embed(options, tmp_path):
    from model2vec import StaticModel
    from sentence_transformers import SentenceTransformer

    awkward = AWKWARD if "language" in options else AWKWARD[:2]
    model = popvec.build(topical_texts() + awkward * 5, **{"dim": 8} | options)
    assert model.export(tmp_path / "out", "model2vec") == "model2vec"
    texts = [*awkward, *topical_texts(20, 1), "zzz", "tea zzz", "cat " * 600 + "tea " * 600]
    for library in (StaticModel.from_pretrained, SentenceTransformer):
        assert library(str(tmp_path / "out")).encode(texts) == pytest.approx(normalize(model.embed(texts)), abs=1e-4)


def test_the_export_parts_elided_words_where_the_text_is_french(tmp_path):
    from model2vec import StaticModel

    model = popvec.build(AWKWARD[2:] * 5 + ["la source est un peu de thé"] * 5, dim=4)
    model.export(tmp_path / "out", "model2vec")
    assert StaticModel.from_pretrained(tmp_path / "out").encode(AWKWARD[2:]) == pytest.approx(
        model.embed(AWKWARD[2:]), abs=1e-4
    )


def test_what_their_tokeniser_cannot_express_is_refused_and_no_file_is_lost(cli, saved):
    chinese = ["我们今天看见他们的朋友，他们非常喜欢学校。"] * 9
    for texts, options, cause in [
        (topical_texts(), {"stem": "english"}, "cannot stem"),
        (topical_texts(), {"phrases": ["tea cup"]}, "join phrases"),
        (topical_texts(), {"token_pattern": r"\w+"}, "regular expressions"),
        (chinese, {}, "without spaces"),
    ]:
        popvec.build(texts, dim=4, output="m", force=True, **options)
        assert cli("export", "m", "--format", "model2vec", "-o", "out").failed(cause) and not Path("out").exists()
    cli("export", saved, "-o", "v.bin")
    assert cli("export", "v.bin", "--format", "model2vec", "-o", "out").failed("file of vectors")
    assert [cli("export", saved, "--format", "model2vec", "-o", "out").code for _ in range(2)] == [0, 0]
    Path("out/config.json").write_text("{}")
    assert cli("export", saved, "--format", "model2vec", "-o", "out").failed("would be lost")
