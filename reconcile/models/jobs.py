from django.db import models

from cxr_site.tenancy.models import TenantModel


class Digest(TenantModel):
    """A day whose e-mail has been queued, however many ticks that day has."""

    day = models.DateField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant", "day"], name="one_digest_per_day")]

    def __str__(self) -> str:
        return str(self.day)
