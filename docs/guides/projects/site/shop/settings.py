import sentry_sdk

sentry_sdk.init()

INSTALLED_APPS = ["django.contrib.contenttypes", "shop"]
PAGE_SIZE = 20
