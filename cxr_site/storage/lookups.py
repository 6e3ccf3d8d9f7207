import json
from collections.abc import Iterable
from typing import Any

from django.core.exceptions import EmptyResultSet
from django.db import models
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models.sql.compiler import SQLCompiler


class AnyOf(models.Lookup[bool]):
    """`IN`, with the values as one parameter: SQLite allows too few for a large cycle."""

    prepare_rhs = False

    def __init__(self, field: str, values: Iterable[str] | Iterable[int]) -> None:
        super().__init__(models.F(field), list(values))

    def as_sql(self, compiler: SQLCompiler, connection: BaseDatabaseWrapper) -> Any:
        if not self.rhs:
            raise EmptyResultSet
        column, params = self.process_lhs(compiler, connection)
        if connection.vendor == "sqlite":
            return f"{column} IN (SELECT value FROM json_each(%s))", (*params, json.dumps(self.rhs))
        return f"{column} = ANY(%s)", (*params, self.rhs)
