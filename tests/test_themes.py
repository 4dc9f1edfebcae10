"""Themes: what is found, what names them, how their shares are tested, and their table of documents."""

import csv
import random

import numpy as np
import pytest
from helpers import FILLERS, TOPICS, topic_of, topical_texts, write_lines
from scipy import sparse, stats
from sklearn.metrics import adjusted_rand_score, jaccard_score
from sklearn.preprocessing import normalize

import popvec
from popvec.stats.mixed_clustering import Points, best_jaccards, cluster

TEXTS = topical_texts(400)


def themes_of(found):
    return [row.theme for row in found.assignments]


def all_words(found):
    return {word for row in found for word in row.words}


@pytest.fixture(scope="module")
def found():
    return popvec.themes(TEXTS)


def test_the_planted_themes_are_found_and_named(found):
    assert adjusted_rand_score(list(map(topic_of, TEXTS)), themes_of(found)) == 1
    assert sorted(sorted(row.words) for row in found) == sorted(map(sorted, TOPICS.values()))
    assert [row.documents for row in found] == sorted(map(themes_of(found).count, (1, 2, 3)), reverse=True)
    for row in found:
        assert row.low < row.share == row.documents / len(TEXTS) < row.high
        assert row.stability > 0.9
        assert [passage.match in row.words for passage in row.passages] == [True] * 3


def test_it_repeats_on_any_number_of_threads():
    assert popvec.themes(TEXTS, k=7, threads=1) == popvec.themes(TEXTS, k=7, threads=3)


def test_themes_of_noise_do_not_recur():
    rng, words = random.Random(0), [f"w{a}{b}" for a in "abcdefghij" for b in "abcdefghijklmnop"]
    found = popvec.themes([" ".join(rng.choices(words, k=15)) for _ in range(300)])
    assert max(row.stability for row in found) < 0.5
    assert "no more than chance" in found.summary["headline"]


def test_a_document_that_fits_no_theme_has_none():
    strays = ["the of and", "quark gluon boson lepton hadron muon meson photon tea"]
    found = popvec.themes([*TEXTS, *strays], k=3)
    assert themes_of(found)[-2:] == [None, None]
    assert found.summary["unassigned"] == themes_of(found).count(None) < 6


def test_documents_outside_the_sample_get_their_themes_too(monkeypatch):
    monkeypatch.setattr("popvec.studies.themes.documents._SAMPLED_DOCUMENTS", 150)
    monkeypatch.setattr("popvec.studies.themes.documents._LEAST_SAMPLED_DOCUMENTS", 150)
    monkeypatch.setattr("popvec.studies.themes.documents.STRETCH", 500)
    assert adjusted_rand_score(list(map(topic_of, TEXTS)), themes_of(popvec.themes(TEXTS))) > 0.98


def test_names_and_furniture_name_no_theme():
    rng, names = random.Random(0), dict(zip(TOPICS, ["Zelda Quist", "Ivo Marsh", "Pia Lund"]))
    footer = "all rights reserved by the publisher whose consent any reprint requires"
    records = []
    for text in topical_texts(900):
        words, topic = f"{text} {' '.join(rng.sample(text.split(), 12))}".split(), topic_of(text)
        words.insert(12, names[topic].split()[0])
        ending = {"drink": "cheers", "animal": "", "vehicle": ""}[topic]
        records.append({"author": names[topic], "text": f"{' '.join(words)} {footer * (topic == 'animal')} {ending}"})
    assert all_words(popvec.themes(records, k=3)) == {word for words in TOPICS.values() for word in words}


def test_a_subject_in_a_journals_name_still_names_a_theme():
    rng, journals, records = random.Random(1), ["Journal of Tea and Coffee", "The Dog Review", "Quistia"], []
    for text in topical_texts(900):
        words, journal = text.split(), rng.choice(journals)
        if topic_of(text) == "vehicle" and journal == "Quistia":
            words.insert(len(words) // 2, "quistia")
        records.append({"journal": journal, "text": " ".join(words)})
    with pytest.warns(popvec.PopvecWarning, match="no theme rests on them: quistia[.]"):
        assert all_words(popvec.themes(records, k=3)) == {word for words in TOPICS.values() for word in words}


def test_function_words_of_a_language_without_a_list_name_no_theme():
    particles = {filler: ["ja", "on"][at % 2] + "qq" for at, filler in enumerate(FILLERS)}
    texts = [" ".join(particles.get(word, word) for word in text.split()) for text in TEXTS]
    found = popvec.themes([text + " jaqq" * (3 * ("tea" in text)) for text in texts], k=3)
    assert all_words(found).isdisjoint(particles.values())


def test_a_models_vectors_join_documents_that_share_no_word(tmp_path):
    rng, words = random.Random(0), [f"qq{letter}" for letter in "abcdefghijkl"]
    model = write_lines(
        tmp_path / "v.vec", ["12 2", *(f"{word} {at % 2} {1 - at % 2}" for at, word in enumerate(words))]
    )
    texts = [rng.choice(words) for _ in range(200)]
    found = popvec.themes(texts, k=2, model=model)
    assert adjusted_rand_score([words.index(text) % 2 for text in texts], themes_of(found)) == 1


def test_shares_are_counted_and_a_real_difference_is_found():
    rng = random.Random(1)
    sides = [rng.choice("aaab" if topic_of(text) == "drink" else "ab") for text in TEXTS]
    found = popvec.themes([{"text": text, "side": side} for text, side in zip(TEXTS, sides)], by="side")
    drink = next(row for row in found if "tea" in row.words)
    in_a = [theme == drink.theme for theme, side in zip(themes_of(found), sides) if side == "a"]
    assert drink.shares["a"] == pytest.approx(np.mean(in_a))
    assert (drink.significant, drink.higher_in, drink.lower_in) == (True, ["a"], ["b"])
    assert all(row.significant == (row.low > 0 or row.high < 0) for row in found.contrasts)
    assert themes_of(found) == themes_of(popvec.themes(TEXTS))


def test_writers_who_each_keep_to_a_theme_make_no_difference_between_groups():
    by_topic = {topic: [text for text in topical_texts(900) if topic_of(text) == topic] for topic in TOPICS}
    records = [
        {"text": text, "author": f"{topic}-{at % 8}"} for topic in TOPICS for at, text in enumerate(by_topic[topic])
    ]
    authors, runs_with_findings = sorted({record["author"] for record in records}), {None: 0, "document": 0}
    for seed in range(8):
        first = random.Random(seed).sample(authors, 12)
        dealt = popvec.read([record | {"side": "ab"[record["author"] in first]} for record in records])
        for unit in runs_with_findings:
            runs_with_findings[unit] += any(row.significant for row in popvec.themes(dealt, k=3, by="side", unit=unit))
    assert runs_with_findings[None] <= 1 < 4 < runs_with_findings["document"]


def test_a_field_of_numbers_gives_each_themes_mean_and_trend(tmp_path):
    rng = random.Random(2)
    stars = [rng.choice([1, 1, 2, 3] if topic_of(text) == "animal" else [2, 3, 4, 5]) for text in TEXTS]
    found = popvec.themes([{"text": text, "stars": own} for text, own in zip(TEXTS, stars)], by="stars")
    animal = next(row for row in found if "cat" in row.words)
    own = [value for value, theme in zip(stars, themes_of(found)) if theme == animal.theme]
    assert (animal.mean_low, animal.mean_high) == pytest.approx(
        stats.ttest_1samp(own, 0).confidence_interval(), abs=1e-3
    )
    assert (animal.mean, animal.trend) == (pytest.approx(np.mean(own)), "falls")
    assert f'lowest for "{animal.name}"' in found.summary["headline"]
    found.plot(tmp_path / "means.svg")
    assert "stars in each theme" in (tmp_path / "means.svg").read_text()


@pytest.mark.parametrize("ids", ["none", "distinct", "repeated"])
@pytest.mark.parametrize("table", ["assigned.csv", "assigned.xlsx"])
def test_the_table_of_themes_is_a_field_for_other_studies(cli, tmp_path, ids, table):
    texts = [*TEXTS[:100], "", *TEXTS[100:]]
    named = {"none": lambda at: "", "distinct": lambda at: f"r{at},", "repeated": lambda at: f"r{at % 7},"}[ids]
    header = f"{'id,' * (ids != 'none')}text,n"
    source = write_lines(tmp_path / "all.csv", [header, *(f"{named(at)}{text},1" for at, text in enumerate(texts))])
    rows = cli("themes", source, "--assign", table, "--json").json
    assert cli("read", "all.csv", "-o", "saved").code == 0
    for text in ("all.csv", "saved"):
        sizes = cli("describe", text, "--metadata", table, "--by", "theme", "--json").json
        assert [(row["group"], row["documents"]) for row in sizes] == [
            (str(it["theme"]), it["documents"]) for it in rows
        ]
        uses = cli("concordance", text, "--metadata", table, "--where", "theme=2", "--word", "the", "--json").json
        assert {topic_of(texts[use["document"]]) for use in uses} == {topic_of(" ".join(rows[1]["words"]))}
    if table.endswith(".csv"):
        with (tmp_path / table).open(newline="") as file:
            assert [bool(row["theme"]) for row in csv.DictReader(file)] == list(map(bool, texts))


def test_a_table_of_themes_is_refused_for_other_text_and_for_a_build(cli, corpus, tmp_path):
    assert cli("themes", corpus, "--assign", "assigned.csv").code == 0
    other = write_lines(tmp_path / "other.txt", TEXTS)
    assert cli("describe", other, "--metadata", "assigned.csv").failed("a row for none of these documents")
    assert cli("build", corpus, "--metadata", "assigned.csv", "-o", "m").failed("popvec read", code=2)
    assert cli("themes", corpus, "--assign", corpus).failed("one of the inputs")


@pytest.mark.parametrize(
    "texts", [TEXTS[:5], ["the and of"] * 30, ["one"], [f"only{chr(97 + at)}" for at in range(20)]]
)
def test_too_few_documents_are_refused(texts):
    with pytest.raises(popvec.InputError, match="too few documents"):
        popvec.themes(texts)


def test_too_many_themes_are_refused():
    with pytest.raises(popvec.InputError, match="too few for 30 themes"):
        popvec.themes(TEXTS[:40], k=30)


def test_the_clusters_arithmetic_against_plain_numpy():
    rng = np.random.default_rng(0)
    whole = normalize(rng.random((60, 12)) ** 4).astype(np.float32)
    points = Points(sparse.csr_array(whole[:, :8]), whole[:, 8:])
    labels, others = cluster(points, 4), rng.integers(3, size=60)
    sums = np.array([whole[labels == label].sum(axis=0) for label in range(4)])
    assert np.array_equal((whole @ normalize(sums).T).argmax(axis=1), labels)
    assert points.cosines_to_the_others(labels) == pytest.approx(
        np.vecdot(whole, normalize(sums[labels] - whole)), abs=1e-4
    )
    expected = [max(jaccard_score(labels == own, others == other) for other in range(3)) for own in range(4)]
    assert best_jaccards(labels, others) == pytest.approx(expected)


def test_a_table_of_themes_is_refused_once_the_text_is_sorted_and_kept_once_it_is_edited(cli, corpus, tmp_path):
    assert cli("themes", corpus, "--assign", "assigned.csv").code == 0
    assert "not as a test" in cli("keywords", corpus, "--metadata", "assigned.csv", "--by", "theme").err
    write_lines(corpus, sorted(corpus.read_text().splitlines()))
    assert cli("describe", corpus, "--metadata", "assigned.csv").failed("was made from other text")
    table = tmp_path / "assigned.csv"
    table.write_text(table.read_text().replace(',1,"', ',mine,"'))
    assert cli("themes", corpus, "--assign", table).failed("not as popvec wrote it") and "mine" in table.read_text()


def test_a_short_answers_first_word_is_its_subject_and_a_heading_is_none():
    subjects = {"drink": "parking", "animal": "housing", "vehicle": "food"}
    answers = [f"{subjects[topic_of(text)]} {' '.join(text.split()[:5])}" for text in TEXTS]
    assert {row.words[0] for row in popvec.themes(answers, k=3)} == set(subjects.values())
    long_texts = [" ".join(rng.choices(text.split(), k=40)) for rng in [random.Random(0)] for text in TEXTS]
    assert "chapter" not in all_words(popvec.themes([*long_texts, *(f"Chapter {number}" for number in range(60))]))


def test_a_themes_own_figures_do_not_depend_on_what_is_compared():
    records = [{"text": text, "side": "abc"[at % 3]} for at, text in enumerate(TEXTS)]
    alone, compared = popvec.themes(records, k=6), popvec.themes(records, k=6, by="side", groups=["a", "b"])
    assert [row[:8] for row in alone] == [row[:8] for row in compared]


def test_a_word_of_one_writer_names_no_theme_unless_that_writer_is_prolific():
    records = [
        {"author": f"writer{at % 20 * (at % 4 > 0)}", "text": text} for at, text in enumerate(topical_texts(900))
    ]
    for record in records:
        own = {"writer0": "policy", "writer1": "ohio"}.get(record["author"], "") * (topic_of(record["text"]) == "drink")
        record["text"] = record["text"].replace(" ", f" {own} ", 3)
    found = popvec.themes(records, k=3)
    assert "policy" in all_words(found) and "ohio" not in all_words(found)
