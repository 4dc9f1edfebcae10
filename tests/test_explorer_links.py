"""From a result to its evidence: the explorer's numbers, links and words, in a limited part of the corpus."""

import json
import random
import re
import shlex
import time
from pathlib import Path
from urllib.parse import quote

import psutil
import pytest
from exploring import *  # noqa: F403 (with its fixtures)
from exploring import explorer, get, loaded, saved_by, table, view
from helpers import moved, topic_of, topical_texts, write_lines
from playwright.sync_api import expect

import popvec
from popvec.explorer.opening import open_subject
from popvec.explorer.query import Query
from popvec.explorer.views import Views
from popvec.options.advice import followable

PART = "field=party&value=a&value=b&value=NA&from=1957&to=1993"
WHERE = ["party=a,b,NA", "date>=1957-01-01", "date<=1993-12-31"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The part cuts through periods, one party is unknown, and one region has only one party."""
    folder, rng, records = tmp_path_factory.mktemp("linked"), random.Random(0), []
    for text in topical_texts(1500):
        year, party = rng.randint(1950, 1999), rng.choice(["a", "a", "b", "b", "c", "NA"])
        region = rng.choice(["north", "south", "isles" if party == "a" else "south"])
        text = (moved(text) if year > 1975 else text) + " zebra" * (year == 1951) + " okapi" * (len(records) < 3)
        fields = {
            "date": f"{year}-0{rng.randint(1, 9)}-15",
            "party": party,
            "region": region,
            "age": rng.randint(18, 80),
        }
        records.append(fields | {"author": f"writer{rng.randrange(40)}", "text": text + " 500,000" * (year == 1960)})
    write_lines(folder / "in.jsonl", map(json.dumps, records))
    return folder


@pytest.fixture(scope="module")
def url(folder):
    with explorer(folder, "in.jsonl") as url:
        yield url


@pytest.fixture(scope="module")
def part(folder):
    return popvec.read(folder / "in.jsonl", where=WHERE)


def sides(rows, *names):
    return [[getattr(row, name) for name in names] for row in rows]


def in_full(found):
    return [[row["uses"]] * 2 for row in found.sections()[0].in_full]


# For each kind of link: the view, its panel, the headings that are followed, and what the library counts under each.
KINDS = {
    "documents of a period": (
        "describe?by=date",
        "rows",
        ["documents"],
        lambda part: sides(popvec.describe(part, by="date"), "documents"),
    ),
    "uses in crossed groups": (
        "describe?by=region&by=date&period=20&words=tea,the+cat",
        "rows",
        ["uses", "rate"],
        lambda part: sides(
            popvec.describe(part, by=["region", "date"], period=20, words="tea,the cat"), "uses", "uses"
        ),
    ),
    "uses in a range of numbers": (
        "describe?by=age&words=tea",
        "rows",
        ["uses"],
        lambda part: sides(popvec.describe(part, by="age", words="tea,"), "uses"),
    ),
    "uses of a category": (
        "describe?by=party&dictionary=pets%3Dcat,dog",
        "rows",
        ["uses"],
        lambda part: sides(popvec.describe(part, by="party", dictionary={"pets": "cat,dog"}), "uses"),
    ),
    "keywords under a control": (
        "keywords?by=party&groups=a&groups=b&control=region",
        "keywords",
        ["word", "rate", "rate others"],
        lambda part: sides(
            popvec.keywords(part, by="party", groups=["a", "b"], control="region").every_row,
            "frequency",
            "frequency",
            "frequency_others",
        ),
    ),
    "keywords of a trend": (
        "keywords?by=age",
        "keywords",
        ["rate", "rate others"],
        lambda part: sides(popvec.keywords(part, by="age").every_row, "frequency", "frequency_others"),
    ),
    "one group and the others": (
        "groups?by=region",
        "ranking",
        ["rate (group)", "rate (others)"],
        lambda part: sides(popvec.compare(part, by="region").every_row, "frequency_a", "frequency_b"),
    ),
    "two groups under a control": (
        "groups?by=party&groups=b&groups=a&control=region",
        "ranking",
        ["rate (b)", "rate (a)"],
        lambda part: sides(
            popvec.compare(part, by="party", groups=["b", "a"], control="region").every_row,
            "frequency_a",
            "frequency_b",
        ),
    ),
    "before and after": (
        "change?by=date&period=10",
        "ranking",
        ["rate (before)", "rate (after)"],
        lambda part: sides(popvec.change(part, by="date", period=10).every_row, "frequency_before", "frequency_after"),
    ),
    "a changed word's periods": (
        "change?by=date&words=mouse",
        "table0",
        ["frequency"],
        lambda part: sides(popvec.change(part, by="date", words="mouse,")[0].timeline, "frequency"),
    ),
    "a time line": (
        "timeline?word=tea&period=20",
        "periods",
        ["period", "uses"],
        lambda part: sides(popvec.describe(part, by="date", period=20, words="tea,"), "uses", "uses"),
    ),
    "senses": (
        "senses?word=mouse&k=2",
        "senses",
        ["uses"],
        lambda part: sides(popvec.senses(part, "mouse", k=2), "uses"),
    ),
    "senses by period": (
        "senses?word=mouse&k=2&by=date",
        "shares",
        ["uses", "share"],
        lambda part: in_full(popvec.senses(part, "mouse", k=2, by="date")),
    ),
    "themes": (
        "themes?k=3",
        "themes",
        ["documents", "share"],
        lambda part: sides(popvec.themes(part, k=3), "documents", "documents"),
    ),
    "means on a scale": (
        "scale?low=cat&high=tea&by=date",
        "means",
        ["documents"],
        lambda part: sides(
            popvec.scale(popvec.build(part, dim=8), part, "cat,", "tea,", by="date").groups, "documents"
        ),
    ),
    "proposals": (
        "dictionary?seeds=tea,cup",
        "entries",
        ["frequency"],
        lambda part: sides(popvec.dictionary(part, "tea,cup"), "frequency"),
    ),
}


def count_in(sentence):
    return int(re.search(r"(\d+) (time|document)", sentence.replace(",", ""))[1])


def count_on(page):
    loaded(page)
    return count_in(page.locator(".opening").inner_text())


@pytest.mark.parametrize("kind", KINDS)
def test_a_number_opens_just_the_passages_that_it_counts(page, url, part, cli, folder, monkeypatch, kind):
    address, panel, headings, count = KINDS[kind]
    expected = count(part)
    page.goto(f"/{address}&{PART}")
    loaded(page)
    columns = page.locator(f"#{panel} th").all_inner_texts()
    rows = page.locator(f"#{panel} tbody tr").evaluate_all(
        "rows => rows.map(row => [...row.cells].map(cell => cell.querySelector('a')?.getAttribute('href')))"
    )
    links = [[row[columns.index(heading)] for heading in headings] for row in rows]
    for row in {*range(0, len(rows), 1 + len(rows) // 8), len(rows) - 1}:
        assert [count_in(view(url, f"{link}&panel=none")["opening"][0]) for link in links[row]] == expected[row]

    page.locator(f"#{panel} tbody tr").last.locator("td").nth(columns.index(headings[-1])).get_by_role("link").click()
    page.wait_for_url("**/passages?*")
    assert count_on(page) == expected[len(rows) - 1][-1]
    page.get_by_role("button", name="Show").click()  # the form keeps the selection
    page.wait_for_url("**near=*")
    assert count_on(page) == expected[len(rows) - 1][-1]
    monkeypatch.chdir(folder)
    command = shlex.split(page.locator(".command code").first.inner_text())[1:]
    assert command[0] != "concordance" or count_in(cli(*command, "-n", 1, "-q").err) == expected[len(rows) - 1][-1]
    assert len(table(url, f"{links[0][0][1:]}&csv=passages")) == expected[0][0]


def test_a_themes_share_of_a_group_and_a_level_of_a_regression_are_links(url, part):
    shown = view(url, f"themes?k=3&by=region&{PART}")["shares"]
    documents = [column["name"] for column in shown["columns"]].index("documents")
    assert len(shown["rows"]) == 9
    for ((text, link),) in (row[documents] for row in shown["rows"]):
        assert view(url, link)["passages"]["total"] == int(text)
    ((_, link),) = view(url, f"regress?word=tea&on=region&{PART}")["differences"]["rows"][0][2]
    assert view(url, link)["passages"]["total"] == len(popvec.concordance(part, "tea", where="region=north"))


@pytest.mark.parametrize(
    ("address", "bar", "kind", "row"),
    [
        (KINDS["a time line"][0], "period-1", "a time line", 1),
        (KINDS["senses by period"][0], "sense-2-0", "senses by period", 1),
    ],
)
def test_a_bar_is_a_link(page, part, address, bar, kind, row):
    page.goto(f"/{address}&{PART}")
    page.locator(f"svg #{bar} a").dispatch_event("click", timeout=60_000)
    page.wait_for_url("**/passages?*")
    assert count_on(page) == KINDS[kind][3](part)[row][0]


@pytest.mark.parametrize(
    ("address", "panel"),
    [("search?query=tea+cup", "hits"), ("senses?word=mouse&k=2", "passages2"), ("themes?k=3", "passages1")],
)
def test_the_reader_steps_through_the_list_that_it_came_from(page, address, panel):
    page.goto(f"/{address}&{PART}")
    loaded(page)
    sources = page.locator(f"#{panel} .source a").all_inner_texts()[:3]
    assert page.locator(f"#{panel} li").first.locator("mark").count()
    expect(page.locator(f"#{panel} .source").first).to_contain_text(re.compile(r"19\d\d-\d\d-15 · writer\d+"))
    page.locator(f"#{panel} .source a").first.click()
    for number, source in enumerate(sources, 1):
        expect(page.locator(".steps")).to_contain_text(re.compile(rf"{source}(Match|Document) {number} of"))
        page.get_by_role("link", name=re.compile("^Next")).click()


@pytest.mark.parametrize(
    "address",
    [
        "themes?k=3&by=party",
        "describe?words=tea,cofefe",
        "keywords?by=party&control=region",
        "groups?by=party",
        "change?by=date",
        "regress?word=tea&on=party&on=date",
        "senses?word=mouse",
        "passages?word=tea,cofefe",
        "timeline?word=tea",
        "dictionary?seeds=tea",
    ],
)
def test_the_page_says_what_the_command_says(url, cli, folder, monkeypatch, address):
    shown = view(url, f"{address}&{PART}")
    monkeypatch.chdir(folder)
    said = cli(*shlex.split(shown["command"])[1:]).err.splitlines()
    notes = [
        line.removeprefix("Note: ")
        for line in said
        if line.startswith("Note: ") and not re.search("--where|periods of", line)
    ]
    assert shown["opening"] and all(sentence in said for sentence in shown["opening"])
    assert [note.replace("“Hold constant”", "--control") for note in shown["notes"]] == notes
    assert not re.search(
        r"\d{4}\.\d\d\b", json.dumps([panel.get("rows") for panel in shown["panels"] if panel["name"] == "differences"])
    )
    speak_for_themselves = {"word", "group", "field", "passage", "party"}
    for column in (column for panel in shown["panels"] for column in panel.get("columns", ())):
        assert column["meaning"] or column["name"] in speak_for_themselves


def test_a_dictionary_is_made_by_ticking_and_used_in_other_views(page, folder, tmp_path):
    page.goto("/dictionary?seeds=tea,cup&category=drinks")
    page.get_by_label("coffee belongs").check(timeout=60_000)
    page.get_by_label("cup belongs").uncheck()
    page.get_by_role("button", name="Keep the ticked").click()
    _, text = saved_by(page.get_by_role("link", name="as CSV"))
    (expected,) = popvec.describe(
        folder / "in.jsonl", dictionary=write_lines(tmp_path / "drinks.csv", text.splitlines())
    )
    assert (expected.word, expected.entries.keys()) == ("drinks", {"tea", "coffee"})
    for name in ("Describe", "Passages", "Time line", "Word"):
        page.goto("/")
        page.get_by_role("navigation").get_by_role("link", name=name, exact=True).click()
        loaded(page)
        page.get_by_role("checkbox", name="drinks").check()
        page.get_by_role("button", name="Show").click()
        said = "mean of tea and coffee" if name == "Word" else f'"drinks" is used {expected.uses:,} times'
        expect(page.locator("main")).to_contain_text(said, timeout=60_000)


def test_the_menu_keeps_the_category_and_the_part(page, part):
    page.goto(f"/passages?word=tea&dictionary=tea%3Dtea,cup&{PART}")
    expected = len(popvec.concordance(part, "tea|cup"))
    assert count_on(page) == expected
    page.get_by_role("navigation").get_by_role("link", name="Time line").click()
    page.wait_for_url("**/timeline?*")
    assert count_on(page) == expected
    page.get_by_role("navigation").get_by_role("link", name="Themes").click()
    page.wait_for_url("**/themes?*from=1957*")
    loaded(page)
    assert not page.locator(".opening").count()  # long work waits for its button


def test_ticks_last_while_passages_are_read_and_a_category_keeps_its_words(page):
    for seeds, ticked in (("cat,zebra", "dog"), ("cat", "horse")):
        page.goto(f"/dictionary?seeds={seeds}&category=pets")
        page.get_by_label(f"{ticked} belongs").check(timeout=60_000)
        page.locator("#entries td.number a").first.click()
        page.wait_for_url("**/passages?*")
        page.go_back()
        page.get_by_role("button", name="Keep the ticked").click()
        page.wait_for_url("**/categories?*")
    loaded(page)
    assert set(page.locator("tbody td:nth-child(2)").all_inner_texts()) == {"cat", "zebra", "dog", "horse"}


def test_a_selection_says_all_that_limits_it(url):
    keywords = view(url, "keywords?by=party&groups=a&groups=b&control=region")["keywords"]
    shown = view(url, next(it for cell in keywords["rows"][0] for _, it in cell if it and "others" in it))
    assert "region held constant" in shown["limits"] and shown["before_command"] == "These come from the study:"
    sense = view(url, "senses?word=mouse&k=2")["passages1"]["passages"][0]["link"].replace("/document", "passages")
    shown = view(url, sense.replace("word=mouse", "word=the", 1))
    assert shown["limits"].startswith("the documents with sense 1") and shown["passages"]["total"]
    assert "pets, drinks" in view(url, "passages?dictionary=pets%3Dcat&dictionary=drinks%3Dtea")["error"]
    assert "party is a" in view(url, "keywords?by=party&groups=a&groups=b&field=party&value=a")["error"]


def test_the_reader_follows_a_sorted_ranking(url):
    rows = view(url, "scale?low=cat&high=tea&documents.sort=score")["documents"]["rows"]
    first, second = (row[0][0] for row in rows[:2])
    shown = view(url, first[1])
    assert shown["opening"][0].startswith("Document 1 of") and shown["document"]["fields"]["id"] == first[0]
    assert view(url, shown["document"]["matches"]["Next document"])["document"]["fields"]["id"] == second[0]


def test_a_row_has_one_name_and_a_short_span_is_cut_into_days(tmp_path):
    rows = [f'2015-02-{16 + at % 3},"{text}\nmore"' for at, text in enumerate(topical_texts(60))]
    write_lines(tmp_path / "posts.csv", ["date,text", *rows, "2015-02-24,zebra"])
    with explorer(tmp_path, "posts.csv") as url:
        (passage,) = view(url, "passages?word=zebra&from=2015-02-24&to=2015-02-24")["passages"]["passages"]
        assert passage["source"] == view(url, passage["link"])["heading"] == "posts.csv, line 122"
        assert view(url, "about")["moments"] == [f"2015-02-{day}" for day in (16, 17, 18, 24)]


def test_a_broad_table_fits_a_phone(page):
    page.set_viewport_size({"width": 390, "height": 700})
    page.goto("/themes?k=3")
    loaded(page)
    assert page.locator("#themes td").evaluate_all("cells => cells.every(it => it.getBoundingClientRect().right < 390)")
    expect(page.get_by_text("Move the chart sideways")).to_be_visible()


def test_the_first_page_leads_to_themes_and_to_a_report_that_is_saved(page):
    page.goto("/")
    expect(page.locator("main li a").first).to_have_attribute("href", re.compile("^/themes"))
    page.get_by_role("link", name="Make a report").click()
    file_name, text = saved_by(page.get_by_role("link", name="Save the report"))
    assert file_name.endswith(".html")
    assert "Themes by party" in text


def test_describe_takes_two_fields(page):
    page.goto("/describe")
    page.get_by_label(re.compile("^By")).select_option("region")
    page.get_by_label("And by").select_option("date")
    page.get_by_label("Words to count").fill("tea")
    page.get_by_role("button", name="Show").click()
    expect(page.locator("h1")).to_have_text("Uses of tea by region and date", timeout=60_000)
    expect(page.locator(".legend")).to_contain_text("independent sources of evidence")


def test_an_absent_or_rare_word_is_told_with_its_count_and_a_link(url, folder):
    zebras = len(popvec.concordance(folder / "in.jsonl", "zebra"))
    for address, count in (
        (f"senses?word=zebra&{PART}", zebras),
        (f"timeline?word=zebra&{PART}", zebras),
        ("word?word=okapi", 3),
    ):
        answer = view(url, address)
        assert f"{count} times" in answer["error"]
        assert view(url, answer["links"][0][1])["passages"]["total"] == count


def test_a_large_number_is_one_entry(url, folder):
    expected = (folder / "in.jsonl").read_text().count("500,000")
    assert view(url, "passages?word=500,000")["passages"]["total"] == expected
    assert table(url, "describe?words=500,000,+tea&csv=rows")[0]["uses"] == str(expected)


def test_an_axis_places_what_it_can_and_keeps_its_ends(page, url):
    left, right = "cat,dog,horse,tail,paws,furry", "tea,cup,juice,water,kettle,coffee"
    address = f"axis?left={left}&right={right}&words=car,qqqq,sipping,zebra"
    rows = table(url, f"{address}&csv=words")
    assert {row["word"] for row in rows} == {"car", "sipping", "zebra"} and "qqqq" in rows[0]["warnings"]
    assert all(word in rows[0]["about"] for word in f"{left},{right}".split(","))
    page.goto(f"/{address}")
    cats, teas = (
        page.locator("svg text", has_text=words).bounding_box(timeout=60_000) for words in ("cat, dog", "tea, cup")
    )
    assert cats["x"] + cats["width"] < teas["x"]


@pytest.mark.parametrize("address", ["axis?left=cat&right=tea&words=drinkss", "analogy?a=drinks&b=drinking&c=barkin"])
def test_a_guess_from_spelling_gives_an_answer(page, address):
    page.goto(f"/{address}")
    page.get_by_role("link", name="Guess from its spelling").click()
    expect(page.locator("tbody tr").first).to_be_visible()


def test_a_slip_beside_punctuation_gets_a_link_that_answers(page):
    page.goto(f"/word?word={quote('cofefe?')}")
    page.get_by_role("link", name="coffee", exact=True).click()
    expect(page.locator("#neighbours tbody tr").first).to_be_visible()


def test_other_results_have_other_names_and_say_what_was_held(page):
    names = []
    for boxes in ("", "&control=date", "&min_count=30"):
        page.goto(f"/groups?by=party{boxes}")
        file_name, _ = saved_by(page.get_by_role("link", name="as CSV").first)
        names.append(file_name)
        assert (
            ("date held constant" in page.locator("h1").inner_text())
            == ("date-held" in names[-1])
            == ("control" in boxes)
        )
    assert len(set(names)) == 3


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("No word occurs 5 times. Lower --min-count, or give more text.", "No word occurs 5 times. Give more text."),
        ("There is a model. Write elsewhere with -o, or pass --force.", "There is a model."),
        ("No use is near. Give more text, or a --model.", "No use is near. Give more text."),
        ("It is Latin-1. Pass --encoding, or --no-extract.", "It is Latin-1. Pass --encoding, or --no-extract."),
    ],
)
def test_advice_names_only_flags_that_explore_has(message, expected):
    assert followable(message) == expected


def test_a_start_and_a_view_give_only_advice_that_can_be_followed(cli, tmp_path):
    write_lines(tmp_path / "tiny.jsonl", [json.dumps({"id": 1, "side": side, "text": "a b c"}) for side in "xy"])
    assert cli("explore", "tinny", "--save", "kept").failed("no such file or folder")
    assert cli("explore", "tiny.jsonl", "--save", ".").failed("Name a new folder for --save")
    with explorer(tmp_path, "tiny.jsonl") as url:
        assert view(url, "search?query=a")["hits"]["total"] == 2
        assert not re.search(
            r" --?[a-z]",
            view(url, "keywords?by=side")["error"] + view(url, "themes?k=9")["error"].replace("--split", ""),
        )


def test_a_saved_start_survives_a_slip_further_fields_and_a_move(tmp_path):
    (project := tmp_path / "project").mkdir()
    write_lines(project / "a.txt", topical_texts(100))
    write_lines(project / "about.csv", ["file,year", "a.txt,1999"])

    def start(folder, dating, **options):
        return open_subject(folder / "a.txt", None, folder / "kept", dating, options)

    with pytest.raises(popvec.InputError, match="yaer"):
        start(project, {"by": "yaer"})
    assert not (project / "kept").exists()
    digest = start(project, {}).model.counts_digest
    assert "year" in start(project, {}, metadata=project / "about.csv").corpus.fields
    moved_to = project.rename(tmp_path / "renamed")
    again = start(moved_to, {}, metadata=moved_to / "about.csv")
    assert again.model.counts_digest == digest and not again.notes


POEM = "THE TIGER\n\nTiger, tiger, burning bright\nIn the forests of the night,\nWhat immortal hand or eye\n\n"


@pytest.mark.parametrize("split", ["line", "paragraph", "file"])
def test_verse_and_headings_keep_their_form(tmp_path, split):
    prose = "\n\n".join(f"{text} {text}." for text in topical_texts(40))
    (tmp_path / "book.txt").write_text(POEM + prose)
    shown = Views(open_subject(tmp_path / "book.txt", None, None, {}, {"split": split}))
    paragraphs = shown.answer("document", Query(shown.subject, [("record", "0")])).more["document"]["paragraphs"]
    verse = ["line", "line", "prose"] if split == "line" else ["verse"]
    assert [paragraph["form"] for paragraph in paragraphs] == ["heading", *verse, *["prose"] * 40]
    assert split == "line" or "bright\nIn the" in paragraphs[1]["pieces"][0][0]


def test_whole_texts_are_ranked_and_read_to_both_ends(browser, tmp_path):
    (tmp_path / "books").mkdir()
    for topic in ("drink", "animal", "vehicle"):
        paragraphs = [text for text in topical_texts(300) if topic_of(text) == topic]
        write_lines(
            tmp_path / "books" / f"{topic}.txt",
            ["Opening words.", *paragraphs[:50], "Zebra.", *paragraphs[50:], "Closing words."],
        )
    with explorer(tmp_path, "books") as url, browser.new_page() as page:
        page.goto(url.replace("?", "scale?low=cat&high=tea&"))
        expect(page.locator("#texts td:first-child")).to_have_text(
            [re.compile(it) for it in ("drink", "vehicle", "animal")], timeout=60_000
        )
        page.locator("#texts a", has_text="drink").click()
        page.get_by_role("link", name="Next document").click()
        expect(page.locator(".steps strong")).to_contain_text("vehicle.txt")
        page.goto(url.replace("?", "document?word=zebra&item=0&"))
        for name, words in (("End", "Closing words."), ("Beginning", "Opening words.")):
            page.locator(".steps").get_by_role("link", name=name).click()
            expect(page.get_by_text(words)).to_be_in_viewport()


def test_a_cancelled_study_stops_even_if_a_reloaded_page_had_asked_too(url):
    (server,) = [
        it
        for it in psutil.Process().children()
        if "in.jsonl" in it.cmdline() and Path(it.cwd()).name.startswith("linked")
    ]
    address = "/api/regress?word=the&on=party&on=region&on=date&unit=document&shuffles=99999"
    for page in ["before-the-reload", *["after"] * 5]:
        assert b"pending" in get(url, f"{address}&page={page}")[1]
    get(url, f"{address}&page=after&cancel=1")
    time.sleep(2)
    spent = sum(server.cpu_times()[:2])
    time.sleep(0.5)
    assert sum(server.cpu_times()[:2]) - spent < 0.1
