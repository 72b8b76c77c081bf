"""HTML, Markdown, CSV, the trace and a notebook's display."""

import csv
import html
import itertools
import json
import re
import subprocess
from html.parser import HTMLParser

import pytest
from driving import Bakeoff
from graphs import doubler

import bakeoff as api

HOSTILE = '=1+1<img src=x onerror=alert(1)>"|*@all\x1b[31m&.onnx'


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    command = Bakeoff(tmp_path_factory.mktemp("reports"))
    doubler(command.folder / HOSTILE)
    backends = ["scripted:sleep_ms=12", "scripted", "scripted:fault=throw", "scripted:fault=wrong"]
    files = [f"--{kind}=report.{kind}" for kind in ("html", "markdown", "csv", "trace")]
    command.outcome = command.run(HOSTILE, "--batch=1,4", *files, backends=backends)
    return command


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.texts = [], set(), []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.texts.append(data)


def test_the_page_leads_with_the_verdict_needs_no_network_and_keeps_names_as_text(ran):
    text = (ran.folder / "report.html").read_text()
    page = Page(text)

    assert "img" not in page.tags and page.tags.count("script") == 1 and "\x1b" not in text
    assert not page.attributes & {"src", "href", "onerror"} and "url(" not in text
    assert any("<img src=x onerror=alert(1)>" in each for each in page.texts)
    order = [
        "Speed",
        "Failures",
        "Scaling",
        "Answers",
        "Steadiness",
        "Costs",
        "To repeat it",
    ]
    assert "".join(page.texts).index(ran.outcome.stdout.splitlines()[-1]) < "".join(page.texts).index("Speed")
    assert sorted(order, key=page.texts.index) == order
    assert not re.search(
        r"\bnan\b|\binf\b", text[text.index("<body>") : text.index("<script>")].replace("NaN", "")
    )


def test_the_page_has_key_figures_and_explains_every_heading(ran):
    text = (ran.folder / "report.html").read_text()

    tiles = re.findall(r"<div><span>(.*?)</span><strong>(.*?)</strong>", text)
    assert [label for label, _ in tiles] == ["median", "gain", "answers", "file", "memory"]
    assert dict(tiles)["answers"] == "agree" and dict(tiles)["gain"] != "none shown"
    headings = re.findall(r'title="([^"]*)"><button>(.*?)</button>', text)
    assert len(headings) > 15 and [heading for meaning, heading in headings if not meaning] == []


def test_every_report_is_a_function_of_the_record(ran):
    for kind in ("html", "markdown", "csv", "trace"):
        assert ran("report", ran.record, f"--{kind}=-").stdout == (ran.folder / f"report.{kind}").read_text()


def test_csv_holds_the_figures_and_no_formula(ran):
    rows = list(csv.DictReader((ran.folder / "report.csv").read_text().splitlines()))

    assert [row["status"] for row in rows] == ran.outcome.column("status")
    assert float(rows[0]["median_s"]) == ran.outcome.rows[0]["latency"]["median_s"]
    assert rows[0]["source"].startswith("'=1+1<img") and '"|*' in rows[0]["source"]
    assert not any(cell.startswith(("=", "+", "-", "@")) for row in rows for cell in row.values())


def test_markdown_has_no_markup_or_mention_from_a_name(ran):
    text = (ran.folder / "report.markdown").read_text()

    assert r"\<img" in text and not re.search(r"(?<!\\)<img|@all|\x1b", text)
    table = itertools.takewhile(bool, text[text.index("| batch") :].splitlines())
    assert len({len(re.findall(r"(?<!\\)\|", line)) for line in table}) == 1


def test_the_trace_has_every_slice_and_no_two_overlap(ran):
    events = json.loads((ran.folder / "report.trace").read_bytes())["traceEvents"]

    spans = sorted((event["ts"], event["dur"]) for event in events if event["ph"] == "X")
    assert len(spans) == sum(map(len, ran.outcome.column("slices")))
    assert all(0 < length <= later - start + 0.2 for (start, length), (later, _) in itertools.pairwise(spans))


def test_a_notebook_gets_the_page_in_a_frame(ran):
    shown = api.load(ran.record)._repr_html_()

    assert Page(shown).tags == ["iframe"]
    assert (
        html.unescape(re.search(r'srcdoc="(.*)"', shown, re.DOTALL)[1])
        == (ran.folder / "report.html").read_text()
    )


def test_outputs_that_would_lose_something_are_refused(ran):
    ran("report", ran.record, f"--html={ran.record}").refused("overwrite")
    ran("report", ran.record, "--html=-", "--csv=-").refused("both", "stdout")
    ran("report", ran.record, "--html=x", "--csv=./x").refused("both")
    ran("run", HOSTILE, "--html=none/x").refused("cannot write")


PROBE = """<iframe width="360" height="700" srcdoc="PAGE"></iframe><script>
onload = () => {
  const page = frames[0].document, table = page.querySelector("table");
  const heading = [...table.querySelectorAll("th")].find((each) => each.textContent === "median");
  const texts = () => [...table.tBodies[0].rows].map((row) => row.cells[heading.cellIndex].textContent);
  const click = () => (heading.firstChild.click(), texts());
  const colour = () => getComputedStyle(page.body).backgroundColor;
  // The figures' length depends on the times that were measured, so the test sets a long one.
  page.querySelector(".figure").textContent = "at least 123456.78× · 12.3 ms at p99";
  const frame = document.querySelector("iframe");
  frame.width = 1200;
  const tables = [...page.querySelectorAll(".tables")];
  const cut = tables.filter((each) => each.scrollWidth > each.clientWidth).length;
  frame.width = 360;
  const overflow = page.documentElement.scrollWidth - page.documentElement.clientWidth;
  const found = {overflow, cut, orders: [click(), click(), click()], colours: [colour()]};
  page.getElementById("theme").click();
  found.colours.push(colour());
  const plots = [...page.querySelectorAll(".strips > svg, .plot > svg")];
  found.plot = Math.min(...plots.map((each) => each.getBoundingClientRect().width));
  document.body.textContent = JSON.stringify(found);
};
</script>"""


@pytest.mark.extended
def test_in_chromium_it_fits_a_phone_sorts_by_quantity_and_turns_dark(ran, tmp_path):
    (tmp_path / "probe.html").write_text(
        '<meta charset="utf-8">'
        + PROBE.replace("PAGE", html.escape((ran.folder / "report.html").read_text()))
    )
    flags = [
        "--headless",
        "--no-sandbox",
        f"--user-data-dir={tmp_path}/profile",
        "--host-resolver-rules=MAP * ~NOTFOUND",
    ]

    dom = subprocess.run(
        ["chromium", *flags, "--dump-dom", (tmp_path / "probe.html").as_uri()],
        capture_output=True,
        text=True,
        check=True,
    ).stdout

    found = json.loads(re.search(r"<body>(.*)</body>", dom)[1])
    units = {"ns": 1e-9, "µs": 1e-6, "ms": 1e-3, "s": 1}
    rising, falling, _ = (
        [float(cell.split()[0]) * units[cell.split()[1]] for cell in order if cell]
        for order in found["orders"]
    )
    assert len(rising) == 6 and rising == sorted(rising) and falling == rising[::-1]
    assert [order[-1] for order in found["orders"]] == [""] * 3 and found["orders"][2] != found["orders"][0]
    assert found["overflow"] == found["cut"] == 0 and found["plot"] > 120
    assert len(set(found["colours"])) == 2
