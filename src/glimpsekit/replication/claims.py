"""What every replication shares: claims with verdicts, and the report that holds them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Any

from glimpsekit.audio import Sound
from glimpsekit.formatting import readable
from glimpsekit.stats.intervals import Correlation, Interval
from glimpsekit.storage import PathLike
from glimpsekit.tables import write_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Records = Sequence[Mapping[str, Any]]
Estimate = Interval | Correlation


class Verdict(StrEnum):
    """What became of a claim."""

    HOLDS = "holds"
    PARTLY = "holds in part"
    FAILS = "does not hold"
    NOT_TESTABLE = "not testable"


@dataclass(frozen=True)
class Claim:
    """A statement at `source` in a paper, beside our value and its 95% interval if it has one.

    `rule` says how the verdict was reached, or why none could be.
    """

    source: str
    statement: str
    published: float | str
    ours: Estimate | float | str | None
    verdict: Verdict
    rule: str

    @classmethod
    def near(
        cls,
        source: str,
        statement: str,
        published: float,
        ours: Estimate | float,
        *,
        tolerance: float = 0.0,
    ) -> Claim:
        """A number, which holds if it lies within `tolerance` of our interval or value."""
        ranged = isinstance(ours, tuple)
        low, high = ours[1:3] if isinstance(ours, tuple) else (ours, ours)
        place = f"within {tolerance:g} of" if tolerance else "in" if ranged else "equal to"
        rule = f"The published value is {place} {'our interval' if ranged else 'ours'}."
        holds = low - tolerance <= published <= high + tolerance
        return cls.judged(source, statement, published, ours, holds=holds, rule=rule)

    @classmethod
    def judged(
        cls,
        source: str,
        statement: str,
        published: float | str,
        ours: Estimate | float | str,
        *,
        holds: bool | Sequence[bool],
        rule: str,
    ) -> Claim:
        """A claim with its own `rule`. Of several tests, some passing means it holds in part."""
        tests = list(holds) if isinstance(holds, Sequence) else [holds]
        verdict = Verdict.HOLDS if all(tests) else Verdict.PARTLY if any(tests) else Verdict.FAILS
        return cls(source, statement, published, ours, verdict, rule)

    @classmethod
    def untestable(cls, source: str, statement: str, published: float | str, why: str) -> Claim:
        """A claim that rests on data that this run does not have."""
        return cls(source, statement, published, None, Verdict.NOT_TESTABLE, why)

    def record(self) -> dict[str, Any]:
        """The claim as a row of plain values."""
        ours, low, high = self.ours[:3] if isinstance(self.ours, tuple) else (self.ours, None, None)
        return {
            "source": self.source,
            "claim": self.statement,
            "published": self.published,
            "ours": ours,
            "low": low,
            "high": high,
            "verdict": self.verdict.value,
            "rule": self.rule,
        }

    def row(self) -> dict[str, str]:
        """The claim as a row for reading."""
        record = self.record()
        ends = [readable(record[end]) for end in ("low", "high") if record[end] is not None]
        return {
            "Where": self.source,
            "Claim": self.statement,
            "Published": readable(self.published),
            "Ours": readable(record["ours"]),
            "95% interval": " to ".join(ends) or "-",
            "Verdict": self.verdict.value,
        }


@dataclass(frozen=True, eq=False)
class Section:
    """One experiment: its part of the report, and the claims that it tests.

    `figure` is saved as `<name>.png` and `data` as `<name>.csv`. `table` is shown on the page and
    saved as `<name>-table.csv`. `text` is a paragraph, or several.
    """

    name: str
    title: str
    text: str | Sequence[str] = ()
    figure: "Figure | None" = None  # noqa: UP037 (for inspect.signature)
    caption: str = ""
    data: Records = ()
    table: Records = ()
    claims: Sequence[Claim] = ()
    sounds: Mapping[str, Sound] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Replication:
    """A finished replication. `differences` lists how its data and method depart from the paper."""

    title: str
    citation: str
    differences: Sequence[str]
    sections: Sequence[Section]

    @property
    def claims(self) -> list[Claim]:
        return [claim for section in self.sections for claim in section.claims]

    def save(self, folder: PathLike) -> Path:
        """Write `claims.csv`, each section's files and `report.html`, whose path is returned."""
        from glimpsekit.plot.style import save_figure

        out = Path(folder)
        write_table(out / "claims.csv", (claim.record() for claim in self.claims))
        for section in self.sections:
            if section.figure is not None:
                save_figure(section.figure, out / f"{section.name}.png")
            for suffix, records in (("", section.data), ("-table", section.table)):
                if records:
                    write_table(out / f"{section.name}{suffix}.csv", records)
        self._page().save(out / "report.html")
        return out / "report.html"

    def _page(self) -> Any:
        from glimpsekit.report.page import Page

        page = Page(self.title, self.citation)
        counts = Counter(claim.verdict for claim in self.claims)
        page.highlights({verdict.value: str(counts[verdict]) for verdict in Verdict})
        page.heading("Claims")
        page.table([claim.row() | {"Rule, or reason": claim.rule} for claim in self.claims])
        page.heading("What differs from the paper")
        for difference in self.differences:
            page.text(difference)
        for section in self.sections:
            page.heading(section.title)
            for paragraph in [section.text] if isinstance(section.text, str) else section.text:
                page.text(paragraph)
            if section.figure is not None:
                data = f" Data: {section.name}.csv." if section.data else ""
                page.figure(section.figure, section.caption + data)
            if section.sounds:
                page.players(section.sounds)
            if section.table:
                page.table(section.table)
        return page
