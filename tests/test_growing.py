import gc
import random

import pytest
from helpers import same_model, same_similarities, snapshot, topical_texts, write_lines, zipf_documents

import popvec
from popvec.text.tokens.words import Words

DOCUMENTS = zipf_documents(500, 700)
RECIPES = [
    {},
    {"method": "count"},
    {"preset": "paper"},
    {"method": "ri"},
    {"method": "rmi", "nonzeros": 8},
    {"method": "lsa"},
    {"method": "rri"},
]


@pytest.mark.parametrize("seed", range(2 * len(RECIPES)))
def test_every_route_to_a_text_gives_the_same_model(seed, tmp_path, cramped):
    rng, options = random.Random(seed), RECIPES[seed // 2] | {"dim": 12, "min_count": 2}
    documents = zipf_documents(160, 250)
    expected = popvec.build(documents, **options)
    if seed % 2:
        cramped(30_000)
    shuffled, cuts = rng.sample(documents, len(documents)), sorted(rng.sample(range(10, 150, 10), 3))
    parts = [shuffled[a:b] for a, b in zip([0, *cuts], [*cuts, None])]
    extra = [*zipf_documents(20, 700, seed=seed + 1), *parts[1][:5]]
    assert same_model(expected, popvec.merge([popvec.build(part, **options) for part in parts]))
    path = tmp_path / "m"
    popvec.build(parts[0] + extra, output=path, **options)
    for step in rng.sample([*parts[1:], None], 4):
        model = popvec.load(path).update(step or extra, remove=not step, refit=rng.random() < 0.5)
        model.save(path)
    assert same_similarities(expected, popvec.load(path).refit())


def test_a_word_enters_when_its_total_passes_the_minimum(cli, corpus, tmp_path):
    cli("build", corpus, "-o", "m", "--keep-case", "--dim", 8)
    for n in range(5):
        assert "Zebra" not in popvec.load("m")
        assert cli("update", "m", write_lines(tmp_path / "new.txt", ["Zebra" + " dog" * (n + 1)])).code == 0
    assert "Zebra" in popvec.load("m") and "zebra" not in popvec.load("m")


def test_no_refit_says_that_vectors_are_behind_until_a_refit(cli, corpus, tmp_path):
    cli("build", corpus, "-o", "m")
    before = snapshot(tmp_path / "m")
    (tmp_path / "new.jsonl").write_text('{"body": "tea and dog"}')
    assert cli("update", "m", "new.jsonl", "--field", "body", "--no-refit", "--json").json["tokens"] == 7203
    kept = before.keys() & snapshot(tmp_path / "m").keys()
    assert {name.split(".")[0] for name in kept} >= {"vectors", "plain", "words", "segment1"}
    assert "behind" in cli("similar", "m", "tea").err
    assert cli("refit", "m").code == 0 and cli("similar", "m", "tea").err == ""
    assert same_similarities(popvec.load("m"), popvec.build([*topical_texts(), "tea and dog"]))


def test_a_year_of_daily_updates_stays_compact(tmp_path):
    days = [zipf_documents(12, 3000, seed=day) for day in range(366)]
    model, most = popvec.build(days[0], dim=4, min_count=1), 0
    for day in days[1:]:
        most = max(most, model.update(day, refit=False).info()["segments"])
    model.save(tmp_path / "grown")
    fresh = popvec.build([d for day in days for d in day], dim=4, min_count=1, output=tmp_path / "fresh")
    grown_bytes, fresh_bytes = (
        sum(p.stat().st_size for p in (tmp_path / n).glob("*.counts")) for n in ("grown", "fresh")
    )
    assert model.counts_digest == fresh.counts_digest and most <= 5 and grown_bytes < 1.25 * fresh_bytes


@pytest.mark.parametrize("options", [{}, {"method": "count", "dim": 0}], ids=str)
@pytest.mark.parametrize("refit", ["--refit", "--no-refit"])
def test_a_removed_word_is_gone_from_every_file(cli, corpus, tmp_path, refit, options):
    secret = write_lines(tmp_path / "secret.txt", ["tea xyzzyplugh dog"] * 6)
    assert "xyzzyplugh" in popvec.build([corpus, secret], output="m", **options)
    gc.collect()  # Windows deletes no file that is still open
    assert cli("update", "m", secret, "--remove", refit).code == 0
    traces = b"xyzzyplugh", Words.of(["xyzzyplugh"]).hashes.tobytes()
    assert not any(trace in data for data in snapshot(tmp_path / "m").values() for trace in traces)
    assert not popvec.load("m").vectors_behind
    assert "already holds" not in cli("update", "m", secret).err


@pytest.mark.parametrize(
    ("texts", "phrase"),
    [
        (["zebra tea"], "'zebra' occurs more often"),
        (["tea dog"], "other contexts"),
        (topical_texts(), "all of the model's"),
    ],
)
def test_removing_text_that_is_not_there_changes_nothing(cli, corpus, tmp_path, texts, phrase):
    cli("build", corpus, "-o", "m")
    before = snapshot(tmp_path / "m")
    assert cli("update", "m", write_lines(tmp_path / "other.txt", texts), "--remove").failed(phrase)
    assert snapshot(tmp_path / "m") == before


def test_a_file_is_not_added_again_under_another_name(cli, corpus, tmp_path):
    cli("build", corpus, "-o", "m")
    result = cli("update", "m", corpus.rename(tmp_path / "renamed.txt"), "--json")
    assert "already holds" in result.err and result.json["tokens"] == 7200


def test_another_version_of_unicode_warns(monkeypatch):
    model = popvec.build(topical_texts(), dim=4)
    monkeypatch.setattr("popvec.model.jobs.tool_versions", lambda _: {"unicode": "99.0.0"})
    assert "99.0.0" in model.update(["tea dog"]).report.notices[0]


def test_merge_names_every_setting_that_differs(cli, corpus, tmp_path):
    cli("build", corpus, "-o", "a")
    cli("build", corpus, "-o", "b", "--seed", 1, "--window", 3, "--keep-case", "--dim", 5)
    result = cli("merge", "a", "b", "-o", "c")
    assert result.failed("--seed is 0 in a and 1 in b", "--window", "--keep-case") and "--dim" not in result.err
    assert not (tmp_path / "c").exists()
    cli("build", write_lines(tmp_path / "more.txt", topical_texts(seed=1)), "-o", "more")
    result = cli("merge", "a", "more", "-o", "c", "--dim", 5, "--json")
    assert (result.json["tokens"], result.json["dim"]) == (14400, 5)


def test_settings_that_a_method_does_not_use_do_not_keep_models_apart():
    by_preset = popvec.build(DOCUMENTS, method="count", preset="paper")
    by_flags = popvec.build(DOCUMENTS, method="count", window=4, window_weights="flat", dim=0)
    assert popvec.merge([by_preset, by_flags]).info()["documents"] == 1000


def test_a_method_that_does_not_add_refuses_all_three(cli, corpus):
    cli("build", corpus, "-o", "m", "--method", "isa")
    for call in (["update", "m", corpus], ["update", "m", corpus, "--remove"], ["merge", "m", "m", "-o", "n"]):
        assert cli(*call).failed("do not add", "order of the text")
