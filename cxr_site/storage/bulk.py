"""Many rows in one statement. `bulk_create` is several times slower, and on SQLite it needs a
query for every few dozen rows. The caller vouches that every foreign key is the tenant's own.
"""

import json
import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

from django.db import connection, models

from cxr_site.tenancy.models import TenantModel
from cxr_site.tenancy.scope import current_tenant

Values = Mapping[str, Any]  # by attribute name, as in "run_id"
Field = models.Field[Any, Any]
_ROWS_IN_A_BATCH = 5_000
_ROWS_IN_VALUES = 100


def insert_many(model: type[TenantModel], rows: Sequence[Values], **shared: Any) -> None:
    """A field that neither a row nor `shared` names takes its default."""
    insertion(model, rows, **shared)()


def insertion(
    model: type[TenantModel], rows: Sequence[Values], **shared: Any
) -> Callable[[], None]:
    """`insert_many`, made ready, so that only the database's own work need be in a transaction."""
    if not rows:
        return lambda: None
    fields = [field for field in model._meta.concrete_fields if not field.primary_key]
    defaults = {field.attname: field.get_default() for field in fields}
    defaults |= shared | {"tenant_id": current_tenant().pk}
    columns = ", ".join(map(connection.ops.quote_name, (str(field.column) for field in fields)))
    table = _quoted(model._meta.db_table)
    if connection.vendor == "postgresql":
        # There, executemany is a statement for each row, and row-level security rules out COPY.
        source = f"SELECT {columns} FROM json_populate_recordset(NULL::{table}, %s)"
        statements = [(source, [batch]) for batch in _as_json(fields, rows, defaults)]
    else:
        statements = list(_as_values(fields, rows, defaults))

    def insert() -> None:
        with connection.cursor() as cursor:
            for source, parameters in statements:
                cursor.execute(f"INSERT INTO {table} ({columns}) {source}", parameters)

    return insert


def update_many(model: type[TenantModel], rows: Sequence[TenantModel], *names: str) -> None:
    if not rows:
        return
    by_name = {field.name: field for field in model._meta.concrete_fields}
    fields = [by_name[name] for name in (*names, "id", "tenant")]
    assignments = ", ".join(f"{_quoted(field.column)} = %s" for field in fields[:-2])
    table = _quoted(model._meta.db_table)
    with connection.cursor() as cursor:
        cursor.executemany(
            f"UPDATE {table} SET {assignments} WHERE id = %s AND tenant_id = %s",
            list(_parameters(fields, [vars(row) for row in rows], {})),
        )


def _as_json(fields: Sequence[Field], rows: Sequence[Values], defaults: Values) -> Iterator[str]:
    plan = [(field.column, field.attname, defaults[field.attname]) for field in fields]
    for start in range(0, len(rows), _ROWS_IN_A_BATCH):
        batch = [
            {column: row.get(name, default) for column, name, default in plan}
            for row in rows[start : start + _ROWS_IN_A_BATCH]
        ]
        yield json.dumps(batch, default=str)


def _as_values(
    fields: Sequence[Field], rows: Sequence[Values], defaults: Values
) -> Iterator[tuple[str, list[Any]]]:
    """Not executemany: after each row it would wait for any busy thread, with the lock held."""
    connection.ensure_connection()
    most = connection.connection.getlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER) // len(fields)
    size, slots = min(most, _ROWS_IN_VALUES), f"({', '.join(['%s'] * len(fields))})"
    for start in range(0, len(rows), size):
        batch = list(_parameters(fields, rows[start : start + size], defaults))
        yield f"VALUES {', '.join([slots] * len(batch))}", list(chain.from_iterable(batch))


def _parameters(
    fields: Sequence[Field], rows: Sequence[Values], defaults: Values
) -> Iterator[list[Any]]:
    plan = [(field.attname, defaults.get(field.attname)) for field in fields]
    as_text: list[tuple[int, Any]] = [
        (place, json.dumps if isinstance(field, models.JSONField) else str)
        for place, field in enumerate(fields)
        if type(field) in (models.JSONField, models.DateField)
    ]
    for row in rows:
        values = [row.get(name, default) for name, default in plan]
        for place, convert in as_text:
            if values[place] is not None:
                values[place] = convert(values[place])
        yield values


def _quoted(name: str | None) -> str:
    return connection.ops.quote_name(str(name))
