"""The log, events and results that a job writes in its run's folder."""

import json
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

EVENTS, RESULTS, SAMPLE, WORST, LOG = "events.jsonl", "results.json", "sample.jpg", "worst.jpg", "log.txt"


def log(run: Path, text: str) -> None:
    with (run / LOG).open("a", encoding="utf-8") as file:
        file.write(f"{time.strftime('%Y-%m-%d %H:%M:%S')}  {text}\n")


def read_events(path: Path, start: int = 0, most: int = 10**9) -> tuple[list[dict[str, Any]], int]:
    """The whole lines from the byte `start` on, and where they end."""
    events: list[dict[str, Any]] = []
    with suppress(OSError, ValueError), path.open("rb") as file:
        file.seek(start)
        while (
            len(events) < most
            and (line := file.readline()).endswith(b"\n")
            and isinstance(event := json.loads(line), dict)
        ):
            events.append(event)
            start += len(line)
    return events, start


def read_results(run: Path) -> dict[str, dict[str, float | None]]:
    """An evaluation's table, by row and column; None is a metric that is unavailable."""
    with suppress(OSError, ValueError, TypeError, AttributeError):
        rows = json.loads((run / RESULTS).read_bytes())
        return {row: {name: None if x is None else float(x) for name, x in rows[row].items()} for row in rows}
    return {}


def table_text(rows: dict[str, dict[str, float | None]]) -> list[list[str]]:
    """A table's cells, with its headings first and each row's name before it."""
    columns = list(dict.fromkeys(name for row in rows.values() for name in row))

    def cell(value: float | None) -> str:
        return "unavailable" if value is None else f"{value:.4g}"

    lines = [[label, *(cell(row[name]) if name in row else "" for name in columns)] for label, row in rows.items()]
    return [["", *columns], *lines]
