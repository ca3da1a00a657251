from typing import Annotated, Any
from uuid import UUID

from ninja import Query
from pydantic import AfterValidator

from agentic.api.edge import ApiRequest
from agentic.api.paging import Page, PageQuery, page
from agentic.api.routers import api_router
from agentic.api.shapes import Input, Money, Shape
from agentic.definitions.configs import check_model_name
from agentic.observability.models import ModelPrice
from agentic.observability.price_list import delete_price, set_price

router = api_router("model prices")


class NewPrice(Input):
    """US dollars for a million tokens. Cache reads cost the input price unless `cached_price` is set."""

    model: Annotated[str, AfterValidator(check_model_name)]
    input_price: Money
    output_price: Money
    cached_price: Money | None = None


class Price(Shape, NewPrice):
    id: UUID
    model: str


@router.get("/model-prices", response=Page[Price])
def list_model_prices(request: ApiRequest, query: Query[PageQuery]) -> Any:
    """The organization's own prices, which take the place of the published ones."""
    return page(request, query, ModelPrice.objects.all(), "model")


@router.put("/model-prices", response=Price)
def put_model_price(request: ApiRequest, body: NewPrice) -> ModelPrice:
    return set_price(request.actor, **dict(body))


@router.delete("/model-prices/{price_id}", response={204: None})
def delete_model_price(request: ApiRequest, price_id: UUID) -> None:
    delete_price(request.actor, price_id)
