"""Ordinary text is read right with no options: its layout, its script, its markup and its fields."""

import json
import random
import shutil
import textwrap
from pathlib import Path

import pytest
from helpers import same_similarities, snapshot, topical_texts, write_lines

import popvec

STORED = Path(__file__).parent / "stored"
PARAGRAPHS = [" ".join(f"{text.capitalize()}." for text in topical_texts(4 + seed % 3, seed)) for seed in range(14)]


def read(source, **options):
    return [" ".join(tokens) for tokens in popvec.tokenize(source, **options)]


def saved(folder, name, text):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


@pytest.mark.parametrize("width", [50, 72, 100])
@pytest.mark.parametrize(("between", "indent"), [("\n\n", ""), ("\n", "    "), ("\n", "\t"), ("\r\n\r\n", "  ")])
def test_a_wrapped_file_is_read_by_paragraphs_beside_one_that_is_not(tmp_path, width, between, indent):
    wrapped = between.join(textwrap.fill(text, width, initial_indent=indent) for text in PARAGRAPHS)
    saved(tmp_path, "a.txt", wrapped)
    sentences = [f"{text.capitalize()}." for text in topical_texts(60)]
    write_lines(tmp_path / "b.txt", sentences)
    assert read(tmp_path) == read(PARAGRAPHS + sentences)
    last = popvec.concordance(tmp_path / "a.txt", "the")[-1]
    assert " the " in f" {wrapped.lower().splitlines()[int(last.source.rpartition(':')[2]) - 1]} ".replace(".", " ")


def test_without_blank_lines_or_indents_a_short_line_ends_a_paragraph(tmp_path):
    texts = [text for text in PARAGRAPHS if len(textwrap.wrap(text, 70)[-1]) < 40]
    path = saved(tmp_path, "a.txt", "\n".join(textwrap.fill(text, 70) for text in texts) + "\n")
    assert len(texts) > 4 and read(path) == read(texts)


def test_a_word_that_a_lines_end_breaks_is_rejoined_and_a_compound_is_not(tmp_path):
    first, *rest = textwrap.wrap(" ".join(PARAGRAPHS), 60)
    lines = [f"{first} Regie-", "rung und Regie¬", "rung, well-", "known as well, known Ein-", "und Ausgang", *rest]
    (text,) = read(saved(tmp_path, "a.txt", "\n".join(lines) + "\n"))
    assert "regierung und regierung well known as well known ein und ausgang" in text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("L’eau qu'il boit aujourd'hui, dell'arte", "l eau qu il boit aujourd'hui dell arte"),
        ("Jeanne d'Arc was in the coup d'état", "jeanne d'arc was in the coup d'état"),
        ("D'Angelo, O'Brien, ma'am, y'all, I'd, o'clock", "d'angelo o'brien ma'am y'all i'd o'clock"),
        ("İnsan insan", "insan insan"),
        ("الكتاب الكِتَابَ الكتـــاب ﺍﻟﻜﺘﺎﺏ", "الكتاب الكتاب الكتاب الكتاب"),
        ('צה"ל צה״ל שָׁלוֹם ה"בית הלבן"', 'צה"ל צה"ל שלום ה בית הלבן'),
        ("Lehrer:innen Lehrer*innen Lehrer_innen, Autor:in", "lehrer:innen lehrer:innen lehrer:innen autor:in"),
        ("Note:in the check_in", "note in the check in"),
        ("за́мок şi ţară col·legi", "замок și țară col·legi"),
        ("我爱北京", "我 爱 北京"),
        ("贾宝玉 见 林黛玉", "贾宝玉 见 林黛玉"),
        ("salt &amp; oil https://t.co/Ab3 www.a.com/b", "salt oil"),
        ("<p>un<b>fair</b><br>caf&amp;eacute; R&D; a<b and c>d</p>", "unfair café r d a b and c d"),
    ],
)
def test_a_cells_words(tmp_path, text, expected):
    table = saved(tmp_path, "a.csv", "text\n" + '"{}"\n'.format(text.replace('"', '""')) * 2)
    assert read([text]) * 2 == read(table) == [expected] * 2


def test_a_query_and_a_passage_keep_the_writers_spelling():
    texts = ["Die Lehrer*innen und l'eau, צה\"ל"] * 5
    model = popvec.build(texts, dim=2)
    assert all(word in model for word in ("Lehrer:innen", "Lehrer_innen", "l'eau", "צה״ל"))
    line = popvec.concordance(texts, "lehrer:innen")[0]
    assert line.left + line.match + line.right == texts[0] and line.match == "Lehrer*innen"


def chinese_novel(seed):
    rng = random.Random(seed)
    before = "昨天 后来 于是 只见 忽然 原来 因为 如今".split()
    after = "喜欢 走进 看见 离开 想起 打开 寻找 回到".split()
    things = "花园 房间 学校 朋友 桌子 城市 故事 衣服 河边 大门".split()
    names = ["贾琏", "史湘云", "欧阳澹漪", "老师", "孩子", "母亲"]
    return ["".join(rng.choice(words) for words in (before, names, after, things)) + "。" for _ in range(900)]


def test_a_chinese_texts_own_names_are_words_and_updates_stay_exact(tmp_path):
    first, second = (write_lines(tmp_path / f"{seed}.txt", chinese_novel(seed)) for seed in range(2))
    model = popvec.build(first, dim=4)
    assert {"贾琏", "史湘云", "欧阳澹漪", "喜欢", "花园"} <= set(model.words) and max(map(len, model.words)) == 4
    assert len(popvec.concordance(first, "史湘云")) == first.read_text("utf-8").count("史湘云") > 100
    assert "贾琏" in popvec.SearchIndex(model, first).search("贾琏")[0].text
    assert same_similarities(model.update(second), popvec.build([first, second], dim=4, threads=1))
    assert read(chinese_novel(0)) == read(first)


def test_a_language_that_a_file_declares_is_used(tmp_path):
    saved(tmp_path, "a.html", "<html lang=tr><p>IŞIK ılık")
    saved(tmp_path, "b.html", "<html lang=ca-ES><p>dóna'm l'aigua")
    assert read(tmp_path) == ["ışık ılık", "dóna m l aigua"]
    german = saved(tmp_path, "c.htm", "<html lang=de><p>Gott gab dem Menschen Recht und Ordnung")
    assert read(german, stop_words="auto") == ["gott gab menschen recht ordnung"]
    assert popvec.build(["d'fhág sé"], language="ga", min_count=1, dim=0).settings.language == "ga"


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("es", "el poder del estado y el empleo", "poder estado empleo"),
        ("ru", "война и мир", "война мир"),
        ("ro", "pace și război şi ţară", "pace război țară"),
        ("el", "η πόλη είναι μεγάλη", "πόλη μεγάλη"),
    ],
)
def test_only_function_words_are_stop_words(language, text, expected):
    assert read([text], language=language, stop_words="auto") == read([text], stop_words=language) == [expected]


def test_exports_are_read_as_what_they_are(tmp_path):
    records = [{"text": "one two", "n": 1}, {"text": "three", "n": 2}]
    for indent in (None, 2):
        assert read(saved(tmp_path, "a.json", json.dumps(records, indent=indent)), where="n=2") == ["three"]
    table = saved(tmp_path, "savedrecs.txt", "PT\tAU\tAB\nJ\tLee, A\tOn tea\t\nJ\tKim, B\tOn milk\t\n")
    assert read(table, field="AB") == ["on tea", "on milk"]
    with pytest.raises(popvec.InputError, match="PT, AU, AB"):
        read(table, field="abstract")
    assert read(saved(tmp_path, "b.txt", "id ;Text \n1;on tea\n2;on milk\n")) == ["on tea", "on milk"]
    assert read(saved(tmp_path, "c.txt", "text, and more\nprose, too\n")) == ["text and more", "prose too"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "a.srt",
            "1\n00:00:01,000 --> 00:00:02,000\n{\\an8}<i>Green</i> tea\n\n"
            "2\n01:02:03,000 --> 01:02:04,000\n1984\nis hot [Music]\n",
        ),
        (
            "a.vtt",
            "WEBVTT\n\nNOTE mine\n\nintro\n00:01.000 --> 00:02.000 line:0\n<v Ann>Green <00:01.500>tea\n\n"
            "01:02:03.000 --> 01:02:04.000\n1984 is&nbsp;hot\n",
        ),
    ],
)
def test_subtitles_are_what_is_said_at_its_time(tmp_path, name, text):
    assert read(saved(tmp_path, name, text)) == ["green tea", "1984 is hot"]
    assert popvec.concordance(tmp_path / name, "hot")[0].source.endswith("time 01:02:03")


@pytest.mark.parametrize(
    "top", ["# Exported 2024\n", "Edges of our graph\n\n", "source,target\n", "My graph\nsource,target\n"]
)
def test_a_title_above_ids_is_left_out(tmp_path, top):
    assert read(saved(tmp_path, "a.csv", top + "1,2\n2,3\n3,1\n"), preset="ids") == ["1 2", "2 3", "3 1"]
    if "source" not in top:
        assert read(saved(tmp_path, "a.txt", top + "1 2\n2 3\n3 1\n"), preset="ids") == ["1 2", "2 3", "3 1"]


def test_fields_come_from_the_names_of_files_and_folders(tmp_path):
    for name in ("Whig/1841-Tyler-1.txt", "Democrat/1837-Van-Buren-2.TXT", "Democrat/notes.txt"):
        saved(tmp_path, name, "tea time")
    with pytest.warns(popvec.PopvecWarning, match=r"does not fit.*notes\.txt"):
        lines = popvec.concordance(tmp_path, "tea", name_fields="{party}/{year}-{speaker}-{n}")
    assert [[line.fields.get(name) for name in ("folder", "party", "year", "speaker", "n")] for line in lines] == [
        ["Democrat", "Democrat", "1837", "Van-Buren", "2"],
        ["Democrat", None, None, None, None],
        ["Whig", "Whig", "1841", "Tyler", "1"],
    ]
    assert len(read(tmp_path, where="folder=whig")) == 1
    for pattern, problem in (("{a}-{b}", "ambiguous"), ("{a}_{b}", "fits no file"), ("{a", "in braces")):
        with pytest.raises(popvec.PopvecError, match=problem):
            read(tmp_path, name_fields=pattern)


@pytest.mark.parametrize(
    "table", ["Drinks,drink\ndrinking,drink\n", "My lemmas\nlemma;form\n\ndrink;drinks\ndrink;DRINKING\n"]
)
def test_replacements_are_stored_and_applied_to_later_text_and_queries(tmp_path, table):
    texts, path = topical_texts(), saved(tmp_path, "lemmas.csv", table)
    popvec.build(texts[:300], replace=path, dim=4, output=tmp_path / "m")
    path.unlink()
    model = popvec.load(tmp_path / "m").update(texts[300:])
    by_hand = [text.replace("drinks", "drink").replace("drinking", "drink") for text in texts]
    assert same_similarities(model, popvec.build(by_hand, dim=4)) and model.similar("Drinks") == model.similar("drink")
    model.export(tmp_path / "shared", "model")
    assert not any(b"drinking" in data for data in snapshot(tmp_path / "shared").values())
    assert (popvec.load(tmp_path / "shared").embed(texts) == model.embed(texts)).all()
    with pytest.raises(popvec.InputError, match=r"line 2: 'saw' is ambiguous"):
        read(texts, replace=saved(tmp_path, "two.csv", "saw,see\nsaw,sawing\n"))


def test_a_stored_model_reads_as_it_did_and_says_how_to_match_it(tmp_path):
    stored = popvec.load(shutil.copytree(STORED / "format-1-pop", tmp_path / "m"))
    assert (stored.settings.rules, stored.settings.split) == (1, "line")
    french = ["l'eau &amp; 我爱北京"] * 100
    assert {"l'eau", "amp", "我爱北京"} <= set(stored.update(french).words)
    old = popvec.build(french, rules=1, dim=2)
    with pytest.raises(popvec.ModelError, match="build the other with `rules=1`"):
        popvec.merge([old, popvec.build(topical_texts(), dim=2)])
    assert "tea" in popvec.merge([old, popvec.build(topical_texts(), rules=1, dim=2)])
    assert popvec.merge([popvec.build(topical_texts(seed=rules), rules=rules, dim=2) for rules in (1, 2)]).words
