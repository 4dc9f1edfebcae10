"""What the tests of the explorer share: a running server, a browser, and ways to ask."""

import codecs
import csv
import http.client
import io
import json
import os
import random
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote, urlsplit

import pytest
from helpers import command, snapshot, topical_texts, write_lines
from playwright.sync_api import expect, sync_playwright

import popvec

_DOWNLOADS = tempfile.TemporaryDirectory()
_PROGRAMS = {
    "chromium": ("chromium-headless-shell", "chromium", "google-chrome"),  # the first takes a third less time
    "firefox": ("firefox-esr", "firefox"),
}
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


@contextmanager
def explorer(folder, *arguments, port=0, **more):
    """Gives the address that is printed. The server must end cleanly."""
    call = command("explore", *arguments, "--port", port, "--json", "-q", *([] if more else ["--no-browser"]))
    with subprocess.Popen(
        call, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **more
    ) as server:
        try:
            yield json.loads(server.stdout.readline())["url"]
        finally:
            server.send_signal(signal.SIGINT)
            try:
                _, errors = server.communicate(timeout=30)
            finally:
                server.kill()  # one that will not end must fail the test, and not hold it up
        assert "Traceback" not in errors and server.returncode == 0


@pytest.fixture(scope="module")
def url(folder):
    before = snapshot(folder / "model")
    with explorer(folder, "model", "--corpus", "in.jsonl") as url:
        yield url
    assert snapshot(folder / "model") == before and len(list(folder.iterdir())) == 2


@pytest.fixture(scope="module")
def records(folder):
    return [json.loads(line) for line in (folder / "in.jsonl").read_text().splitlines()]


@pytest.fixture(scope="module")
def playwright():
    with sync_playwright() as playwright:
        yield playwright


@pytest.fixture(scope="module", params=os.environ.get("BROWSERS", "chromium").split())
def browser(request, playwright):
    """`make test-firefox` sets BROWSERS."""
    names = _PROGRAMS[request.param]
    if not (program := os.environ.get(request.param.upper()) or next(filter(None, map(shutil.which, names)), None)):
        pytest.skip(f"needs {request.param} on the PATH, or in {request.param.upper()}")
    if request.param == "chromium":
        return playwright.chromium.launch(executable_path=program)
    return playwright.firefox.launch(channel="moz-firefox", executable_path=program, downloads_path=_DOWNLOADS.name)


@pytest.fixture(scope="module")
def tab(browser, url):
    """One that has the secret. A new one for each test would take a second."""
    tab = browser.new_page(base_url=url.partition("?")[0])
    tab.goto(url)
    loaded(tab)
    yield tab
    tab.close()


@pytest.fixture
def page(tab, url):
    """Fails a test in which the page has an error, opens a dialog or asks anything of another server."""
    root, faults = url.partition("?")[0], []
    listeners = {
        "pageerror": lambda error: faults.append(error),
        "console": lambda message: "Content Security Policy" in message.text and faults.append(message.text),
        "dialog": lambda dialog: (faults.append(dialog.message), dialog.dismiss()),
        "request": lambda it: it.url.removeprefix("blob:").startswith((root, "data:")) or faults.append(it.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    tab.set_viewport_size({"width": 1280, "height": 720})
    yield tab
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert not faults


def get(url, path, method="GET", **options):
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=60)
    connection.request(method, f"{path}{'&' if '?' in path else '?'}{urlsplit(url).query}", **options)
    response = connection.getresponse()
    return response.status, response.read()


def view(url, address):
    answer = json.loads(get(url, f"/api/{quote(address.lstrip('/'), '?&=+%')}")[1])
    return answer | {panel["name"]: panel for panel in answer.get("panels", ())}


def table(url, address):
    data = get(url, f"/api/{address}")[1]
    assert data.startswith(codecs.BOM_UTF8)
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline="")))


def uses(records, word, test=lambda _: True):
    return sum(record["text"].split().count(word) for record in records if test(record))


def loaded(page):
    expect(page.locator("main")).to_have_attribute("aria-busy", "false", timeout=60_000)


def saved_by(link):
    """The name and text of the file that a link saves. Firefox does not tell its driver, so its folder is watched."""
    if link.page.context.browser.browser_type.name == "chromium":
        with link.page.expect_download(timeout=90_000) as saved:
            link.click(timeout=90_000)
        return saved.value.suggested_filename, Path(saved.value.path()).read_text("utf-8-sig")
    link.click(timeout=90_000)
    for _ in range(600):
        time.sleep(0.05)
        files = list(Path(_DOWNLOADS.name).iterdir())
        if len(files) == 1 and files[0].suffix != ".part" and (text := files[0].read_text("utf-8-sig")):
            files[0].unlink()
            return files[0].name, text
    raise TimeoutError
