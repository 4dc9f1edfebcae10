import csv
import itertools
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from helpers import TOPICS, topical_texts, write_lines

import popvec
from popvec.studies.synonyms.thesaurus import as_solr

SKOS = """
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
<urn:x:drink> a skos:Concept; skos:prefLabel "Tea"@en, "Tee"@de; skos:altLabel "coffee"@en-GB;
    skos:broader <urn:x:food> .
<urn:x:beast> a skos:Concept; skos:prefLabel "cat"@en; skos:altLabel "hunting dog"@en, "gryphon"@en .
"""


def cosines(model):
    unit = model.plain_vectors / np.linalg.norm(model.plain_vectors, axis=1, keepdims=True)
    return lambda a, b: float(unit[model.words.index(a)] @ unit[model.words.index(b)])


def test_the_horizon_follows_its_definition(sotu):
    found, cosine = popvec.horizon(sotu, "Bank", 30), cosines(sotu)
    near = [neighbour.word for neighbour in sotu.similar("bank", 30, plain=True)]
    assert sorted(row.word for row in found) == sorted(near) and max(row.depth for row in found) > 2
    for row in found:
        between = [b for b in near if b != row.word and min(cosine("bank", b), cosine(b, row.word)) > row.score]
        assert row.parent == max(between, key=lambda b: cosine(b, row.word), default="bank")


def test_a_word_with_two_senses_has_a_branch_for_each():
    texts = [text.replace("kettle", "bank").replace("stable", "bank") for text in topical_texts(2000)]
    found = popvec.horizon(popvec.build(texts, dim=4), "bank", 38)
    drink, animal = ({row.branch for row in found if row.word in TOPICS[topic]} for topic in ("drink", "animal"))
    assert len(drink) == len(animal) == 1 and drink != animal


def test_the_threshold_gives_the_asked_number_of_related_words(sotu):
    found, cosine = popvec.synonyms(sotu, vocabulary=2000), cosines(sotu)
    common = sotu.plain_vectors[:2000] / np.linalg.norm(sotu.plain_vectors[:2000], axis=1, keepdims=True)
    related_pairs = np.sum(common @ common.T >= found.summary["threshold"]) - 2000
    assert related_pairs / 2000 == pytest.approx(1.6, abs=0.01)
    assert 0.75 * related_pairs < len(found) < related_pairs  # function words and numbers get no rules
    assert all(cosine(r.word, r.synonym) == pytest.approx(r.score, abs=1e-5) for r in found[:20])
    assert min(row.score for row in found) >= found.summary["threshold"]


def test_synonym_files_load_in_lucenes_own_parser(cli, saved, tmp_path):
    jars = [
        str(jar)
        for jar in Path("/usr/share/java").glob("lucene-*-8.*.jar")
        if "core" in jar.name or "common" in jar.name
    ]
    if not jars or not shutil.which("java"):
        pytest.skip("needs Java and Debian's liblucene8-java")
    pairs = {
        (row["word"], row["synonym"])
        for row in cli("synonyms", saved, "-o", "synonyms.txt", "--contrasts", "--json").json
    }
    awkward = [("#tag", "b,c"), ("x=>y", "back\\slash"), ("new york", "纽约")]
    with Path("synonyms.txt").open("a", encoding="utf-8") as file:
        file.write(as_solr(([word], [other]) for word, other in awkward))
    program = Path(__file__).with_name("ReadSynonyms.java")
    read = subprocess.run(["java", "-cp", ":".join(jars), program, "synonyms.txt"], capture_output=True, check=True)
    rules = {tuple(line.split("\t")) for line in read.stdout.decode().splitlines()}
    assert pairs and {rule for rule in rules if rule[0] != rule[1]} == pairs | set(awkward)


def test_rules_from_real_text_load_under_lucenes_analysers(sotu, tmp_path):
    jars = [
        str(jar) for kind in ("core", "analyzers-common") for jar in Path("/usr/share/java").glob(f"lucene-{kind}-8*")
    ]
    if not jars or not shutil.which("java"):
        pytest.skip("needs Java and Debian's liblucene8-java")
    rules = popvec.synonyms(sotu, vocabulary=3000, contrasts=True).text()
    rules += as_solr([(["bank of england", "×", "bank"], ["it's", "lender"])])
    assert rules.endswith("bank => bank, lender\n") and not re.search(r"(?m)^(the|\d+) =>", rules)
    (tmp_path / "rules.txt").write_text(rules, encoding="utf-8")
    for analyser in ("standard", "english"):
        call = ["java", "-cp", ":".join(jars), Path(__file__).with_name("ReadSynonyms.java"), "rules.txt", analyser]
        assert subprocess.run(call, cwd=tmp_path, capture_output=True, check=True).stdout.count(b"\n") > 1000


def test_a_thesaurus_gets_new_terms_and_keeps_all_it_had(cli, saved):
    import rdflib

    Path("in.ttl").write_text(SKOS)
    assert cli("synonyms", saved, "--terms", "in.ttl").failed("de, en", "--label-language")
    result = cli(
        "synonyms",
        saved,
        "--terms",
        "in.ttl",
        "--label-language",
        "en",
        "-n",
        3,
        "-o",
        "out.rdf",
        "--json",
    )
    assert "gryphon" in result.err and len(result.json) == 6
    for row in result.json:
        assert row["synonym"] in set(TOPICS["drink" if row["word"] == "Tea" else "animal"]) - {"coffee", "dog"}
    before, after = rdflib.Graph().parse("in.ttl"), rdflib.Graph().parse("out.rdf")
    added = {str(label) for _, kind, label in after - before if kind == rdflib.SKOS.altLabel}
    assert not before - after and added == {row["synonym"] for row in result.json}
    Path("in.ttl").write_text(SKOS[:-30])
    assert cli("synonyms", saved, "--terms", "in.ttl").failed("in.ttl is not valid RDF")


def test_hidden_terms_come_back_only_for_real_concepts(saved, tmp_path):
    (tmp_path / "terms.txt").write_text("Tea; coffee;juice\r\n\r\n# beasts\ncat\tdog\n")
    real = popvec.synonyms(popvec.load(saved), terms=tmp_path / "terms.txt", n=9).summary["hidden"]
    mixed = popvec.synonyms(popvec.load(saved), terms=[["tea", "dog"], ["car", "cat"]], n=9).summary["hidden"]
    assert (real["terms"], real["recall"], mixed["recall"]) == (5, 1, 0)


def test_second_order_bias_and_weat_follow_their_definitions(sotu):
    a, b, x, y = ["war", "army"], ["trade", "tax"], ["navy", "troops", "peace", "law"], ["tariff", "bank", "enemy"]
    found, cosine = popvec.bias(sotu, a=a, b="Trade, tax, zzz", x=x, y=y), cosines(sotu)
    s = {w: np.mean([cosine(w, z) for z in a]) - np.mean([cosine(w, z) for z in b]) for w in x + y}
    assert {row.word: row.score for row in found} == pytest.approx(s, abs=1e-5) and found.summary["missing"] == ["zzz"]
    effect = (np.mean([s[w] for w in x]) - np.mean([s[w] for w in y])) / np.std(list(s.values()))
    sums = [sum(s[w] for w in part) for part in itertools.combinations(x + y, len(x))]
    expected = {"effect_size": effect, "p": np.mean(np.array(sums) >= sums[0]), "significant": False}
    assert found.summary["weat"] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("method", ["pop", "count"])
def test_first_order_bias_counts_meetings(method):
    texts = ["she nurse"] * 30 + ["he nurse"] * 6 + ["he pilot"] * 24 + ["she guest", "he guest"] * 10
    found = popvec.bias(popvec.build(texts, method=method), "nurse pilot guest", a="she", b="he", order="first")
    expected = {"nurse": np.log2(31 / 7), "guest": 0, "pilot": np.log2(1 / 25)}  # each count has a prior of 1
    assert {row.word: row.score for row in found} == pytest.approx(expected)


def test_bias_is_correlated_with_a_table_as_people_save_it(cli, saved):
    Path("facts.csv").write_text('Survey\n\nThing;Share;Year\nTea;"90,5";2015\ncup;80%;2015\ndog;3;2015\nyak;1;2015\n')
    call = "bias", saved, "--group-a", "coffee,juice", "--group-b", "cat,horse", "--figures", "facts.csv"
    assert cli(*call).failed("--column", "Share, Year")
    result = cli(*call, "--column", "share", "--json")
    assert {row["word"]: row["figure"] for row in result.json["words"]} == {"tea": 90.5, "cup": 80, "dog": 3}
    assert result.json["correlation"]["spearman"] >= 0.5 and "yak" in result.err
    assert cli("bias", saved, "tea").failed("no word of group a")
    assert cli("bias", saved, "--group-a", "tea").failed("both groups", code=2)


def test_intervals_narrow_with_more_text_but_not_with_copies_of_it():
    def width(records, **options):
        (row,) = popvec.intervals(popvec.build(records, dim=0), "tea", "coffee", corpus=records, **options)
        assert row.low < row.score < row.high
        return row.high - row.low

    copies = [{"text": text, "author": n} for n, text in enumerate(topical_texts(150))] * 16
    assert width(topical_texts(150)) > 2 * width(topical_texts(2400))
    assert width(copies, unit="author") == width(copies) == width([copy["text"] for copy in copies])
    assert width(copies) > 2 * width(topical_texts(2400))


def test_commands_give_intervals_or_say_why_not(cli, saved, corpus):
    rows = cli("similar", saved, "tea", "-n", 2, "--corpus", corpus, "--resamples", 5, "--json").json
    assert [row["word"] for row in rows] == [neighbour.word for neighbour in popvec.load(saved).similar("tea", 2)]
    assert all(row["low"] < row["score"] < row["high"] for row in rows)
    result = cli("similarity", saved, "tea", "dog", "--corpus", corpus, "--unit", "file", "--json")
    assert result.json["low"] is None and "too few" in result.err
    groups = "--group-a", "coffee,juice", "--group-b", "cat,horse"
    found = cli("bias", saved, "tea", "the", *groups, "--corpus", corpus, "--resamples", 10, "--json").json["words"]
    assert [(row["word"], row["significant"]) for row in found] == [("tea", True), ("the", False)]
    assert cli("similar", saved, "tea", "--unit", "author").failed("--corpus", code=2)
    assert cli("similar", saved, "tea", "--corpus", corpus, "--unit", "author").failed("no field 'author'")


def test_tables_and_figures_keep_words_as_text(cli, tmp_path):
    texts = [text.replace("coffee", "=cmd()").replace("juice", "$\\x$<b>") for text in topical_texts()]
    cli("build", write_lines(tmp_path / "odd.txt", texts), "--tokens", "whitespace", "-o", "m", "--dim", 8)
    assert cli("horizon", "m", "tea", "-o", "tree.csv", "--plot", "tree.svg").code == 0
    assert "'=cmd()" in [row["word"] for row in csv.DictReader(Path("tree.csv").read_text().splitlines())]
    assert "$\\x$&lt;b&gt;" in Path("tree.svg").read_text()
    assert cli("synonyms", "m", "--plot", "s.pdf").code == 0 and Path("s.pdf").read_bytes().startswith(b"%PDF")
    assert cli("bias", "m", "--group-a", "tea", "--group-b", "dog", "--plot", "b.png").code == 0
    assert Path("b.png").read_bytes().startswith(b"\x89PNG")
    assert cli("horizon", "m", "tea", "--plot", "tree.gif").failed(".png", code=2)
    assert cli("similar", "m", "tea", "--corpus", "odd.txt", "-o", "odd.txt").failed("would be lost")


def test_intervals_cover_what_corpora_of_that_size_give_on_average():
    others = ["coffee", "juice", "cup", "dog", "car", "the"]
    samples = [topical_texts(150, seed) for seed in range(60)]
    models = [popvec.build(texts, dim=0, method="count") for texts in samples]
    scores = np.array([[model.similarity("tea", other) for other in others] for model in models])
    rows = [popvec.intervals(model, "tea", others, corpus=texts) for model, texts in zip(models[:20], samples)]
    lows, highs = np.array([[(row.low, row.high) for row in found] for found in rows]).transpose(2, 0, 1)
    assert np.mean((lows <= scores.mean(axis=0)) & (scores.mean(axis=0) <= highs)) >= 0.9
    # A cosine near 1 varies far more in half the text, so the first three intervals err on the wide side.
    assert np.mean(((highs - lows) / (2 * 1.96 * scores.std(axis=0)))[:, 3:]) < 1.6


def test_bias_corrects_for_every_word_that_was_ranked(saved, monkeypatch):
    def significant(p, *words, **options):
        monkeypatch.setattr("popvec.stats.resampling.StandardErrors.p_values", lambda *_: np.array(p))
        found = popvec.bias(
            popvec.load(saved), *words, a="tea", b="dog", corpus=topical_texts(), resamples=5, **options
        )
        return [row.significant for row in found]

    assert significant([0.01, 0.03, 0.04], "cup,car,cat") == [True, False, False]
    assert significant([0.001, 0.01], n=1) == [True, False]  # the two ends of 38 words
