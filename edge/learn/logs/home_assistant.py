"""Home Assistant's history export, which has one row for each change of an entity."""

from edge.errors import InputError
from edge.learn.logs.column import Column
from edge.learn.logs.table import MAX_COLUMNS

_FIELDS = ("entity_id", "state", "last_changed")


def is_history(columns: list[Column]) -> bool:
    return set(_FIELDS) <= {_field(column) for column in columns}


def split_entities(columns: list[Column]) -> list[Column]:
    """The time, then a column for each entity and for each attribute of a climate entity."""
    fields = {_field(column): column for column in columns}
    entity, state, changed = (fields.pop(name) for name in _FIELDS)
    if entity.cells.nunique() * (1 + len(fields)) > MAX_COLUMNS:
        raise InputError(f"It has over {MAX_COLUMNS} series. Export only the entities you need.")
    series = {"last_changed": changed.cells}
    for name, states in state.cells.groupby(entity.cells.astype(str).str.strip(), sort=False):
        attributes = {f"{name}.{key}": field.cells[states.index] for key, field in fields.items()}
        if not str(name).startswith("climate."):  # whose state is its mode, not its action
            series[str(name)] = states
        series |= attributes
    filled = [(name, cells) for name, cells in series.items() if cells.notna().any()]
    return [Column(name, i, cells, state.decimal) for i, (name, cells) in enumerate(filled, 1)]


def _field(column: Column) -> str:
    return column.name.lower().replace(" ", "_")
