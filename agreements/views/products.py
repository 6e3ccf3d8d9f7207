from django.contrib import messages
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse

from agreements.forms import EditProductForm, ProductForm
from agreements.models import Product
from agreements.services.products import change_product, create_product, delete_product
from cxr_site.desk.pages import posted, refusals_on, render_page
from cxr_site.desk.tables import Column, Table
from cxr_site.desk.tenant_settings.confirming import confirm
from cxr_site.desk.tenant_settings.links import action_column
from cxr_site.desk.tenant_settings.tabs import render_tab
from cxr_site.tenancy.access import TenantRequest, has_role, role_required
from cxr_site.tenancy.roles import Role

_COLUMNS = (
    Column("Code", "code", sort="code", kind="id"),
    Column("Name", "name", sort="name"),
    Column("Also called", lambda product: "\n".join(product.synonyms), kind="prose", minor=True),
    Column("Whose", lambda product: "Another company's" if product.other_company else "Ours"),
)
_CHANGE = action_column("Change", "settings_product")


@role_required(Role.VIEWER, to_change=Role.ANALYST)
def products(request: TenantRequest) -> HttpResponseBase:
    form = ProductForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            added = create_product(by=request.actor, **form.cleaned_data)
            messages.success(request, f"{added} has been added.")
            return redirect("settings_products")
    table = Table(
        "Products",
        (*_COLUMNS, _CHANGE) if has_role(request, Role.ANALYST) else _COLUMNS,
        Product.objects.all(),
        "None yet. Add a product when listings call it something other than its code.",
        search=["code", "name"],
        search_hint="Code or name",
    )
    return render_tab(request, "agreements/products.html", {"form": form, "products": table})


@role_required(Role.ANALYST)
def product(request: TenantRequest, product_id: int) -> HttpResponseBase:
    product = get_object_or_404(Product, pk=product_id)
    title = str(product)  # before the form writes on it
    form = EditProductForm(posted(request), instance=product)
    if form.is_valid():
        with refusals_on(form):
            change_product(product, by=request.actor, **form.cleaned_data)
            messages.success(request, "Saved. Unsigned cycles that it affects will run again.")
            return redirect("settings_products")
    context = {
        "title": title,
        "form": form,
        "back": reverse("settings_products"),
        "back_label": "Products",
        "removal": reverse("settings_product_delete", args=[product_id]),
        "removal_label": "Delete this product",
    }
    return render_page(request, "settings/change.html", context)


@role_required(Role.ANALYST)
def delete(request: TenantRequest, product_id: int) -> HttpResponseBase:
    return confirm(
        request,
        delete_product,
        get_object_or_404(Product, pk=product_id),
        verb="Delete",
        consequence="Later runs no longer know its other names. Agreements keep its code.",
        done="has been deleted",
        back="settings_products",
    )
