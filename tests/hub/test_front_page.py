"""index.html in Chromium, which may reach nothing but the hub's own server."""

import csv
import re
import shutil
import subprocess
import tarfile
from tempfile import TemporaryDirectory

import pyBigWig
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.docs import ROOT
from tests.hub.hubs import ODD_ANCESTOR, ODD_CONTIG, served, stanzas
from tests.programs import needs
from trackgen import rewrite_hub
from trackgen.hub.front_page import IGV_URL, IGV_VERSION
from trackgen.tracks import style

pytestmark = needs("chromium", "npm")

# Whether a track of the assembly on display has each of some colours on its canvas.
DRAWN = """([assembly, id, colours]) => {
  const browser = document.getElementById("igv").browser;
  if (browser?.genome.id !== assembly) return false;
  const [track] = browser.findTracks((t) => (t.id ?? t.type) === id);
  const canvas = track?.trackView.viewports[0].canvas;
  if (!canvas?.width || !canvas.height) return false;
  const pixels = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
  const has = (rgb) => pixels.some((_, at) =>
    at % 4 === 0 && pixels[at + 3] > 100 && rgb.every((v, i) => Math.abs(v - pixels[at + i]) < 6));
  return colours.every((colour) => has(colour.split(",").map(Number)));
}"""
BASES = ["0,200,0", "0,0,200", "209,113,5", "255,0,0"]


@pytest.fixture(scope="module")
def igv_js():
    """The pinned igv.min.js, fetched from npm once."""
    kept = ROOT / "build" / f"igv-{IGV_VERSION}.min.js"
    if not kept.exists():
        kept.parent.mkdir(exist_ok=True)
        with TemporaryDirectory(dir=kept.parent) as folder:
            subprocess.run(
                ["npm", "pack", "--silent", f"igv@{IGV_VERSION}"], cwd=folder, check=True
            )
            with tarfile.open(f"{folder}/igv-{IGV_VERSION}.tgz") as package:
                script = package.extractfile("package/dist/igv.min.js").read()
            (whole := kept.parent / folder / "igv.js").write_bytes(script)
            whole.replace(kept)
    return kept


@pytest.fixture(scope="module")
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
        )


@pytest.fixture
def page(chromium):
    """Its `trouble` collects uncaught errors, and requests for anything but the hub."""
    with chromium.new_context() as context:
        page = context.new_page()
        page.trouble = []
        page.on("pageerror", lambda error: page.trouble.append(error.message))

        def block(route):
            page.trouble.append(route.request.url)
            route.abort()

        page.route(lambda url: not url.startswith(("http://127.0.0.1:", "file:")), block)
        yield page


def wait_until_drawn(page, assembly, track, colours):
    for _ in range(150):  # wait_for_function needs eval, which the page forbids
        if page.evaluate(DRAWN, [assembly, track, colours]):
            return
        page.wait_for_timeout(100)
    pytest.fail(f"{track} of {assembly} is not drawn: {page.inner_text('#status')}")


def test_sequence_confidence_and_events_are_drawn(page, example_hub, igv_js):
    cors = {"Access-Control-Allow-Origin": "*"}
    page.route(IGV_URL, lambda route: route.fulfill(path=igv_js, headers=cors))
    with served(example_hub) as url:
        page.goto(url)
        wait_until_drawn(page, "human", "confidence_hominini", [style.CONFIDENCE])
        page.select_option("#assembly", "murinae")
        wait_until_drawn(page, "murinae", "sequence", BASES)
        wait_until_drawn(page, "murinae", "confidence", [style.CONFIDENCE])
        wait_until_drawn(page, "murinae", "indels", [style.LOSS])
        wait_until_drawn(page, "murinae", "substitutions", [style.SUBSTITUTION])
        position = stanzas(example_hub / "murinae/hub.txt")[1]["defaultPos"]
        assert page.input_value(".igv-search-input").replace(",", "") == position

        page.select_option("#more", label="Losses from murinae to human")
        wait_until_drawn(page, "murinae", "losses_human", [style.LOSS])
        with pyBigWig.open(str(example_hub / "murinae/indels.bb")) as events:
            start, _, fields = events.entries("chr1", 2000, 5000)[-1]
        page.fill(".igv-search-input", fields.split("\t")[0])
        page.press(".igv-search-input", "Enter")
        expect(page.locator(".igv-search-input")).to_have_value(re.compile(r"^chr1:\d,"))
        shown = page.input_value(".igv-search-input").replace(",", "")
        first, last = map(int, shown.removeprefix("chr1:").split("-"))
        assert first - 1 <= start <= last < start + 2000

        page.click(".tree a:text-is('hominini')")
        wait_until_drawn(page, "hominini", "sequence", BASES)
        link = page.locator("a:text-is('IGV desktop')").first.get_attribute("href")
        assert link.endswith("%2Fhuman%2Fhub.txt")
        assert page.locator("a:text-is('UCSC')").first.get_attribute("href") is None
    assert page.trouble == []


def test_names_stay_text_with_a_local_copy_of_igv(page, odd_hub, igv_js, tmp_path):
    hub = shutil.copytree(odd_hub, tmp_path / "hub")
    rewrite_hub(hub, igv_js=igv_js, long_label=ODD_ANCESTOR)
    with served(hub) as url:
        page.goto(url)
        wait_until_drawn(page, "hg38", "sequence", BASES)
        assert page.text_content("h1") == ODD_ANCESTOR
        assert f"Conf. {ODD_ANCESTOR}" in page.locator(".igv-track-label").all_text_contents()
        page.evaluate(
            "(at) => document.getElementById('igv').browser.search(at)", f"{ODD_CONTIG}:5000-5600"
        )
        wait_until_drawn(page, "hg38", "age", [])
        age = page.locator(".igv-viewport", has_text="Age of bases")
        age.click(position={"x": 600, "y": 16})
        expect(page.locator(".igv-ui-popover")).to_contain_text(ODD_CONTIG)
        assert page.locator("img[src=x]").count() == 0
        assert page.evaluate("window.ran") is None
    assert page.trouble == []


def test_the_rest_works_offline_on_a_phone(page, example_hub):
    page.set_viewport_size({"width": 360, "height": 640})
    page.goto((example_hub / "index.html").as_uri())
    expect(page.locator("#status")).to_contain_text("trackgen serve")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    shown = {row.split("\t")[0]: row for row in page.locator(".tree tr").all_inner_texts()}
    with (example_hub / "branches.tsv").open() as table:
        columns = ["substitutions", "insertions", "inserted_bases", "deletions", "deleted_bases"]
        for row in csv.DictReader(table, delimiter="\t"):
            counts = [row[column] for column in columns]
            assert shown[row["branch"]].replace(",", "").split()[1:] == counts
    drawing, rows = (page.locator(f".tree {tag}").bounding_box() for tag in ("svg", "table"))
    assert (drawing["y"], drawing["height"]) == (rows["y"], rows["height"])
    paths = page.locator("a[download]").evaluate_all(
        "(all) => all.map((a) => a.getAttribute('href'))"
    )
    assert "hominini/hominini.fa" in paths and all((example_hub / p).is_file() for p in paths)
    assert page.trouble == []


def test_says_how_to_browse_when_igv_is_out_of_reach(page, example_hub):
    with served(example_hub) as url:
        page.goto(url)
        expect(page.locator("#status")).to_contain_text("--igv-js")
    assert page.trouble == [IGV_URL]
