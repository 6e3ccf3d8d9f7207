"""What the service stores. Change it through `reconcile.services`, which also audits."""

from cxr_site.jobs.models import Digest, Job
from cxr_site.storage.models import Blob, Original
from reconcile.models.cycles import Cycle, Pack
from reconcile.models.files import (
    CrossReference,
    CycleInput,
    DraftFile,
    FilePart,
    FileShare,
    Reply,
    SavedMapping,
    SourceFile,
)
from reconcile.models.findings import Comment, Finding, RunFinding
from reconcile.models.review import AddedNote, Decision, Withdrawal
from reconcile.models.rows import RunRow
from reconcile.models.runs import Dropped, OnTimeRate, ReviewEntry, Run, RunNote

__all__ = [
    "AddedNote",
    "Blob",
    "Comment",
    "CrossReference",
    "Cycle",
    "CycleInput",
    "Decision",
    "Digest",
    "DraftFile",
    "Dropped",
    "FilePart",
    "FileShare",
    "Finding",
    "Job",
    "OnTimeRate",
    "Original",
    "Pack",
    "Reply",
    "ReviewEntry",
    "Run",
    "RunFinding",
    "RunNote",
    "RunRow",
    "SavedMapping",
    "SourceFile",
    "Withdrawal",
]
