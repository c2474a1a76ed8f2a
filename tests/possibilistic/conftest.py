import pytest

from tests.examples import public_table


@pytest.fixture(scope="session")
def votes():
    return public_table("house_votes_84").replace("?", None)
