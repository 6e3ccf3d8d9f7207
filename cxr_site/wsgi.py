import gc
import os

from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

from cxr_site.keys import use_own_temporary_folder
from cxr_site.web.uploads import reading_chunked_bodies, sparing_the_collector

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "cxr_site.settings")

application = reading_chunked_bodies(sparing_the_collector(get_wsgi_application()))
use_own_temporary_folder()

# Load every view now, and spare the collector from walking all of that code during requests.
get_resolver().url_patterns  # noqa: B018
gc.freeze()
