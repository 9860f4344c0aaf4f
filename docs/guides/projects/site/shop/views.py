from django.conf import settings
from pydantic import BaseModel

from shop.models import Order


class Page(BaseModel):
    size: int
    total: int


def first_page() -> Page:
    size: int = settings.PAGE_SIZE
    return Page.model_construct(size=size, total=Order.objects.get().total)
