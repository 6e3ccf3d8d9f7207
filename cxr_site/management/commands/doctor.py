from typing import Any

from django.core.management import BaseCommand
from django.utils.module_loading import autodiscover_modules

from cxr_site import doctor


class Command(BaseCommand):
    help = "Check the installation, and say what to do about each fault. The status is 1 if any."
    requires_system_checks = []

    def handle(self, **options: Any) -> None:
        autodiscover_modules("doctor")
        marks: dict[str, str] = {}
        for name, (examine, remedy) in doctor.checks.items():
            try:
                if name in doctor.NEED_THE_DATABASE and marks["Database"] != "ok":
                    raise doctor.AdviceError("Not checked until the database is mended.")
                mark, words = "ok", examine()
            except doctor.AdviceError as advice:
                mark, words = "advice", str(advice)
            except doctor.FaultError as fault:
                mark, words = "FAULT", str(fault)
            except Exception as error:  # whatever it is, the other checks are still wanted
                cause = str(error).partition("\n")[0].rstrip(".") or type(error).__name__
                mark, words = "FAULT", f"{cause}. {remedy}"
            marks[name] = mark
            self.stdout.write(f"{mark:<7}{name:<16}{words}")
        if "FAULT" in marks.values():
            raise SystemExit(1)
