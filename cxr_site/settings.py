"""Settings, read from the environment. docs/operating/deployment.md lists the variables."""

from ipaddress import ip_network
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import django_stubs_ext
import environ
import platformdirs
from django.core.exceptions import ImproperlyConfigured
from django.utils.functional import lazy

from cxr_site import __version__
from cxr_site.files.limits import MAX_UPLOAD_BYTES
from cxr_site.keys import secret_key

django_stubs_ext.monkeypatch()


class _Env(environ.Env):  # type: ignore[misc]
    def get_value(self, var: str, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().get_value(var, *args, **kwargs)
        except ValueError:
            raise ImproperlyConfigured(f"{var} must be a number") from None


env = _Env()

DEBUG = env.bool("CXR_DEBUG", False)

# Data and keys

CXR_DATA_DIR = (
    Path(env.str("CXR_DATA_DIR", "") or platformdirs.user_data_dir("cxr")).expanduser().resolve()
)
CXR_KEYS_DIR = Path(env.str("CXR_KEYS_DIR", "") or CXR_DATA_DIR / "keys").expanduser().resolve()
CXR_ENCRYPTION_KEYS = env.list("CXR_ENCRYPTION_KEYS", default=[])
CXR_SIGNING_KEYS = env.list("CXR_SIGNING_KEYS", default=[])
# Lazy, so that importing the settings writes no file.
SECRET_KEY = env.str("CXR_SECRET_KEY", "") or lazy(secret_key, str)()
SECRET_KEY_FALLBACKS = env.list("CXR_OLD_SECRET_KEYS", default=[])

# Address

CXR_URL = env.str("CXR_URL", "").rstrip("/")
_url = urlsplit(CXR_URL)
if CXR_URL and (_url.scheme not in ("http", "https") or not _url.hostname or _url.path):
    raise ImproperlyConfigured(f"CXR_URL must look like https://cxr.example.com, not {CXR_URL!r}")

ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *env.list("CXR_ALLOWED_HOSTS", default=[])]
if _url.hostname:
    ALLOWED_HOSTS.append(_url.hostname)
    CSRF_TRUSTED_ORIGINS = [CXR_URL]

# HTTPS unless told otherwise. `cxr serve` makes an exception for loopback.
SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = not (
    DEBUG or _url.scheme == "http"
)
SECURE_HSTS_SECONDS = 365 * 24 * 3600
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
ALLAUTH_TRUSTED_PROXY_COUNT = env.int("CXR_PROXY_COUNT", 0)
if ALLAUTH_TRUSTED_PROXY_COUNT:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")

# Applications

INSTALLED_APPS = [
    "cxr_site",
    "cxr_site.accounts",
    "cxr_site.tenancy",
    "cxr_site.audit",
    "cxr_site.webhooks",
    "agreements",
    "reconcile",
    "reconcile.signoff",
    "reconcile.correspondence",
    "reconcile.feeds",
    "labels",
    "evals",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
    "django_filters",
    "django_htmx",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "rest_framework",
]

MIDDLEWARE = [
    "cxr_site.web.health.HealthMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "cxr_site.web.middleware.log_requests",
    "cxr_site.web.middleware.content_security_policy",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "cxr_site.accounts.middleware.ProviderFailureMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "cxr_site.tenancy.middleware.tenant_middleware",
]

ROOT_URLCONF = "cxr_site.urls"
WSGI_APPLICATION = "cxr_site.wsgi.application"

_package = Path(__file__).resolve().parent
# A wheel carries the templates inside this package; a checkout has them beside it.
_templates = _package / "templates"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_templates if _templates.is_dir() else _package.parent / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]

STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True  # served from the packages, so there is no collectstatic step

LANGUAGE_CODE = "en-gb"
TIME_ZONE = "UTC"

# Database

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
_database: dict[str, Any] = {
    "ENGINE": "django.db.backends.sqlite3",
    "NAME": CXR_DATA_DIR / "cxr.sqlite3",
}
if env.str("DATABASE_URL", ""):
    _database = env.db_url("DATABASE_URL")
if _database.get("ENGINE") == "django.db.backends.sqlite3":
    _database["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        # Without recursive triggers, INSERT OR REPLACE would slip past the delete guards.
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA recursive_triggers=ON",
    }
elif _database.get("ENGINE") == "django.db.backends.postgresql":
    _database.setdefault("OPTIONS", {}).setdefault("connect_timeout", 10)
    _database["CONN_MAX_AGE"] = 600
    _database["CONN_HEALTH_CHECKS"] = True
    # Each statement carries its tenant. A cursor that outlived its statement would have none.
    _database["DISABLE_SERVER_SIDE_CURSORS"] = True
else:
    raise ImproperlyConfigured("DATABASE_URL must start with postgres:// or sqlite://")
DATABASES = {"default": _database}

# Jobs

REDIS_URL = env.str("REDIS_URL", "")
if REDIS_URL.startswith("rediss:") and "ssl_cert_reqs=" not in REDIS_URL:
    # Unless it is told, Celery trusts any certificate. This spelling suits both clients.
    REDIS_URL += f"{'&' if '?' in REDIS_URL else '?'}ssl_cert_reqs=required"
CXR_WORKER_LOOP = "cxr_site.jobs.worker.work_until"  # what `cxr serve` runs when there is no broker
# A job whose worker has been silent this long is taken back; one not taken is delivered again.
CXR_JOB_LEASE_SECONDS = env.float("CXR_JOB_LEASE_SECONDS", 60)
CXR_GRADE_RUNS = env.bool("CXR_GRADE_RUNS", True)  # off: only when someone asks
CXR_OVERDUE_AFTER_DAYS = env.int("CXR_OVERDUE_AFTER_DAYS", 5)  # counted from AS AT

CELERY_BROKER_URL = REDIS_URL or "memory://"
CELERY_TASK_IGNORE_RESULT = True  # the job is a database row; Celery only delivers it
CELERY_TASK_ACKS_LATE = True
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_TASK_SOFT_TIME_LIMIT = 25 * 60
CELERY_TASK_TIME_LIMIT = 30 * 60
CELERY_BROKER_TRANSPORT_OPTIONS = {
    "visibility_timeout": 2 * CELERY_TASK_TIME_LIMIT,
    "socket_connect_timeout": 2,
    "socket_timeout": 3,
    "max_retries": 1,  # a request never waits for the broker: the sweep delivers the job later
}
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BEAT_SCHEDULE = {
    "tick": {
        "task": "reconcile.tasks.tick",
        "schedule": env.float("CXR_TICK_SECONDS", 60),
    },
}

CACHES: dict[str, dict[str, Any]] = {
    # Sign-in limits: shared by every process, and not forgotten when Redis is flushed.
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "cxr_cache",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    },
    "throttle": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"},
}
if REDIS_URL:
    CACHES["throttle"] = {
        "BACKEND": "django.core.cache.backends.redis.RedisCache",
        "LOCATION": REDIS_URL,
        "OPTIONS": {"socket_connect_timeout": 1, "socket_timeout": 1},
    }

# Feeds and webhooks

CXR_FEEDS_DIR = env.str("CXR_FEEDS_DIR", "")  # unset: no feed may read a folder
CXR_FEED_POLL_SECONDS = env.float("CXR_FEED_POLL_SECONDS", 300)
try:
    CXR_PRIVATE_NETWORKS = [
        ip_network(each.strip()) for each in env.list("CXR_PRIVATE_NETWORKS", default=[])
    ]
except ValueError as error:
    raise ImproperlyConfigured(f"CXR_PRIVATE_NETWORKS: {error}") from None

# Mail

DEFAULT_FROM_EMAIL = env.str("CXR_FROM_EMAIL", "") or f"cxr@{_url.hostname or 'localhost'}"
EMAIL_TIMEOUT = 20
CXR_HAS_MAIL_SERVER = bool(env.str("EMAIL_URL", ""))
if CXR_HAS_MAIL_SERVER:
    globals().update(env.email_url("EMAIL_URL"))
else:
    EMAIL_BACKEND = "django.core.mail.backends.filebased.EmailBackend"
    EMAIL_FILE_PATH = CXR_DATA_DIR / "outbox"

# Sign-in

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.UserAttributeSimilarityValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
    {"NAME": "django.contrib.auth.password_validation.NumericPasswordValidator"},
    {
        "NAME": "django.contrib.auth.password_validation.MinimumLengthValidator",
        "OPTIONS": {"min_length": 12},
    },
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "/"
SESSION_COOKIE_AGE = env.int("CXR_SESSION_HOURS", 12) * 3600

ACCOUNT_ADAPTER = "cxr_site.accounts.adapters.AccountAdapter"
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*", "password2*"]
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
ACCOUNT_EMAIL_VERIFICATION = "none"  # an address comes from an owner or the operator
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
ACCOUNT_EMAIL_SUBJECT_PREFIX = "[cxr] "
ACCOUNT_LOGIN_ON_PASSWORD_RESET = True  # the second factor is still asked for
ACCOUNT_SESSION_REMEMBER = False
ACCOUNT_LOGOUT_REDIRECT_URL = LOGIN_URL
MFA_ADAPTER = "cxr_site.accounts.adapters.MfaAdapter"
MFA_SUPPORTED_TYPES = ["totp", "recovery_codes"]
MFA_TOTP_ISSUER = "cxr"
MFA_TOTP_TOLERANCE = 1  # a code typed as its half minute ends still counts

CXR_OIDC_URL = env.str("CXR_OIDC_URL", "")
SOCIALACCOUNT_PROVIDERS: dict[str, dict[str, Any]] = {
    # Signing in by e-mail address applies only where the provider has verified the address.
    "openid_connect": {"EMAIL_AUTHENTICATION": True, "OAUTH_PKCE_ENABLED": True}
}
if CXR_OIDC_URL:
    SOCIALACCOUNT_PROVIDERS["openid_connect"]["APPS"] = [
        {
            "provider_id": "sso",
            "name": env.str("CXR_OIDC_NAME", "") or "Single sign-on",
            "client_id": env.str("CXR_OIDC_CLIENT_ID"),
            "secret": env.str("CXR_OIDC_CLIENT_SECRET"),
            "settings": {
                "server_url": CXR_OIDC_URL.rstrip("/"),
                "verified_email": env.list("CXR_OIDC_VERIFIED_DOMAINS", default=[]),
            },
        }
    ]

# Logs

CXR_METRICS_TOKEN = env.str("CXR_METRICS_TOKEN", "")  # unset: no /metrics
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": "cxr_site.logs.JsonFormatter"}},
    "handlers": {
        # Debugging wants whole tracebacks, case data and all.
        "stderr": {"class": "logging.StreamHandler", "formatter": None if DEBUG else "json"}
    },
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"level": "WARNING"},
        "django.request": {"level": "ERROR"},  # the access log has the 4xx
        "waitress.queue": {"level": "ERROR"},
        **{
            name: {"level": (env.str("CXR_LOG_LEVEL", "") or "INFO").upper()}
            for name in ("agreements", "celery", "cxr_site", "evals", "labels", "reconcile")
        },
    },
}

# Uploads

CXR_MAX_UPLOAD_BYTES = MAX_UPLOAD_BYTES
DATA_UPLOAD_MAX_NUMBER_FILES = 20_000  # as in a ZIP: a month of E2B messages can be thousands
# With room for each file's headers. So an upload that is taken is never on disk in clear.
FILE_UPLOAD_MAX_MEMORY_SIZE = CXR_MAX_UPLOAD_BYTES + 500 * DATA_UPLOAD_MAX_NUMBER_FILES
FILE_UPLOAD_HANDLERS = [
    "cxr_site.web.uploads.SizeLimitHandler",
    "django.core.files.uploadhandler.MemoryFileUploadHandler",
    "django.core.files.uploadhandler.TemporaryFileUploadHandler",
]

# API

CXR_API_REQUESTS_PER_MINUTE = env.int("CXR_API_REQUESTS_PER_MINUTE", 3000)
REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["cxr_site.api.access.KeyAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["cxr_site.api.access.HasRole"],
    "DEFAULT_THROTTLE_CLASSES": ["cxr_site.api.access.KeyThrottle"],
    "DEFAULT_PAGINATION_CLASS": "cxr_site.api.pagination.Pagination",
    "EXCEPTION_HANDLER": "cxr_site.api.errors.handle_exception",
    "DEFAULT_FILTER_BACKENDS": ["django_filters.rest_framework.DjangoFilterBackend"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "cxr_site.api.schema.Schema",
}
SPECTACULAR_SETTINGS: dict[str, Any] = {
    "TITLE": "cxr",
    "DESCRIPTION": "Reconciles the safety cases exchanged with licensing partners. "
    "An owner makes a key in the desk, under [Settings, API keys](/settings/keys/), or with "
    "`cxr create_api_key`. Send it as `Authorization: Bearer KEY`, or press Authorize here.",
    "VERSION": __version__,
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_AUTHENTICATION": [],
    "COMPONENT_SPLIT_REQUEST": True,
    "POSTPROCESSING_HOOKS": [
        "drf_spectacular.hooks.postprocess_schema_enums",
        "cxr_site.api.schema.give_ids_an_example",
    ],
    "ENUM_NAME_OVERRIDES": {
        "ArrivalStatusEnum": "reconcile.feeds.models.Arrival.Status",
        "BlockEnum": "agreements.contract.procedures.BLOCK_CHOICES",
        "CycleStatusEnum": "reconcile.models.Cycle.Status",
        "DeliveryStatusEnum": "cxr_site.webhooks.models.Delivery.Status",
        "FeedKindEnum": "reconcile.feeds.models.Feed.Kind",
        "FeedWhoseEnum": "reconcile.feeds.models.Feed.Whose",
        "FindingStatusEnum": "reconcile.models.Finding.Status",
        "LabelDifferenceEnum": "labels.models.DifferenceType",
        "LabelFileRoleEnum": "labels.models.FILE_ROLES",
        "LabelFollowerRoleEnum": "labels.models.documents.FOLLOWER_ROLES",
        "LabelRoleEnum": "labels.models.LabelRole",
        "LabelTriageEnum": "labels.models.Triage",
        "LabelUptakeStateEnum": "labels.models.Uptake.State",
        "LetterKindEnum": "reconcile.correspondence.models.LetterKind",
        "PartnerReplyKindEnum": "reconcile.correspondence.models.PartnerReply.Kind",
        "PartnerReplyStatusEnum": "reconcile.correspondence.models.PartnerReply.Status",
        "RunStatusEnum": "reconcile.models.Run.Status",
    },
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"deepLinking": True, "validatorUrl": None},
}
