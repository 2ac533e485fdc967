"""Keeps text as text in a spreadsheet, with a leading apostrophe that the reader takes off."""

import re

# A formula, or what would be turned into a number or a date, which loses a long id's last digits.
_NOT_TAKEN_AS_TEXT = re.compile(r"'*\s*(?:[=+\-@＝＋－＠]|\d[\d.,:/eE+\-\s]*\Z)")  # noqa: RUF001


def guarded(text: str) -> str:
    return f"'{text}" if _NOT_TAKEN_AS_TEXT.match(text) else text


def unguarded(cell: str) -> str:
    return cell.removeprefix("'") if _NOT_TAKEN_AS_TEXT.match(cell) else cell
