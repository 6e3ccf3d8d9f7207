"""Bytes are kept in the database, so that a backup is one consistent thing."""

import hashlib
import sys
import zlib
from typing import Any, Self

from django.db import models

from cxr_site.large_work import dump_json, load_json
from cxr_site.tenancy.models import AppendOnlyModel, TenantModel

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_LARGEST_WINDOW = 30  # as a power of two


class Blob(AppendOnlyModel):
    """Compressed bytes, in a table of their own so that no list ever loads them."""

    sha256 = models.CharField(max_length=64)
    size = models.PositiveBigIntegerField()
    compressed = models.BinaryField()
    base = models.ForeignKey(
        "self",
        models.PROTECT,
        null=True,
        related_name="+",
        help_text="If set, `compressed` is a Zstandard patch to that blob. Otherwise it is zlib.",
    )

    class Meta:
        app_label = "reconcile"  # as released: its table, backups and audit events go by it
        constraints = [
            models.UniqueConstraint(fields=["tenant", "sha256"], name="one_blob_per_digest")
        ]

    def __str__(self) -> str:
        return self.sha256

    @classmethod
    def of(cls, data: bytes, like: "Blob | None" = None) -> Self:
        """Not yet stored: compress before the transaction, and call `stored` inside it.

        Given a stored blob that is much `like` this one, only the difference is kept.
        """
        blob = cls(sha256=hashlib.sha256(data).hexdigest(), size=len(data))
        if like is None:
            blob.compressed = zlib.compress(data, 3)
            return blob
        blob.base = base = like.base or like
        window = min((base.size + blob.size + 1024).bit_length(), _LARGEST_WINDOW)
        options: dict[int, int] = {
            zstd.CompressionParameter.window_log: window,
            zstd.CompressionParameter.enable_long_distance_matching: True,
        }
        blob.compressed = zstd.compress(data, options=options, zstd_dict=base._as_prefix())
        return blob

    @classmethod
    def of_json(cls, data: Any, like: "Blob | None" = None) -> Self:
        return cls.of(dump_json(data), like)

    def stored(self) -> Self:
        self.pk = Blob.objects.filter(sha256=self.sha256).values_list("pk", flat=True).first()
        if self.pk is None:
            self.save()
        return self

    def read(self) -> bytes:
        if self.base is None:
            return zlib.decompress(self.compressed)
        options: dict[int, int] = {zstd.DecompressionParameter.window_log_max: _LARGEST_WINDOW}
        return zstd.decompress(self.compressed, self.base._as_prefix(), options)

    def read_json(self) -> Any:
        return load_json(self.read())

    def _as_prefix(self) -> tuple[zstd.ZstdDict, int]:
        return zstd.ZstdDict(self.read(), is_raw=True).as_prefix


class Original(TenantModel):
    """A file's own bytes, compressed and then encrypted: they may hold patient data."""

    encrypted = models.BinaryField()

    class Meta(TenantModel.Meta):
        app_label = "reconcile"

    def __str__(self) -> str:
        return f"original {self.pk}"
