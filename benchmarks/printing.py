"""Prints figures as Markdown tables, ready for the docs."""

import re
from collections.abc import Mapping

import msgspec


def print_table(heading: str, rows: Mapping[str, object]) -> None:
    """Each row is a struct or a dict of numbers."""
    figures = msgspec.to_builtins(rows)
    columns = list(dict.fromkeys(column for row in figures.values() for column in row))
    lines = [[heading, *(_title(column) for column in columns)]]
    lines.append(["---"] * len(lines[0]))
    for name, row in figures.items():
        lines.append([name, *(f"{row[column]:,}" if column in row else "" for column in columns)])
    print("".join(f"| {' | '.join(line)} |\n" for line in lines))


def _title(name: str) -> str:
    words = name.replace("_", " ").capitalize()
    return re.sub(r"(?i)\b(auc|cpu|mb)\b", lambda unit: unit[0].upper(), words)
