import csv
import http.client
import json
import os
import random
import re
import shlex
import shutil
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import quote, urlsplit
from xml.etree import ElementTree

import pytest
from helpers import TOPICS, command, snapshot, topical_texts, write_lines
from playwright.sync_api import expect, sync_playwright

import popvec
from popvec.explorer.query import Query
from popvec.explorer.views import Views

MARKUP, FORMULA = "<img/src=x/onerror=alert(1)>", "=1+1"
RENAMED = {"kettle": MARKUP, "juice": FORMULA, "water": "绿茶", "thirsty": "قهوة"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("explored"), random.Random(0)
    texts = [" ".join(RENAMED.get(word, word) for word in text.split()) for text in topical_texts()]
    write_lines(
        folder / "in.jsonl",
        (json.dumps({"date": f"3 May {rng.randint(1950, 1999)}", "side": rng.choice("xy"), "text": t}) for t in texts),
    )
    popvec.build(folder / "in.jsonl", tokens="whitespace", dim=8, output=folder / "model")
    return folder


@pytest.fixture(scope="module")
def url(folder):
    before = snapshot(folder / "model")
    call = command("explore", "model", "--corpus", "in.jsonl", "--port", 0, "--no-browser", "--json", "-q")
    with subprocess.Popen(call, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield json.loads(server.stdout.readline())["url"]
        finally:
            server.send_signal(signal.SIGINT)
        assert "Traceback" not in server.stderr.read() and server.wait(60) == 0
    assert snapshot(folder / "model") == before and len(list(folder.iterdir())) == 2


@pytest.fixture(scope="module")
def browser():
    if not (chromium := os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium on the PATH, or in CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser, url):
    """Fails a test in which the page has an error, opens a dialog or asks anything of another server."""
    page, faults = browser.new_page(base_url=url), []
    page.on("pageerror", faults.append)
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.url.removeprefix("blob:").startswith(url) or faults.append(request.url))
    yield page
    page.close()
    assert not faults


def get(url, path, method="GET", **options):
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=60)
    connection.request(method, path, **options)
    response = connection.getresponse()
    return response.status, response.read()


def test_a_word_is_found_and_followed_by_keyboard_alone(page, folder):
    page.goto("/")
    expect(page.locator("h1")).to_have_text("model")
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
        f"/axis?left=tea,قهوة&right=cat+dog&words={quote(MARKUP)},horse",
        "/passages?word=قهوة",
        "/timeline?word=tea",
        "/change?by=date&period=25",
        "/groups?by=side&control=date&period=25",
        "/senses?word=the&k=3&by=side",
        "/scale?low=tea,cup&high=cat&by=date&period=10",
        "/search?query=绿茶+cup",
    ],
)
def test_each_view_fits_a_narrow_window_keeps_text_as_text_saves_and_shows_its_command(
    page, address, cli, folder, monkeypatch
):
    page.set_viewport_size({"width": 340, "height": 700})
    page.goto(address)
    expect(page.locator("main")).to_have_attribute("aria-busy", "false", timeout=60_000)
    monkeypatch.chdir(folder)
    assert cli(*shlex.split(page.locator(".command code").inner_text())[1:]).code == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 340 and not page.locator("img, .error").count()
    for kind in ["SVG", "CSV"][address.startswith("/passages") :]:
        with page.expect_download() as saved:
            page.get_by_role("link", name=f"as {kind}").last.click()
        text = Path(saved.value.path()).read_text(encoding="utf-8")
        assert "Corpus: in.jsonl" in text and saved.value.suggested_filename.startswith(urlsplit(address).path[1:])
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
    ],
)
def test_a_slip_gets_a_link_in_any_view(page, address):
    page.goto(address)
    if "axis" in address:
        expect(page.get_by_role("alert")).to_contain_text("Words at one end")
    expect(page.get_by_role("link", name="coffee", exact=True)).to_have_attribute(
        "href", address.replace("cofefe", "coffee")
    )
    assert not page.locator("#neighbours").count()


def test_blank_boxes_dark_themes_unknown_addresses_and_the_way_back(page):
    page.emulate_media(color_scheme="dark")
    for address in ("/word?word=+", "/axis?left=+&right=cat", "/search?query=+"):
        page.goto(address)
        expect(page.get_by_role("alert")).to_have_text("Type a word.")
        expect(page.get_by_role("link", name="Analogy")).to_be_visible()
    expect(page.locator("body")).to_have_css("background-color", "rgb(20, 24, 27)")
    assert page.goto("/nowhere").status == 404
    page.get_by_role("link").click()
    expect(page.locator("h1")).to_have_text("model")

    page.set_viewport_size({"width": 390, "height": 500})
    page.goto("/word?word=tea")
    expect(page.locator("main")).to_have_attribute("aria-busy", "false")
    words = page.locator("#contexts td:first-child bdi")
    assert set(words.evaluate_all("all => all.map(word => word.getClientRects().length)")) == {1}
    another = words.filter(has_not_text="tea").last
    another.scroll_into_view_if_needed()
    place = page.evaluate("scrollY")
    another.click()
    expect(page.locator("h1")).not_to_have_text("tea")
    page.go_back()
    expect(page.locator("main")).to_have_attribute("aria-busy", "false")
    assert page.evaluate("scrollY") == place > 300


def test_every_use_can_be_reached_from_a_period_a_point_or_a_rate(page, url, folder):
    records = [json.loads(line) for line in (folder / "in.jsonl").read_text().splitlines()]

    def uses(word, test=lambda _: True):
        return sum(
            f" {record['text']} ".replace(" ", "  ").count(f" {word} ".replace(" ", "  ")[1:-1])
            for record in records
            if test(record)
        )

    page.goto("/passages?word=tea")
    page.get_by_role("link", name="Last").first.click()
    expect(page.locator("#passages .hint")).to_contain_text(f"to {uses('tea')} of {uses('tea')}.")
    page.get_by_role("link", name="Wider").first.click()
    expect(page).to_have_url(re.compile("offset=.*context=270"))
    page.goto("/timeline?word=tea+cup")
    page.get_by_role("link", name="1950-1954").click()
    expect(page.locator("h1")).to_have_text("tea cup")
    page.goto("/passages?word=tea&from=1950&to=1954&field=side&value=X")
    expected = uses("tea", lambda record: record["date"][-4:] < "1955" and record["side"] == "x")
    expect(page.locator("#passages li")).to_have_count(expected)
    page.goto("/groups")
    page.get_by_label("The field of groups").select_option("side")
    page.get_by_role("button", name="Show").click()
    word = page.locator("#ranking td").first.inner_text(timeout=60_000)
    page.locator("#every_word svg a[aria-label=cat]").first.dispatch_event("click")
    expect(page.locator("h1")).to_have_text("cat")
    page.go_back()
    page.locator("#ranking td:nth-child(8) a").first.click()
    expect(page.locator("#passages .hint")).to_contain_text(f"of {uses(word, lambda record: record['side'] == 'y')}.")


def test_long_work_reports_its_progress_and_stops_when_cancelled():
    def endless(progress):
        while True:
            progress("Counting", 0.5)
            time.sleep(0.01)

    views = Views(endless)
    assert views.answer("about", Query(wait="no")).data == {"pending": {"stage": "Counting", "share": 0.5}}
    with pytest.raises(popvec.PopvecError, match="cancelled"):
        views.answer("about", Query(cancel="1"))


@pytest.mark.parametrize("kind", ["text", "vectors"])
def test_text_without_a_model_and_another_tools_vectors(kind, browser, folder, tmp_path):
    (tmp_path / "books").mkdir()
    write_lines(tmp_path / "books" / "a.txt", topical_texts())
    popvec.load(folder / "model").export(tmp_path / "a.txt")
    call = command("explore", {"text": "books", "vectors": "a.txt"}[kind], "--port", 0, "--no-browser", "--json")
    with subprocess.Popen(call, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server, browser.new_page() as page:
        try:
            page.goto(json.loads(server.stdout.readline())["url"] + "word?word=tea")
            expect(page.locator("#neighbours td").first).to_be_visible(timeout=60_000)
            assert ("popvec build books -o books-model" in page.content()) == (kind == "text")
            assert page.get_by_role("link", name="Passages").count() == (kind == "text")
        finally:
            server.kill()


def test_a_saved_model_is_not_built_over(cli, folder):
    assert cli("explore", folder / "in.jsonl", "--save", folder / "model").failed("already", "--corpus")


def test_passages_and_time_lines_are_the_corpuss(url, folder):
    records = [json.loads(line) for line in (folder / "in.jsonl").read_text().splitlines()]
    passages = json.loads(get(url, "/api/passages?word=TEA")[1])
    assert passages["frequency"] == sum(record["text"].split().count("tea") for record in records)
    for passage in passages["passages"]:
        record = records[int(passage["source"].rpartition(":")[2]) - 1]
        assert passage["text"].strip("…") in record["text"] and passage["date"] == record["date"]
    periods = json.loads(get(url, "/api/timeline?word=cat")[1])["periods"]
    assert [row["period"] for row in periods] == list(range(1950, 2000, 5))
    assert all(set(row["neighbours"]) <= set(TOPICS["animal"]) for row in periods)


def test_the_server_refuses_other_names_and_large_requests(url):
    assert urlsplit(url).hostname == "127.0.0.1" and get(url, "/", headers={"Host": "localhost:1"})[0] == 200
    assert get(url, "/api/about", headers={"Host": "other.test"})[0] == 400
    assert get(url, "/api/word?word=" + "a" * 9000)[0] == 414
    assert get(url, "/api/word?word=" + "a" * 300)[0] == 400
    assert get(url, "/api/about", "POST", body=b"x")[0] == 413
    assert get(url, "/page/../server.py")[0] == 404


def test_twenty_clients_get_the_answers_that_one_does(url):
    paths = [f"/api/{view}?word={word}" for word in TOPICS["animal"] for view in ("word", "timeline", "passages")]
    with ThreadPoolExecutor(20) as pool:
        together = list(pool.map(lambda path: get(url, path), paths))
    assert together == [get(url, path) for path in paths] and {status for status, _ in together} == {200}


def test_a_port_in_use_is_named(cli, url, folder):
    assert cli("explore", folder / "model", "--port", urlsplit(url).port).failed("another --port")
