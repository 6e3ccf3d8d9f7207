"""One seeded walk of a desk through a quarter."""

from collections import Counter
from contextlib import nullcontext
from random import Random

from django.core.exceptions import ValidationError

from cxr_site.errors import ConflictError, FrozenError
from cxr_site.files.problems import BadInputError
from cxr_site.jobs import queue as jobs
from reconcile.models import Job
from reconcile.services.cycles import schedule
from tests.reconcile.walk import invariants
from tests.reconcile.walk.afresh import afresh, findings_by_cycle, standing_findings
from tests.reconcile.walk.desk import Desk, cycles
from tests.reconcile.walk.steps import WEIGHTS, NothingToDoError, Steps, on_file
from tests.reconcile.walk.world import MONTHS, World

REFUSALS = (ValidationError, BadInputError, ConflictError, FrozenError)


class InProcess:
    """Jobs are done only when the walk says so."""

    snapshot = nullcontext
    some = staticmethod(jobs.work_next)
    all = staticmethod(jobs.work_pending)


class Walk:
    def __init__(self, tenant, seed, workers=InProcess):
        self.random, self.workers = Random(seed), workers
        world = World(self.random)
        self.desk, self.tally, self._seen = Desk(tenant, world.blocks), Counter(), set()
        self.steps = Steps(self.desk, world, lambda words: print("   ", words))
        self.desk.add_partner(world.partners[0])

    def take(self, steps):
        """Prints each, so that a failure shows the way to it."""
        while steps:
            (name,) = self.random.choices(list(WEIGHTS), list(WEIGHTS.values()))
            if self._try(name):
                steps -= 1
                self.check()
                if self.random.random() < 0.75:
                    self._work()

    def finish(self):
        """Gives what is still awaited, and compares the outcome with a fresh tenant's."""
        self._give_the_rest()
        ours = findings_by_cycle()
        signed = list(self.desk.signatures)
        # After a signed cycle, one rightly has the findings of rows that came too late for that.
        unsigned = [
            str(cycle)
            for cycle in cycles(status="done")
            if not any(s.partner_id == cycle.partner_id and s.end <= cycle.end for s in signed)
        ]
        for cycle in signed:
            self.steps.reopen_cycle(cycle)
        self._finish_runs()
        is_tidied = bool(cycles(status="failed")) and self._try("tidy")
        has_changed = self._give_the_rest() or is_tidied
        fresh, fresh_work = afresh(self.desk, "fresh", self._finish_runs)
        for name in () if has_changed else unsigned:
            assert ours[name] == fresh[name], name
        assert findings_by_cycle() == fresh
        assert len(fresh) >= len(MONTHS)
        assert standing_findings() == fresh_work
        self.tally["cycles compared"] += len(fresh)

    def check(self):
        with self.workers.snapshot():
            invariants.each_row_is_accounted_for(self.desk)
            self.tally["passes checked"] += invariants.no_broken_cycle_passes(self.desk)
            invariants.screen_api_and_exports_agree(self.desk, self._seen)
            assert not list(Job.objects.filter(error__contains="internal").values_list("error"))

    def _try(self, name, *arguments):
        try:
            getattr(self.steps, name)(*arguments)
        except NothingToDoError:
            return False
        except REFUSALS as refusal:
            print(f"{name} is refused: {refusal}")
            self.tally["refused"] += 1
        else:
            print(name)
            self.tally[name] += 1
        return True

    def _work(self):
        schedule.tick_tenant()
        if self.random.random() < 0.3 and self.workers.some():
            print("one job")
            self.check()
        if self.random.random() < 0.9 and self.workers.all():
            print("all jobs")
            self.check()

    def _finish_runs(self):
        schedule.tick_tenant()
        self.workers.all()

    def _give_the_rest(self):
        before = dict(self.desk.exports)
        for topics in self.steps.lacking():
            for topic in topics:
                self._try("insist", self.steps.world.export(*topic))
        self._finish_runs()
        for export in list(self.desk.exports.values()):  # those given for a wrong month
            days = {"start__lte": export.month, "end__gte": export.month}
            done = {cycle.partner.code for cycle in cycles(status="done", **days)}
            if not done.issuperset([export.partner] if export.partner else on_file()):
                self._try("insist", export)
        self._finish_runs()
        self.check()
        return before != self.desk.exports
