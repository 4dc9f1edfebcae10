import csv
import json
import os
import shlex
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote, urlsplit
from xml.etree import ElementTree

import pytest
from exploring import *  # noqa: F403 (with its fixtures)
from exploring import MARKUP, explorer, get, loaded, saved_by, table, uses, view
from helpers import TOPICS, snapshot, topical_texts, write_lines
from playwright.sync_api import expect

import popvec
from popvec.explorer import reader, views
from popvec.explorer.forms import View
from popvec.explorer.opening import open_subject
from popvec.explorer.panels import Shown
from popvec.explorer.query import Query
from popvec.explorer.views import Views


def test_a_word_is_found_and_followed_by_keyboard_alone(page, folder):
    page.goto("/")
    expect(page.locator("h1")).to_have_text("in.jsonl")
    page.keyboard.type("Te")
    expect(page.locator("#completions option")).to_have_attribute("value", "tea")
    page.keyboard.type("a")
    page.keyboard.press("Enter")
    expected = [neighbour.word for neighbour in popvec.load(folder / "model").similar("tea", 20)]
    expect(page.locator("#neighbours tbody td:first-child")).to_have_text(expected)
    expect(page.locator("#map svg a").first).to_be_visible()
    expect(page.locator("#horizon")).to_contain_text("Spelling does not count here")
    following = page.locator("#horizon svg a").first
    word = following.get_attribute("aria-label")
    following.press("Enter")
    expect(page.locator("h1")).to_have_text(word)
    page.go_back()
    expect(page.locator("h1")).to_have_text("Tea")


@pytest.mark.parametrize(
    "address",
    [
        f"/word?word={quote(MARKUP)}",
        "/pair?a=tea&b=绿茶",
        "/analogy?a=cat&b=dog&c=tea",
        f"/axis?left=tea,قهوة&right=cat,dog&words={quote(MARKUP)},horse",
        "/passages?word=قهوة",
        "/timeline?word=tea",
        "/change?by=date&period=25",
        "/groups?by=side&control=date&period=25",
        "/senses?word=the&k=3&by=side",
        "/scale?low=tea,cup&high=cat&by=date&period=10",
        "/describe?by=date&words=tea,the+cat",
        "/keywords?by=side&from=1960",
        "/regress?word=tea&on=side&on=date",
        "/search?query=绿茶+cup",
        "/themes?by=side",
    ],
)
def test_each_view_fits_a_narrow_window_keeps_text_as_text_saves_and_shows_its_command(
    page, address, cli, folder, monkeypatch
):
    page.set_viewport_size({"width": 340, "height": 700})
    page.goto(address)
    loaded(page)
    monkeypatch.chdir(folder)
    assert cli(*shlex.split(page.locator(".command code").inner_text())[1:]).code == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 340 and not page.locator("img, .error").count()
    sizes = (
        "all => all.map(it => parseFloat(getComputedStyle(it).fontSize) * Math.hypot(it.getScreenCTM().a, "
        "it.getScreenCTM().b))"
    )
    assert min(page.locator(".chart svg text").evaluate_all(sizes), default=9) >= 8.5
    for kind in ["SVG", "CSV"][address.startswith(("/passages", "/search")) :]:
        file_name, text = saved_by(page.get_by_role("link", name=f"as {kind}").last)
        assert "Corpus: in.jsonl" in text and file_name.startswith(urlsplit(address).path[1:])
        if kind == "SVG":
            tags = [element.tag.partition("}")[2] for element in ElementTree.fromstring(text).iter()]
            assert "text" in tags and "img" not in tags
        else:
            rows = list(csv.reader(text.splitlines()))
            assert len(rows) > 2 and not any(cell.startswith("=") for row in rows for cell in row)


def test_a_misspelt_word_leads_to_the_right_one(page):
    page.goto("/pair?a=tez&b=dog")
    expect(page.get_by_role("alert")).to_contain_text("not in the model")
    page.get_by_role("link", name="tea", exact=True).click()
    expect(page.locator("h1")).to_contain_text("tea and dog")


@pytest.mark.parametrize(
    "address",
    [
        "/word?word=cofefe",
        "/passages?word=cofefe",
        "/timeline?word=cofefe",
        "/senses?word=cofefe",
        "/axis?left=cofefe&right=cat",
        "/pair?a=tea+cofefe&b=cat",
        "/passages?word=the+cofefe",
        "/scale?low=cofefe&high=cat",
    ],
)
def test_a_slip_gets_a_link_in_any_view(page, address):
    page.goto(address)
    expect(page.get_by_role("link", name="coffee", exact=True)).to_have_attribute(
        "href", address.replace("cofefe", "coffee")
    )
    assert not page.locator("#neighbours").count()


def test_blank_boxes_dark_themes_unknown_addresses_and_the_way_back(page):
    for address in ("/word?word=+", "/axis?left=+&right=cat", "/search?query=+"):
        page.goto(address)
        expect(page.get_by_role("alert")).to_contain_text("” is empty")
        expect(page.get_by_role("link", name="Analogy")).to_be_visible()
    if page.context.browser.browser_type.name == "chromium":
        page.emulate_media(color_scheme="dark")
        expect(page.locator("body")).to_have_css("background-color", "rgb(20, 24, 27)")
        page.emulate_media(color_scheme="light")
    assert page.goto("/nowhere").status == 404
    page.get_by_role("link").click()
    expect(page.locator("h1")).to_have_text("in.jsonl")

    page.set_viewport_size({"width": 390, "height": 500})
    page.goto("/word?word=tea")
    loaded(page)
    words = page.locator("#contexts td:first-child bdi").filter(has_not_text=MARKUP)
    assert set(words.evaluate_all("all => all.map(word => word.getClientRects().length)")) == {1}
    another = words.filter(has_not_text="tea").last
    another.scroll_into_view_if_needed()
    place = page.evaluate("scrollY")
    another.click()
    expect(page.locator("h1")).not_to_have_text("tea")
    page.go_back()
    loaded(page)
    assert page.evaluate("scrollY") == place > 300
    page.keyboard.press("/")
    expect(page.get_by_label("Word", exact=True)).to_be_focused()
    expect(page.get_by_label("Word", exact=True)).to_be_in_viewport()


def test_every_use_can_be_reached_from_a_period_a_point_or_a_rate(page, records):
    page.goto("/passages?word=tea")
    page.get_by_role("button", name="Last").first.click()
    expect(page.get_by_role("status").first).to_contain_text(f"to {uses(records, 'tea')} of {uses(records, 'tea')}.")
    page.goto("/timeline?word=tea")
    page.get_by_role("link", name="1950-1954").click()
    page.get_by_label("Where the field").select_option("side")
    page.get_by_role("checkbox", name="x (").check()
    page.get_by_label("Condition").select_option("is not")
    page.get_by_role("button", name="Show").click()
    page.wait_for_url("**except=1*")
    page.get_by_role("button", name="Show").click()  # and the filters survive
    expected = uses(records, "tea", lambda record: record["date"][-4:] < "1955" and record["side"] == "y")
    expect(page.locator("#passages li")).to_have_count(expected)
    page.goto("/groups?by=side&from=1960")
    word = page.locator("#ranking td").first.inner_text(timeout=60_000)
    page.locator("#every_word svg a[aria-label=cat]").first.dispatch_event("click")
    expect(page.locator("h1")).to_have_text("cat")
    page.go_back()
    page.locator("#ranking td.number a").nth(1).click()
    expected = uses(records, word, lambda record: record["date"][-4:] >= "1960" and record["side"] == "y")
    expect(page.locator(".opening")).to_contain_text(f"is used {expected:,} time")


@pytest.mark.parametrize(
    "name", ["describe", "keywords", "groups", "change", "regress", "senses", "timeline", "themes"]
)
def test_each_form_runs_as_it_comes(page, name):
    page.goto(f"/{name}")
    loaded(page)
    for box in page.locator("input[required], input[name=word]").all():
        box.fill("tea")
    if name == "groups":
        page.get_by_text("More options").click()
        page.get_by_role("checkbox", name="date").check()
    page.get_by_role("button", name="Show").click()
    expect(page.locator("tbody tr").first).to_be_visible(timeout=60_000)
    assert page.locator(".opening").inner_text() and not page.locator(".error").count()


def test_a_table_is_sorted_searched_and_paged_but_saved_whole(page, url, folder):
    found = popvec.scale(folder / "model", folder / "in.jsonl", "cat", "tea")
    page.goto("/scale?low=cat&high=tea")
    first = page.locator("#documents tbody tr").first
    expect(first).to_contain_text(f"{max(row.score for row in found):.3f}", timeout=60_000)
    page.get_by_role("button", name="Last").click()
    expect(page.locator("#documents tbody tr").last).to_contain_text(f"{min(row.score for row in found):.3f}")
    page.get_by_role("button", name="score").click()
    expect(page.locator("th[aria-sort=descending]")).to_have_text("score")
    page.get_by_role("button", name="score").click()
    expect(first).to_contain_text(f"{min(row.score for row in found):.3f}")
    page.get_by_label("Find in Documents").fill(":111")
    sought = sum(":111" in row.id for row in found)
    expect(page.locator("#documents tbody tr")).to_have_count(sought)
    page.reload()
    expect(page.locator("#documents tbody tr")).to_have_count(sought)
    _, text = saved_by(page.get_by_role("link", name="as CSV"))
    assert len(text.splitlines()) == len(found) + 1


def test_saved_passages_are_all_there_with_offsets_that_fit(url, records):
    rows = table(url, f"passages?word={quote('绿茶')}&field=side&value=x&csv=passages")
    assert len(rows) == uses(records, "绿茶", lambda record: record["side"] == "x") > 50
    assert {row["text"][int(row["start"]) : int(row["end"])] for row in rows} == {"绿茶"}
    assert any(row["text"].startswith("'=") for row in rows) and {row["side"] for row in rows} == {"x"}


def test_a_senses_most_typical_passages_come_first(page, url, folder):
    found = popvec.senses(folder / "in.jsonl", "the", k=3, model=folder / "model")
    shown = view(url, "senses?word=the&k=3")
    for row in found:
        assert shown[f"passages{row.sense}"]["passages"][0]["text"] == row.passages[0].text
        assert len(table(url, f"senses?word=the&k=3&csv=passages{row.sense}")) == row.uses
    page.goto("/senses?word=the&k=3")
    page.locator("#senses tbody tr").last.get_by_role("link").first.click()
    expect(page.locator("#passages li").first).to_contain_text(found[-1].passages[0].text)


def test_what_is_typed_means_the_same_in_every_view(url):
    for typed in ("tea cup", '"tea cup"', "“Tea  cup”", "tea, cup"):
        word, score = view(url, f"word?word={typed}")["neighbours"]["rows"][0]
        assert view(url, score[0][1])["heading"].endswith(f"{word[0][0]}: {score[0][0]}")
        assert "mean of" in " ".join(view(url, f"analogy?a=cat&b=dog&c={typed}")["closing"])
    counts = {view(url, f"passages?word={typed}")["passages"]["total"] for typed in ("tea cup", '"Tea cup"')}
    assert counts == {int(table(url, "describe?words=tea+cup&csv=rows")[0]["uses"])}


def test_an_axis_says_its_sign_and_is_drawn_whole(url, folder):
    model = popvec.load(folder / "model")
    rows = table(url, "axis?left=cat&right=tea&words=dog,cup&csv=words")
    expected = popvec.bias(model, ["cup", "dog"], a=["tea"], b=["cat"])
    assert [float(row["score"]) for row in rows] == pytest.approx([row.score for row in expected], abs=1e-5)
    assert rows[0]["word"] == "cup" and "Above 0 is nearer tea" in rows[0]["about"]


@pytest.mark.parametrize("count", [70, 900])
def test_no_plot_drops_rows(count):
    found = popvec.describe([{"text": "a b", "name": f"n{number}"} for number in range(count)], by="name", words="a")
    (axes,) = found.plot().axes
    assert len(axes.collections[-1].get_offsets()) == count and 70 <= len(axes.get_yticks()) <= 400


def test_a_word_near_itself_needs_another_use(url, folder, records):
    window, expected = popvec.load(folder / "model").settings.window, 0
    for words in (record["text"].split() for record in records):
        places = [at for at, word in enumerate(words) if word == "tea"]
        expected += sum(any(0 < abs(at - other) <= window for other in places) for at in places)
    assert 0 < view(url, "passages?word=tea&near=tea")["passages"]["total"] == expected < uses(records, "tea")


@pytest.mark.parametrize(
    ("address", "said"),
    [
        ("passages?word=tea&value=x", "Choose the field"),
        ("passages?word=tea&field=side&value=z", "There are: "),
        ("groups?by=side&groups=x", "“Groups” must name two"),
        ("change?period=100", "make “Period” shorter"),
        ("senses?word=tea&k=many", "“How many” takes a whole number"),
        ("describe?from=2050", "No document lies in that part"),
        ("document?record=999999", "no such document"),
        ("wider?at=1&length=200&reach=9", "no such passage"),
    ],
)
def test_messages_use_the_forms_labels(url, address, said):
    assert said in view(url, address)["error"]


@pytest.fixture
def books(tmp_path):
    """Twelve dated books and one that is not, with the fields that catalogues have."""
    (tmp_path / "books").mkdir()
    rows = ["file,date,party,sha256,source_url"]
    for number in range(13):
        paragraphs = [f"Chapter {number}.", *topical_texts(150, seed=number)]
        paragraphs[100] += " Zebra crossing" * (number in (3, 12))
        (tmp_path / "books" / f"{number:02}.txt").write_text("\n\n".join(paragraphs))
        date = f"2020-{number + 1:02}-15" if number < 12 else ""
        rows.append(f"{number:02}.txt,{date},{'ab'[number % 2]},{number:064x},https://example.org/{number}")
    write_lines(tmp_path / "about.csv", rows)
    return "books", "--metadata", "about.csv"


@pytest.mark.parametrize("split", [(), ("--split", "file")])
def test_a_passage_widens_in_place_and_opens_its_whole_text(browser, books, tmp_path, split):
    with explorer(tmp_path, *books, *split) as url, browser.new_page() as page:
        page.goto(url.replace("?", "passages?word=zebra&"))
        first, second = (page.locator("#passages li p:first-child").nth(number) for number in (0, 1))
        before = second.inner_text()
        page.get_by_role("button", name="Wider").first.click()
        expect(first).to_contain_text(topical_texts(150, seed=3)[101])
        assert second.inner_text() == before and "token" not in page.url
        page.locator(".source a").first.click()
        expect(page.locator("mark.current")).to_be_in_viewport()
        expect(page.locator("article > p[dir]")).to_have_text((tmp_path / "books/03.txt").read_text().split("\n\n"))
        expect(page.locator("dl")).to_contain_text("2020-04-15")
        page.get_by_role("link", name="Next match").click()
        expect(page.locator("article")).to_contain_text("Chapter 12.")
        assert not page.get_by_role("link", name="Next match").count()
        hit = view(url, "search?query=zebra")["hits"]["passages"][0]["link"]
        assert "Document 1 of" in view(url, hit)["opening"][0]


@pytest.mark.parametrize("split", ["paragraph", "file"])
def test_a_long_book_is_read_in_parts_that_lose_nothing(books, tmp_path, monkeypatch, split):
    monkeypatch.setattr(reader, "PART_BYTES", 2000)
    shown = Views(open_subject(tmp_path / "books", None, None, {}, {"split": split}))

    def read(**boxes):
        answer = shown.answer("document", Query(shown.subject, [(name, str(it)) for name, it in boxes.items()]))
        return ["".join(text for text, _ in it["pieces"]).strip() for it in answer.more["document"]["paragraphs"]]

    book = (tmp_path / "books/00.txt").read_text()
    parts = [read(record=0, part=number) for number in range(len(book) // 2000 + 1)]
    assert len(parts) > 3 and [text for part in dict.fromkeys(map(tuple, parts)) for text in part] == book.split("\n\n")
    assert any("Zebra" in text for text in read(item=0, word="zebra"))


def test_lists_suit_their_boxes_and_a_time_line_hides_nothing(books, tmp_path):
    with explorer(tmp_path, *books) as url:
        about = view(url, "about")
        assert about["suited"]["dates field"] == ["date"] and about["suited"]["groups field"] == ["party", "file"]
        assert [length for length, _ in about["lengths"]["date"]] == ["week", "month", "quarter"]
        assert all("error" not in view(url, address) for _, address in about["questions"])
        rare = view(url, "timeline?word=zebra&period=quarter")
        assert [row[1][0][0] for row in rare["periods"]["rows"]] == ["0", "1", "0", "0"]
        assert "1 of its 2 uses have no date" in " ".join(rare["notes"])
        for period in ("week", "month", "quarter"):
            name, count, *_ = view(url, f"timeline?word=tea&period={period}")["periods"]["rows"][1]
            assert view(url, name[0][1])["passages"]["total"] == int(count[0][0])


def test_one_date_is_not_offered_as_the_corpuss_dates(tmp_path):
    write_lines(tmp_path / "in.jsonl", (json.dumps({"date": "2015-05-12", "text": text}) for text in topical_texts()))
    with explorer(tmp_path, "in.jsonl") as url:
        offered = view(url, "about")["views"]
    assert "passages" in offered and not {"timeline", "change"} & set(offered)


def test_a_second_start_is_the_same_explorer_whatever_became_of_the_text(books, tmp_path, cli):
    saving = *books, "--save", "kept"
    with explorer(tmp_path, *saving) as url:
        about, asked = view(url, "about"), "passages?word=zebra&field=party&value=b"
        passages, before = view(url, asked), snapshot(tmp_path / "kept" / "corpus").keys()
        (tmp_path / "books" / "03.txt").write_text("All new.")
        assert view(url, "passages?word=zebra")["passages"]["total"] == 2
    write_lines(tmp_path / "books" / "new.txt", ["Later."])
    for start in (saving, ["kept"], ["kept", "--corpus", "books"]):
        with explorer(tmp_path, *start) as url:
            again = view(url, "about")
            assert again | {"notes": []} == about | {"notes": []} and view(url, asked) == passages
            assert "03.txt" in " ".join(again["notes"]) and "new.txt" in " ".join(again["notes"])
    assert {name for name in before if "data-" in str(name)} < snapshot(tmp_path / "kept" / "corpus").keys()
    assert cli("similar", tmp_path / "kept", "tea").code == 0
    other = cli("explore", tmp_path / "books", "--keep-case", "--save", tmp_path / "kept")
    assert other.failed("already", "other options")


def test_a_file_that_cannot_be_read_is_left_out_and_named_on_the_first_page(tmp_path):
    (tmp_path / "texts").mkdir()
    write_lines(tmp_path / "texts" / "good.txt", topical_texts())
    (tmp_path / "texts" / "damaged.pdf").write_text("%PDF-1.4 and no more")
    with explorer(tmp_path, "texts") as url:
        notes = " ".join(view(url, "about")["notes"])
        assert "damaged.pdf" in notes and "--skip-bad-files" not in notes
        assert view(url, "passages?word=tea")["passages"]["total"] > 0


def test_a_tab_saves_its_result_after_a_restart(books, tmp_path, browser):
    with browser.new_context() as tabs:
        with explorer(tmp_path, *books, "--save", "kept") as url:
            (page := tabs.new_page()).goto(url.replace("?", "describe?by=party&"))
            loaded(page)
        page.get_by_role("link", name="as CSV").click()
        expect(page.get_by_role("alert")).to_contain_text("not answering")
        with explorer(tmp_path, "kept", port=urlsplit(url).port) as url:
            page.get_by_role("link", name="as CSV").click()
            expect(page.get_by_role("alert").first).to_contain_text("private")
            tabs.new_page().goto(url)
            _, text = saved_by(page.get_by_role("link", name="as CSV"))
            assert len(text.splitlines()) == 3


def test_a_start_that_fails_says_so_in_the_terminal(cli, books, tmp_path, folder):
    (tmp_path / "empty").mkdir()
    for start in (["empty"], ["books", "--metadata", "abot.csv"], [*books, "--by", "party"]):
        result = cli("explore", *start)
        assert result.code and "Exploring" not in result.err and start[-1] in result.err
    assert cli("explore", "books", "--save", folder / "model").failed("already", "not of this text")


def test_only_the_secret_opens_it_and_the_browser_gets_one_that_is_good_once(folder, tmp_path):
    opened, script = (
        tmp_path / "opened",
        "import os, sys; open('o', 'w').write(sys.argv[2]); os.rename('o', sys.argv[1])",
    )
    env = os.environ | {"BROWSER": shlex.join([sys.executable, "-c", script, str(opened), "%s"])}
    with explorer(tmp_path, folder / "model", env=env) as url:
        root = url.partition("?")[0]
        for path in ("/", "/api/about", "/page/main.js", "/nowhere"):
            assert get(root, path)[0] == get(f"{root}?token=%C3%A9", path)[0] == 403
        while not opened.exists():
            time.sleep(0.05)
        assert [get(opened.read_text(), "/")[0] for _ in range(2)] == [200, 403] and get(url, "/")[0] == 200


def test_the_cookie_that_other_ports_get_opens_nothing_of_the_corpus(url, page):
    root, _, token = url.partition("?token=")
    (cookie,) = page.context.cookies()
    stolen = {"Cookie": f"{cookie['name']}={cookie['value']}"}
    assert token not in cookie["value"] and get(root, "/api/about", headers=stolen)[0] == 403
    status, html = get(root, "/", headers=stolen)
    assert status == 200 and token.encode() not in html
    assert get(root, "/", headers={"Cookie": f"{cookie['name']}=x"})[0] == 403
    for given, status in ((token, 200), (cookie["value"], 403), ("", 403)):
        assert get(root, "/api/about", headers={"Authorization": f"Bearer {given}"})[0] == status


@pytest.fixture
def slow_views(folder, monkeypatch):
    """Views with one that runs until it is let go, and a list of the runs that began and that were stopped."""
    finish, events = threading.Event(), []

    def slow(query, _):
        events.append("began")
        try:
            while not finish.wait(0.01):
                query.resources["progress"]("Counting", 0.5)
        except popvec.PopvecError:
            events.append("stopped")
            raise
        return Shown(query.text("n"))

    monkeypatch.setitem(views.VIEWS, "slow", View("", "", slow, {}, is_long=True))
    shown = Views(open_subject(folder / "model", None, None, {}, {}))
    yield lambda **boxes: shown.answer("slow", Query(shown.subject, boxes.items())), finish, events
    finish.set()


def test_work_stops_only_when_every_tab_has_cancelled(slow_views):
    ask, _, events = slow_views
    pending = {"pending": {"stage": "Counting", "share": 0.5}}
    assert ask(page="one") == ask(page="two") == pending
    ask(page="one", cancel="1")
    assert ask(page="two") == pending and events == ["began"]
    ask(page="two", cancel="1")
    deadline = time.monotonic() + 30
    while len(events) < 2 and time.monotonic() < deadline:
        time.sleep(0.01)
    assert ask(page="one") == pending and events == ["began", "stopped", "began"]


def test_five_studies_at_once_take_turns_and_all_end(slow_views):
    ask, finish, events = slow_views
    stages = [ask(n=n, page=n)["pending"]["stage"] for n in "12345"]
    assert stages[:2] == ["Counting"] * 2 and len(events) == 2
    finish.set()
    assert [ask(n=n).heading for n in "12345"] == list("12345") and events == ["began"] * 5


def test_another_tools_vectors_serve_the_views_of_words(folder, tmp_path):
    popvec.load(folder / "model").export(tmp_path / "a.txt")
    with explorer(tmp_path, "a.txt") as url:
        assert view(url, "word?word=tea")["neighbours"]["rows"]
        assert list(view(url, "about")["views"]) == ["word", "pair", "analogy", "axis"]
        assert "--corpus" in view(url, "senses?word=tea")["error"]


def test_passages_and_time_lines_are_the_corpuss(url, records):
    shown = view(url, "passages?word=TEA")["passages"]
    assert shown["total"] == uses(records, "tea")
    for passage in shown["passages"]:
        record = records[int(passage["source"].split()[-1]) - 1]
        assert passage["text"].strip("…") in record["text"] and passage["about"] == [record["date"]]
    periods = table(url, "timeline?word=cat&csv=periods")
    assert [row["period"][:4] for row in periods] == list(map(str, range(1950, 2000, 5)))
    assert all(set(row["neighbours"].split(", ")) <= set(TOPICS["animal"]) for row in periods)


def test_the_server_refuses_other_names_and_large_requests(url):
    assert urlsplit(url).hostname == "127.0.0.1" and get(url, "/", headers={"Host": "localhost:1"})[0] == 200
    assert get(url, "/api/about", headers={"Host": "other.test"})[0] == 400
    assert get(url, "/api/word?word=" + "a" * 9000)[0] == 414
    assert get(url, "/api/word?word=" + "a" * 300)[0] == 400
    assert get(url, "/api/about", "POST", body=b"x")[0] == 413
    assert get(url, "/page/../server.py")[0] == 404


def test_twenty_clients_get_the_answers_that_one_does(url):
    paths = [f"/api/{view}?word={word}" for word in TOPICS["animal"] for view in ("word", "timeline", "passages")]
    paths += [f"/api/{study}" for study in ("change", "groups?by=side", "keywords?by=side", "senses?word=the")]
    with ThreadPoolExecutor(20) as pool:
        together = list(pool.map(lambda path: get(url, path), paths))
    assert together == [get(url, path) for path in paths] and {status for status, _ in together} == {200}


def test_a_port_in_use_is_named(cli, url, folder):
    assert cli("explore", folder / "model", "--port", urlsplit(url).port).failed("another --port")
