"""Draw the first table of reference/performance.md: ./run exec python docs/make_speed_chart.py."""

from itertools import dropwhile, takewhile
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import StrMethodFormatter

DOCS = Path(__file__).resolve().parent
COLOURS = ["#1f6fd0", "#e08a1e", "#8a919c", "#3aa068"]


def first_table(page: Path) -> list[list[str]]:
    lines = dropwhile(lambda line: not line.startswith("|"), page.read_text().splitlines())
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in takewhile(bool, lines)]


def main() -> None:
    (_, *programs, _, _), _, *rows = first_table(DOCS / "reference/performance.md")
    figure = Figure(figsize=(9, 9), layout="constrained")
    axes = figure.subplots()
    legend: dict[str, Any] = {}
    middles, top = [], 0
    for _, *times, floor, _ in rows:
        timed = [each for each in zip(programs, COLOURS, times, strict=True) if each[2]]
        for place, (program, colour, seconds) in enumerate(timed, top):
            legend[program] = axes.barh(place, float(seconds), height=0.9, color=colour)
            axes.bar_label(legend[program], [seconds], padding=3, fontsize=8)
        (mark,) = axes.plot(float(floor), top, "k|", markersize=11, markeredgewidth=2)
        middles.append(top + (len(timed) - 1) / 2)
        top += len(timed) + 1
    axes.set(xscale="log", xlabel="Seconds on one H200; shorter is faster", ylim=(top - 1, -1))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes.set_yticks(middles, [row[0].replace("`", "") for row in rows])
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend([*legend.values(), mark], [*legend, "Floor"], loc="outside upper right", ncols=5, frameon=False)
    figure.savefig(DOCS / "pictures/speed.png", dpi=100)


if __name__ == "__main__":
    main()
