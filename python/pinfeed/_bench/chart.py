"""The results as an SVG of bars: a row for each contender, a panel for each figure."""

import itertools
import textwrap
from collections.abc import Callable
from typing import Any
from xml.etree import ElementTree as xml

from pinfeed._bench.contender import printable

Result = dict[str, Any]

_MARGIN, _NAMES, _PANEL, _ROW, _LINE = 16, 156, 184, 22, 16
# It has a background of its own, since a page's theme need not be the one that the browser reports.
_STYLE = """
text { font: 13px system-ui, sans-serif; fill: #1f2328 }
.page { fill: #fff } .ours { fill: #0969da } .theirs { fill: #8c959f }
.strong { font-weight: 600 } .small { font-size: 11px; fill: #59636e }
@media (prefers-color-scheme: dark) {
  text { fill: #f0f6fc } .small { fill: #9198a1 }
  .page { fill: #0d1117 } .ours { fill: #4493f8 } .theirs { fill: #6e7681 }
}
"""


def _whole(number: float) -> tuple[float, str]:
    return number, f"{number:,.0f}"


def _distance(result: Result) -> tuple[float, str]:
    levels = result["levels_from_pillow"]
    if not levels:
        return 0, "not measured"
    return levels["mean"], f"{levels['mean']:.2f} ({levels['largest']:.0f})"


_PANELS: dict[tuple[str, str], Callable[[Result], tuple[float, str]]] = {
    ("images/s", "more is better"): lambda result: _whole(result["images_per_s"]),
    ("images/CPU-second", "more is better"): lambda result: _whole(result["images_per_cpu_s"]),
    ("memory added, MiB", "less is better"): lambda result: _whole(
        max(result["peak_memory_bytes"] - result["idle_memory_bytes"], 0) / 2**20
    ),
    ("levels from Pillow", "mean (largest)"): _distance,
}


def draw(report: dict[str, Any]) -> str:
    """Takes what `--json` prints."""
    results, settings = report["results"], report["settings"]
    hardware = dict.fromkeys(result[key] for result in results for key in ("device", "cpu"))
    svg = xml.Element("svg", xmlns="http://www.w3.org/2000/svg", role="img")
    xml.SubElement(svg, "title").text = "Image loaders compared by pinfeed bench"
    xml.SubElement(svg, "style").text = _STYLE
    xml.SubElement(svg, "rect", {"class": "page"}, width="100%", height="100%", rx="6")
    y = _MARGIN + 12
    _text(svg, _MARGIN, y, " + ".join(hardware), "strong")
    y += _LINE
    work = "{files} files, batches of {batch_size}, {dtype}. Medians of {rounds} x {seconds:g} s"
    training = f", training {settings['train']}" if settings["train"] else ""
    _text(svg, _MARGIN, y, work.format_map(settings) + training, "small")
    for _, group in itertools.groupby(results, lambda each: (each["recipe"], each["threads"])):
        y = _group(svg, y + 30, sorted(group, key=lambda each: -each["images_per_s"]))
    y += 8
    for line in _remarks(report):
        y += _LINE
        _text(svg, _MARGIN, y, line, "small")
    width, height = 2 * _MARGIN + _NAMES + len(_PANELS) * _PANEL, y + _MARGIN
    svg.attrib.update(width=str(width), height=str(height), viewBox=f"0 0 {width} {height}")
    xml.indent(svg)
    return xml.tostring(svg, "unicode") + "\n"


def _group(svg: xml.Element, top: int, results: list[Result]) -> int:
    """One recipe at one thread count. Returns where its last row is."""
    _text(svg, _MARGIN, top, f"{results[0]['recipe']} recipe", "strong")
    _text(svg, _MARGIN, top + 14, f"threads: {results[0]['threads']}", "small")
    rows = [top + 14 + _ROW * (i + 1) for i in range(len(results))]
    ours = [result["name"].startswith("pinfeed") for result in results]
    for result, y, own in zip(results, rows, ours, strict=True):
        _text(svg, _MARGIN, y, result["name"], "strong" if own else "name")
    for i, ((title, hint), figure) in enumerate(_PANELS.items()):
        x = _MARGIN + _NAMES + i * _PANEL
        _text(svg, x, top, title, "strong")
        _text(svg, x, top + 14, hint, "small")
        figures = [figure(result) for result in results]
        scale = (_PANEL - 76) / (max(value for value, _ in figures) or 1)
        for (value, label), y, own in zip(figures, rows, ours, strict=True):
            place = {"x": str(x), "y": str(y - 12), "width": f"{value * scale:.1f}", "height": "15"}
            xml.SubElement(svg, "rect", {"class": "ours" if own else "theirs", **place})
            _text(svg, round(x + value * scale) + 5, y, label, "figure")
    return rows[-1]


def _remarks(report: dict[str, Any]) -> list[str]:
    notes = [f"{each['name']}: {each['note']}" for each in report["results"] if each["note"]]
    notes += [f"{each['name']} is left out: {each['reason']}" for each in report["left_out"]]
    return [line for note in dict.fromkeys(notes) for line in textwrap.wrap(note, 150)]


def _text(svg: xml.Element, x: int, y: int, words: str, style: str) -> None:
    xml.SubElement(svg, "text", {"class": style}, x=str(x), y=str(y)).text = printable(words)
