"""The public functions' options and errors."""

import ast
import inspect
import pickle
import pydoc
import re
import subprocess
import sys
from pathlib import Path
from typing import Unpack

import pytest
from helpers import dated, topical_texts

import popvec
from popvec.model.methods import RECIPES
from popvec.options.keywords import takes_options
from popvec.options.methods import METHODS
from popvec.options.option_types import TextOptions
from popvec.studies.declaration import Text, study

ROOT = Path(__file__).parents[1]
TEXTS = topical_texts(50)
CALLS = {
    "build": lambda model, **options: popvec.build(TEXTS, **options),
    "merge": lambda model, **options: popvec.merge([model], **options),
    "update": lambda model, **options: model.update(TEXTS, **options),
    "refit": lambda model, **options: model.refit(**options),
    "embed": lambda model, **options: model.embed([], **options),
    "bias": lambda model, **options: popvec.bias(model, a="tea", b="dog", **options),
    "intervals": lambda model, **options: popvec.intervals(model, "tea", corpus=TEXTS, **options),
    "compare": lambda model, **options: popvec.compare(model, model, **options),
    "change": lambda model, **options: popvec.change([model, model], **options),
    "senses": lambda model, **options: popvec.senses(TEXTS, "tea", **options),
    "regress": lambda model, **options: popvec.regress(TEXTS, "tea", "year", **options),
    "search": lambda model, **options: popvec.search(model, "tea", TEXTS, **options),
    "SearchIndex": lambda model, **options: popvec.SearchIndex(model, TEXTS, **options),
    "Concordance": lambda model, **options: popvec.Concordance(model, TEXTS, **options),
}


@pytest.mark.parametrize("name", CALLS)
def test_options_are_shown_and_a_wrong_one_is_refused_by_name(saved, name):
    shown = pydoc.render_doc(getattr(popvec, name, None) or getattr(popvec.Model, name))
    assert "`memory`: Most memory" in shown and re.search(r"\*\*options: .*Options\b", shown)
    for option, value in {"memory": "nonsense", "threads": "2", "thraeds": 2}.items():
        with pytest.raises(popvec.SettingsError, match=option) as refused:
            CALLS[name](popvec.load(saved), **{option: value})
        assert refused.value.option == option and "--" not in str(refused.value)


def test_the_typed_options_are_those_that_are_declared():
    assert subprocess.run([sys.executable, ROOT / "tools" / "write_option_types.py", "--check"]).returncode == 0


@pytest.mark.parametrize("n", [None, 2.5, "3", 0])
def test_a_count_that_is_not_one_is_refused(saved, n):
    model = popvec.load(saved)
    for ask in (model.similar, model.contexts, lambda word, n: popvec.horizon(model, word, n)):
        with pytest.raises(popvec.SettingsError, match="`n`"):
            ask("tea", n)


def test_the_library_names_arguments_and_the_command_flags(cli, corpus):
    with pytest.raises(popvec.InputError, match="Lower `min_count`"):
        popvec.build(corpus, min_count=9999)
    assert cli("build", corpus, "-o", "m", "--min-count", 9999).failed("Lower --min-count")
    assert cli("change", corpus, "--by", "file", "--period", 10**20).failed("--period must be from 1", code=2)


def test_no_message_of_the_library_spells_out_a_flag():
    spelled = []
    for path in (ROOT / "src" / "popvec").rglob("*.py"):
        if "cli" in path.parts or "explorer" in path.parts or path.name == "wording.py":
            continue
        tree = ast.parse(path.read_text(encoding="utf-8"))
        for_the_command = [node for node in ast.walk(tree) if getattr(node, "arg", None) == "command"]
        allowed = {inner for node in for_the_command for inner in ast.walk(node)}
        texts = [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant) and node not in allowed]
        spelled += [(path.name, text) for text in texts if isinstance(text, str) and re.search("--[a-z]", text)]
    assert not [text for _, text in spelled if not re.fullmatch(r"--[a-z-]+( -n)?", text)]  # a declaration's own flag


def test_errors_carry_their_place_even_between_processes(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": "tea"}\n\n{"text": \n')
    with pytest.raises(popvec.InputError) as raised:
        popvec.build(tmp_path / "a.jsonl")
    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.path, error.line, str(error)) == (str(tmp_path / "a.jsonl"), 3, str(raised.value))


def test_every_method_has_a_recipe_and_every_public_name_a_docstring():
    assert RECIPES.keys() == METHODS.keys()
    assert not undocumented(getattr(popvec, name) for name in popvec.__all__) and len(popvec.__all__) > 20


def undocumented(things):
    members = [member for thing in things for member in (thing, *own_members(thing))]
    return [member for member in members if not getattr(member, "__doc__", None)]


def own_members(thing):
    members = vars(thing).items() if inspect.isclass(thing) else ()
    return [member for name, member in members if name[0] != "_" and (callable(member) or isinstance(member, property))]


def test_a_decorator_does_not_pass_its_list_of_options_off_as_a_docstring():
    @takes_options
    def plain(**options: Unpack[TextOptions]): ...

    @study(None)
    def declared(source: Text, **options: Unpack[TextOptions]): ...

    assert undocumented([plain, declared]) == [plain, declared]


def test_rows_keep_every_column_in_a_data_frame_and_through_a_pickle():
    import pandas

    found = popvec.change(dated(), by="year", period=10, words="mouse", shuffles=100)
    assert list(pandas.DataFrame(found).columns) == list(found.records()[0])
    assert pandas.DataFrame(found).stands_out.all()
    assert pickle.loads(pickle.dumps(found[0])) == found[0] != found[0]._replace(stands_out=False)


def test_what_bears_on_a_result_is_a_warning_at_the_callers_line_and_part_of_the_result():
    with pytest.warns(popvec.PopvecWarning, match="Not in the text: unicorn") as caught:
        found = popvec.change(dated(), by="year", period=10, words=["mouse", "unicorn"], shuffles=100)
    assert {warning.filename for warning in caught} == {__file__}
    assert found.notes == found.summary["notes"] == [str(warning.message) for warning in caught]
