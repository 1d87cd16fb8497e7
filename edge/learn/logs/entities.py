"""Logs with a row for each change of an entity: Home Assistant's history, or a trend export."""

from edge.errors import InputError
from edge.learn.logs.column import Column
from edge.learn.logs.table import MAX_COLUMNS

_FIELDS = (
    ("entity_id", "point_name", "point", "tag_name", "tagname", "tag", "topic", "sensor", "field",
     "variable", "channel", "name"),
    ("state", "value"),
    ("last_changed", "timestamp", "time", "datetime", "date_time", "date"),
)  # fmt: skip
"""The usual headers of the entity, its value and the time."""


def split_entities(columns: list[Column]) -> list[Column] | None:
    """The time, then a column for each entity and for each attribute of a climate entity.

    None for an ordinary table.
    """
    fields = {column.name.lower().replace(" ", "_").strip("_"): column for column in columns}
    found = [
        next((fields.pop(name) for name in usual if name in fields), None) for usual in _FIELDS
    ]
    entity, state, changed = found
    if entity is None or state is None or changed is None:
        return None
    if entity.cells.nunique() < 2 and not entity.sample[0].startswith("climate."):
        return None
    if entity.name.lower().replace(" ", "_") != "entity_id":
        fields = {}  # only Home Assistant has attributes; others have a quality or a unit
    if entity.cells.nunique() * (1 + len(fields)) > MAX_COLUMNS:
        raise InputError(f"It has over {MAX_COLUMNS} series. Export only the entities you need.")
    series = {changed.name: changed.cells}
    for name, states in state.cells.groupby(entity.cells.astype(str).str.strip(), sort=False):
        attributes = {f"{name}.{key}": field.cells[states.index] for key, field in fields.items()}
        if not str(name).startswith("climate."):  # whose state is its mode, not its action
            series[str(name)] = states
        series |= attributes
    filled = [(name, cells) for name, cells in series.items() if cells.notna().any()]
    return [Column(name, i, cells, state.decimal) for i, (name, cells) in enumerate(filled, 1)]
