"""Variants, synonyms and contrasts; the review sheet; and thesauri as their standards define them."""

import csv
import random
from pathlib import Path

import numpy as np
import pytest
from helpers import write_lines

import popvec
from popvec.studies.synonyms.kinds import _by_spelling
from popvec.studies.synonyms.thesaurus import read_thesaurus


def planted():
    """Each pair shares its contexts. Only hot and cold stand together."""
    rng, pairs = random.Random(0), [("hot", "cold"), ("sofa", "couch"), ("colour", "color")]
    texts = []
    for _ in range(1500):
        number = rng.randrange(3)
        around = [f"{'pqr'[number]}{'abcdefghijkl'[n] * 3}" for n in rng.sample(range(12), 4)]
        word = "hot and cold" if number == 0 and rng.random() < 0.1 else rng.choice(pairs[number])
        texts.append(" ".join([*around[:2], word, *around[2:]]))
    return texts


@pytest.mark.parametrize("options", [{}, {"method": "count"}, {"nonzeros": 3, "alpha": 0.5}], ids=str)
def test_pairs_are_labelled_and_contrasts_stay_out_of_search_files(options):
    model = popvec.build(planted(), dim=6, **options)
    found = popvec.synonyms(model, "hot,sofa,colour", n=1, threshold=0.5)
    assert [(row.synonym, row.kind) for row in found] == [
        ("cold", "contrast"),
        ("couch", "synonym"),
        ("color", "variant"),
    ]
    assert found.text() == "sofa => sofa, couch\ncolour => colour, color\n"
    assert "cold" in popvec.synonyms(model, "hot,", n=1, threshold=0.5, contrasts=True).text()
    totals = {word: sum(c.count for c in model.contexts(word, 99)) for word in ("hot", "cold")}
    together = next(c.count for c in model.contexts("hot", 99) if c.word == "cold")
    (association,) = model.first_order.co_occurrences.association_of_pairs(
        ["hot", "cold"], np.array([0]), np.array([1])
    )
    assert association == pytest.approx(
        together / np.sqrt(totals["hot"] * totals["cold"]), rel=0.3 if "alpha" in options else 1e-6
    )


@pytest.mark.parametrize(
    ("pairs", "kind"),
    [
        (
            "walk:walked city:cities theatre:theater organise:organize e-mail:email un:united_nations",
            "variant",
        ),
        ("data_type:data_types", "variant"),
        ("typical:atypical skilled:unskilled ipv4:ipv6 male:female udt_name:udt_schema", "contrast"),
        ("increase:decrease careful:careless import:export ship:battleship he:she", None),
    ],
)
def test_what_spelling_says(pairs, kind):
    assert {_by_spelling(*pair.split(":")) for pair in pairs.split()} == {kind}


def test_a_review_sheet_is_edited_and_becomes_the_solr_file(cli):
    corpus = write_lines(Path("a.txt"), planted())
    cli("build", corpus, "-o", "m", "--dim", 6)
    assert (
        cli(
            "synonyms", "m", "hot", "sofa", "colour", "-n", 1, "--threshold", 0.5, "--corpus", corpus, "-o", "s.csv"
        ).code
        == 0
    )
    hot, sofa, _ = csv.DictReader(Path("s.csv").read_text(encoding="utf-8-sig").splitlines())
    assert "sofa" in sofa["word_passage"] and "couch" in sofa["synonym_passage"] and hot["kind"] == "contrast"
    write_lines(Path("s.csv"), ["Word;Synonym;Score;Kind", "hot;warm;0,5;Synonym", "sofa;couch;0,9;contrast"])
    assert (
        cli("synonyms", "s.csv", "-o", "rules.txt").code == 0 and Path("rules.txt").read_text() == "hot => hot, warm\n"
    )
    write_lines(Path("s.csv"), ["word,synonym,kind", "hot,warm,no"])
    assert cli("synonyms", "s.csv", "-o", "rules.txt").failed("line 2", "delete it")


def test_solr_files_and_skos_are_read_as_their_own_tools_do(tmp_path):
    rules = write_lines(tmp_path / "a.txt", [r"a\=>b, c", "tv => television|0.9, telly"])
    assert [concept.terms for concept in read_thesaurus(rules, None).concepts] == [
        ["a=>b", "c"],
        ["tv", "television", "telly"],
    ]
    (skos := tmp_path / "a.ttl").write_text(
        "@prefix s: <http://www.w3.org/2004/02/skos/core#> .\n"
        '<urn:a> s:prefLabel "lift"@en-GB, "elevator"@en-US ; s:altLabel "hoist"@en .\n'
        '<urn:b> a s:OrderedCollection ; s:prefLabel "list"@en .'
    )
    assert [concept.terms for concept in read_thesaurus(skos, "EN-gb").concepts] == [["lift", "hoist"]]
    assert [concept.terms for concept in read_thesaurus(skos, "en").concepts] == [["elevator", "lift", "hoist"]]
    skos.write_text(
        "@prefix x: <http://www.w3.org/2008/05/skos-xl#> .\n"
        '<urn:a> x:prefLabel [x:literalForm "lift"@en-GB], [x:literalForm "Aufzug"@de] .'
    )
    assert [concept.terms for concept in read_thesaurus(skos, "en").concepts] == [["lift"]]
    with pytest.raises(popvec.InputError, match="de, en-gb"):
        read_thesaurus(skos, None)
    solr = write_lines(tmp_path / "b.txt", ["#comment, x", "tv, telly"])
    assert [concept.terms for concept in read_thesaurus(solr, None).concepts] == [["tv", "telly"]]
