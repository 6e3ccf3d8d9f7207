from cxr_site.api.router import router
from labels.api import documents, flags, signoff

router.register("medicines", documents.Medicines)
router.register("label-documents", documents.LabelDocuments)
router.register("label-versions", documents.LabelVersions)
router.register("label-deviations", documents.LabelDeviations)
router.register("label-conventions", documents.LabelConventions)
router.register("label-checks", flags.LabelChecks)
router.register("label-flags", flags.LabelFlags)
router.register("label-decisions", flags.LabelDecisions)
router.register("label-changes", flags.LabelChanges)
router.register("label-uptakes", flags.LabelUptakes)
router.register("label-submissions", signoff.LabelSubmissions)
router.register("label-records", signoff.LabelRecords)
