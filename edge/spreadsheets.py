"""What a CSV file needs in order to be safe to open in a spreadsheet."""


def as_text(cell: str | None) -> str:
    """A spreadsheet would run a cell that starts like a formula, even after white space."""
    return f"'{cell}" if cell and (cell[0] in "=+-@" or cell[0].isspace()) else cell or ""
