from django.urls import include, path

from labels.views import changes, deviations, documents, flags, medicines, pairs, signoff

_of_a_medicine = [
    path("", medicines.summary, name="medicine"),
    path("edit/", medicines.edit, name="medicine_edit"),
    path("progress/", medicines.progress, name="label_progress"),
    path("check/", medicines.check_again, name="label_check_again"),
    path("report/", medicines.report, name="label_report"),
    path("workbook/", medicines.workbook, name="label_workbook"),
    path("confirm/", documents.confirm, name="label_confirm"),
    path("flags/", flags.flag_list, name="label_flags"),
    path("review/", flags.start_review, name="label_review"),
    path("changes/", changes.grid, name="label_changes"),
    path("deviations/", deviations.log, name="label_deviations"),
    path("deviations/add/", deviations.add_line, name="label_deviation_add"),
    path("submit/", signoff.submit, name="label_submit"),
]
_of_a_document = [
    path("", documents.document, name="label_document"),
    path("edit/", documents.edit_document, name="label_document_edit"),
    path("retire/", documents.retire_document, name="label_document_retire"),
]
_of_a_version = [
    path("original/", documents.original, name="label_original"),
    path("redate/", documents.redate_version, name="label_version_redate"),
    path("withdraw/", documents.withdraw_version, name="label_version_withdraw"),
]
_conventions = [
    path("", deviations.conventions, name="label_conventions"),
    path("add/", deviations.convention, name="label_convention_add"),
    path("<int:label_convention_id>/", deviations.convention, name="label_convention"),
    path(
        "<int:label_convention_id>/delete/",
        deviations.delete_convention,
        name="label_convention_delete",
    ),
]

urlpatterns = [
    path("", medicines.medicine_list, name="medicines"),
    path("upload/", documents.upload, name="label_upload"),
    path("<int:medicine_id>/", include(_of_a_medicine)),
    path("documents/<int:label_document_id>/", include(_of_a_document)),
    path("versions/<int:label_version_id>/", include(_of_a_version)),
    path("conventions/", include(_conventions)),
    path("pairs/<int:compared_pair_id>/", pairs.pair, name="label_pair"),
    path("flags/<int:label_flag_id>/", flags.flag, name="label_flag"),
    path("flags/<int:label_flag_id>/follow-up/", flags.follow_up, name="label_follow_up"),
    path(
        "decisions/<int:flag_decision_id>/withdraw/",
        flags.withdraw_decision,
        name="label_decision_withdraw",
    ),
    path("uptakes/<int:uptake_id>/", changes.uptake, name="label_uptake"),
    path(
        "deviations/<int:logged_deviation_id>/withdraw/",
        deviations.withdraw_line,
        name="label_deviation_withdraw",
    ),
    *signoff.pages.urls(),
]
