"""A Django project with django-stubs, whose settings start Sentry."""

from harness import snippets

PACKAGES = ["django-stubs", "sentry-sdk"]
SETTINGS = """\
import sentry_sdk
sentry_sdk.init()
INSTALLED_APPS = ["django.contrib.contenttypes", "shop"]
PAGE_SIZE = 20
"""
MODELS = """\
from django.db import models
class Order(models.Model):
    total = models.IntegerField()
"""
VIEWS = """\
from django.conf import settings
from shop.models import Order
def first() -> int:
    Order.objects.filter(total=1)
    size: int = settings.PAGE_SIZE
    return Order.objects.get().total
"""


def lay_out(project):
    """Write the project, with the guide's settings."""
    config = snippets("toml", "django-and-pydantic.md")[0]
    project.write("pyproject.toml", f'{config}[tool.mypy-gate]\npython_versions = ["3.12"]\n')
    project.write("shop/__init__.py", "")
    for name, text in (("settings", SETTINGS), ("models", MODELS), ("views", VIEWS)):
        project.write(f"shop/{name}.py", text)
    project.write(".gitignore", "env\n")
    project.commit()  # Sentry asks git for the release
