import pytest

from phasewright.evaluator.settings.urls import Url, is_url, masked

AT_DB = {"host": "db", "port": "5", "dbname": "x"}


@pytest.mark.parametrize(
    ("text", "connection"),
    [
        ("postgresql://me:hunter2@db:5/x", {"user": "me", "password": "hunter2"}),
        ("postgres://me@corp:hunter2@db:5/x", {"user": "me@corp", "password": "hunter2"}),
        ("postgresql://me:a?b=@:/hunter2@db:5/x", {"user": "me", "password": "a?b=@:/hunter2"}),
        ("postgresql://db:5/x?user=me&password=a@hunter2", {"user": "me", "password": "a@hunter2"}),
        ("postgresql+psycopg://db:5/x?application_name=me@lab", {"application_name": "me@lab"}),
    ],
)
def test_a_url_is_read_as_meant_and_shown_without_its_password(text, connection):
    assert Url.parse(text).connection() == AT_DB | connection
    assert "hunter2" not in masked(text)
    assert "db:5/x" in masked(text)


@pytest.mark.parametrize(
    "start", ["postgresql//u:", "postgresql:u:", "postgresql:/u:", "u:", "host=db password="]
)
def test_a_mistyped_url_is_masked_too(start):
    assert masked(f"{start}hunter2@db").startswith(f"{start}***")


@pytest.mark.parametrize("path", ["postgres.db", "runs/12:30@lab.db", "a:b.db"])
def test_a_path_is_no_url(path):
    assert not is_url(path)
