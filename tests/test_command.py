import shlex

import pytest
from helpers import run_process, topical_texts

import popvec
from popvec.cli.running import command_names


def test_build_reports_on_standard_error_and_suggests_a_command_that_works(cli, corpus):
    result = cli("build", corpus, "-o", "my model")
    assert result.out == "" and "Counting" in result.err and "40 words" in result.err
    assert cli(*shlex.split(result.err.split("Try: popvec ")[1])).out.startswith("word\tscore\n")
    info = cli("info", "my model", "--json").json
    assert (info["tokens"], info["documents"], info["words"], info["settings"]["window"]) == (7200, 600, 40, 10)
    assert "counts_digest\t" + info["counts_digest"] in cli("info", "my model").out


def test_queries_give_the_librarys_answers(cli, saved):
    model = popvec.load(saved)
    assert cli("similar", saved, "Tea", "-n", 3, "--json").json == [n._asdict() for n in model.similar("tea", 3)]
    assert cli("analogy", saved, "tea", "cup", "dog", "--json").json == [
        n._asdict() for n in model.analogy("tea", "cup", "dog")
    ]
    score = cli("similarity", saved, "tea", "dog", "--measure", "kendall", "--json").json["score"]
    assert score == model.similarity("tea", "dog", measure="kendall")


def test_refit_equals_a_build_with_those_settings(cli, saved):
    assert cli("refit", saved, "-o", "m", "--weighting", "ppmi", "--dim", 5, "--no-subwords").code == 0
    expected = popvec.build(topical_texts(), weighting="ppmi", dim=5, subwords=False)
    assert (popvec.load("m").vectors == expected.vectors).all()
    with pytest.raises(popvec.SettingsError, match="`window` cannot be set here"):
        expected.refit(window=3)


@pytest.mark.parametrize(
    ("flags", "phrase"),
    [
        ("--window 1001", "from 1 to 1,000"),
        ("--width 99999999999", "--width must be"),
        ("--dim 5000", "--dim must be"),
        ("--alpha nan", "--alpha must be"),
        ("--threads 0", "--threads must be"),
        ("--encoding rot13", "not known"),
        ("--method glove2", "one of pop"),
        ("--preset nice", "paper-raw"),
        ("--method ri --weighting ppmi", "sum to about zero"),
        ("--method ri --nonzeros 3", "even"),
        ("--weighting bm25", "column for each document"),
        ("--measure l1", "--method rmi"),
        ("--method count --width 10", "without index vectors"),
        ("--method lsa --window 3", "contexts are documents"),
        ("--method isa --context document", "window only"),
        ("--dim 0 --subwords", "--dim 0 has none"),
    ],
)
def test_wrong_settings_are_refused_before_any_text_is_read(cli, flags, phrase):
    assert cli("build", "absent.txt", "-o", "m", *flags.split()).failed(phrase, code=2)


def test_a_flag_overrides_its_preset(cli, corpus, tmp_path):
    (tmp_path / "targets.csv").write_text('# mine\n"Tea";coffee\r\n\r\ndog,zebra\n')
    result = cli("build", corpus, "-o", "m", "--preset", "paper", "--window", 2, "--targets", "targets.csv", "--json")
    expected = {"width": 5000, "nonzeros": 2, "alpha": 0.5, "window": 2, "measure": "pearson", "smoothing": 1, "dim": 0}
    assert expected.items() <= result.json["settings"].items()
    assert (result.json["words"], result.json["dim"]) == (3, 5000) and "zebra" in result.err


@pytest.mark.parametrize("name", command_names())
def test_every_command_has_help_and_json(cli, name):
    assert "json" in cli(name, "--help").out


def test_the_library_is_silent_unless_asked(capsys):
    popvec.build(topical_texts()).similar("drinkable")
    assert capsys.readouterr() == ("", "")
    popvec.build(topical_texts(), progress=True)
    assert "Counting" in capsys.readouterr().err
    with pytest.raises(popvec.SettingsError, match="Did you mean 'min_count'"):
        popvec.build(topical_texts(), mincount=1)


def test_a_query_imports_neither_numba_nor_scipy(saved):
    result = run_process("similar", saved, "drinkable", env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert result.returncode == 0 and "numpy" in imported and not imported & {"numba", "scipy", "popvec.model.jobs"}


def test_exports_repeat_across_processes(corpus, tmp_path):
    for seed in "12":
        run_process("build", corpus, "-o", tmp_path / seed, "--threads", seed, env={"PYTHONHASHSEED": seed})
        popvec.load(tmp_path / seed).export(tmp_path / f"{seed}.txt")
    assert (tmp_path / "1.txt").read_bytes() == (tmp_path / "2.txt").read_bytes()
