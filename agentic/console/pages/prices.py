from decimal import Decimal
from typing import Any
from uuid import UUID

from django import forms
from django.contrib.admin import display
from django.http import HttpResponse
from django.shortcuts import render

from agentic.accounts.models import Role
from agentic.accounts.tenancy import find
from agentic.console.forms import Form, done
from agentic.console.listing import Listing
from agentic.console.middleware import MemberRequest
from agentic.console.navigation import Menu, Section
from agentic.console.site import site
from agentic.console.templatetags.console import dollars
from agentic.definitions.configs import check_model_name
from agentic.observability.models import ModelPrice
from agentic.observability.price_list import delete_price, set_price


@site.listing("admin/prices/", "prices", Role.ADMIN, menu=Menu(Section.GOVERN, "Model prices", "payments", 4))
class Prices(Listing):
    model = ModelPrice
    title = "Model prices"
    intro = "US dollars for a million tokens. A price here takes the place of the published one."
    empty = "You have set no prices. A model with no published price, such as a local one, cannot run until you do."
    row_page, add_page = "price", "price_add"
    list_display = ("name", "input", "output", "cache_read")
    ordering = ("model",)

    @display(description="Model")
    def name(self, price: ModelPrice) -> str:
        return price.model

    def input(self, price: ModelPrice) -> str:
        return dollars(price.input_price * 100)

    def output(self, price: ModelPrice) -> str:
        return dollars(price.output_price * 100)

    def cache_read(self, price: ModelPrice) -> str | None:
        return None if price.cached_price is None else dollars(price.cached_price * 100)


class PriceForm(Form):
    def __init__(self, request: MemberRequest, price: ModelPrice | None) -> None:
        stored = forms.model_to_dict(price) if price else {}
        super().__init__(request, {k: f"{v.normalize():f}" if isinstance(v, Decimal) else v for k, v in stored.items()})
        self.fields.update(forms.fields_for_model(ModelPrice))
        self.fields["model"].disabled = price is not None

    def clean_model(self) -> str:
        try:
            return check_model_name(self.cleaned_data["model"])
        except ValueError as error:
            raise forms.ValidationError(str(error)) from None


@site.page("admin/prices/add/", "price_add", Role.ADMIN)
@site.page("admin/prices/<uuid:price_id>/", "price", Role.ADMIN)
def edit(request: MemberRequest, price_id: UUID | None = None) -> HttpResponse:
    def save(data: dict[str, Any]) -> HttpResponse:
        return done(request, f"The price of {set_price(request.member, **data)} is saved.", "prices")

    price = find(ModelPrice.objects, price_id) if price_id else None
    form = PriceForm(request, price)
    context = {"title": price or "Add a price", "form": form, "up": "prices", "delete": price and "Delete price"}
    return form.submit(save) or render(request, "console/form.html", context)


@site.command("admin/prices/<uuid:price_id>/delete/", "price_delete", Role.ADMIN)
def delete(request: MemberRequest, price_id: UUID) -> HttpResponse:
    delete_price(request.member, price_id)
    return done(request, "The price is deleted.", "prices")
