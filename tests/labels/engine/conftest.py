import pytest

from labels.model.files import ModelError, converted_model
from tests.labels.engine.kit import Labels


@pytest.fixture(scope="session")
def model():
    try:
        converted_model()
    except ModelError as error:
        pytest.skip(str(error))


@pytest.fixture
def labels(model, tmp_path):
    return Labels(tmp_path)
