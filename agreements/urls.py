from django.urls import include, path

from agreements.views import calendars, partners, products

of_partners = [
    path("add/", partners.partner_add, name="partner_add"),
    path("import/", partners.agreements_import, name="agreements_import"),
    path("<int:partner_id>/edit/", partners.partner_edit, name="partner_edit"),
    path("<int:partner_id>/agreement/", partners.agreement, name="partner_agreement"),
    path("<int:partner_id>/agreement/record/", partners.record, name="agreement_record"),
    path(
        "agreements/<int:agreementversion_id>/correct/", partners.correct, name="agreement_correct"
    ),
    path("agreements/<int:agreementversion_id>/amend/", partners.amend, name="agreement_amend"),
    path("agreements/<int:agreementversion_id>/delete/", partners.delete, name="agreement_delete"),
]

of_settings = [
    path("products/", products.products, name="settings_products"),
    path("products/<int:product_id>/", products.product, name="settings_product"),
    path("products/<int:product_id>/delete/", products.delete, name="settings_product_delete"),
    path("calendars/", calendars.calendars, name="settings_calendars"),
    path(
        "closed-days/<int:closedday_id>/delete/",
        calendars.delete,
        name="settings_closed_day_delete",
    ),
]

urlpatterns = [
    path("partners/", include(of_partners)),
    path("settings/", include(of_settings)),
]
