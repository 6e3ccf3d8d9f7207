from cxr_site.api.router import router
from reconcile.api import (
    cross_references,
    cycles,
    decisions,
    files,
    findings,
    inputs,
    mappings,
    packs,
    run_parts,
    runs,
    shares,
    uploads,
)
from reconcile.feeds.api import Arrivals, Feeds
from reconcile.month.api import Months
from reconcile.oversight.api import Overseeing
from reconcile.signoff import api as signoff

router.register("cycles", cycles.Cycles)
router.register("months", Months, basename="api-month")
router.register("oversight", Overseeing, basename="api-oversight")
router.register("packs", packs.Packs)
router.register("files", files.Files)
router.register("uploads", uploads.Uploads, basename="api-upload")
router.register("feeds", Feeds)
router.register("arrivals", Arrivals)
router.register("shares", shares.Shares)
router.register("replies", shares.Replies)
router.register("inputs", inputs.Inputs)
router.register("mappings", mappings.Mappings)
router.register("cross-references", cross_references.CrossReferences)
router.register("runs", runs.Runs)
router.register("rows", run_parts.Rows)
router.register("notes", run_parts.Notes)
router.register("review", run_parts.Review)
router.register("on-time-rates", run_parts.OnTimeRates)
router.register("findings", findings.Findings)
router.register("decisions", decisions.Decisions)
router.register("added-notes", decisions.AddedNotes)
router.register("submissions", signoff.Submissions)
router.register("records", signoff.Records)
