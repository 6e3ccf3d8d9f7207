"""Bytes are kept in the database, so that a backup is one consistent thing."""

import hashlib
import json
import zlib
from typing import Any, Self

from django.db import models

from cxr_site.tenancy.models import AppendOnlyModel, TenantModel


class Blob(AppendOnlyModel):
    """Compressed bytes, in a table of their own so that no list ever loads them."""

    sha256 = models.CharField(max_length=64)
    size = models.PositiveBigIntegerField()
    compressed = models.BinaryField()

    class Meta:
        app_label = "reconcile"  # as released: its table, backups and audit events go by it
        constraints = [
            models.UniqueConstraint(fields=["tenant", "sha256"], name="one_blob_per_digest")
        ]

    def __str__(self) -> str:
        return self.sha256

    @classmethod
    def of(cls, data: bytes) -> Self:
        """Not yet stored: compress before the transaction, and call `stored` inside it."""
        sha256 = hashlib.sha256(data).hexdigest()
        return cls(sha256=sha256, size=len(data), compressed=zlib.compress(data, 3))

    @classmethod
    def of_json(cls, data: Any) -> Self:
        return cls.of(json.dumps(data, separators=(",", ":")).encode())

    def stored(self) -> Self:
        self.pk = Blob.objects.filter(sha256=self.sha256).values_list("pk", flat=True).first()
        if self.pk is None:
            self.save()
        return self

    def read(self) -> bytes:
        return zlib.decompress(self.compressed)

    def read_json(self) -> Any:
        return json.loads(self.read())


class Original(TenantModel):
    """A file's own bytes, compressed and then encrypted: they may hold patient data."""

    encrypted = models.BinaryField()

    class Meta(TenantModel.Meta):
        app_label = "reconcile"

    def __str__(self) -> str:
        return f"original {self.pk}"
