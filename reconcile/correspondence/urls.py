from django.urls import path

from reconcile.correspondence.views import cycle, letters, partner_link, replies, setting_up

_CYCLE = "cycles/<int:cycle_id>/correspondence/"
_LETTER = "requests/<int:letter_id>/"
_REPLY = "partner-replies/<int:partnerreply_id>/"
_MESSAGES = "settings/messages/"

urlpatterns = [
    path("requests/", letters.letters, name="letters"),
    path("requests/draft/", letters.draft_for_all, name="letters_draft"),
    path(_LETTER, letters.letter, name="letter"),
    path(f"{_LETTER}message.eml", letters.message, name="letter_file"),
    path(f"{_LETTER}chase/", letters.chase, name="letter_chase"),
    path(f"{_LETTER}close/", letters.close, name="letter_close"),
    path(_CYCLE, cycle.correspondence, name="cycle_correspondence"),
    path(f"{_CYCLE}link/", cycle.new_link, name="cycle_link"),
    path(f"{_CYCLE}reply/", replies.record, name="cycle_reply"),
    path(f"{_CYCLE}evidence/", cycle.attach, name="cycle_evidence"),
    path("findings/<int:finding_id>/evidence/", cycle.attach, name="finding_evidence"),
    path("evidence/<int:evidence_id>/file/", cycle.evidence_file, name="evidence_file"),
    path("evidence/<int:evidence_id>/withdraw/", cycle.withdraw, name="evidence_withdraw"),
    path("links/<int:partnerlink_id>/revoke/", cycle.revoke, name="link_revoke"),
    path(_REPLY, replies.reply, name="partner_reply"),
    path(f"{_REPLY}file/", replies.file, name="partner_reply_file"),
    path(f"{_REPLY}check/", replies.check, name="partner_reply_check"),
    path("responses/<int:rowresponse_id>/place/", replies.place, name="response_place"),
    path("partners/<int:partner_id>/contacts/", setting_up.contacts, name="partner_contacts"),
    path("partners/<int:partner_id>/response-time/", setting_up.term, name="response_time"),
    path("contacts/<int:contact_id>/", setting_up.contact, name="contact"),
    path(_MESSAGES, setting_up.templates, name="letter_templates"),
    path(f"{_MESSAGES}<slug:letter_kind>/", setting_up.template, name="letter_template"),
    path("answer/<str:secret>/", partner_link.answer, name="partner_link"),
]
