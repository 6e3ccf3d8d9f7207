from tests.reconcile.exports.conftest import words_in  # noqa: F401
from tests.reconcile.services.conftest import today  # noqa: F401
