from urllib.parse import unquote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lipdrift.inputs.live.urls import escaped, without_secrets


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("rtsp://ann:p@s/s@door:554/1", "rtsp://ann:***@door:554/1"),
        (
            "http://door/v?loginuse=a&loginpas=x#y&pw=;z",
            "http://door/v?loginuse=***&loginpas=***&pw=***",
        ),
        ("rtsp://door/user=a_psw=x&channel=1", "rtsp://door/user=***&channel=***"),
        ("http://door:81/v?token", "http://door:81/v?***"),
        ("http://door:81/v?mail=ann@example.org", "http://door:81/v?mail=***"),
        ("http://door:8080/video", "http://door:8080/video"),
    ],
)
def test_passwords_and_all_query_values_are_hidden(url, shown):
    assert without_secrets(url) == shown


@pytest.mark.parametrize(
    "url",
    [
        "rtsp://ann:p%40ss@door/1",
        "rtsp://door.local:554/live@1.sdp",
        "rtsp://door:554/live@1",
        "rtsp://ann:secret@door.local/live@1",
        "http://door:81/v?mail=ann@example.org",
        "http://ann:secret@door/v?mail=ann@example.org",
        "http://[::1]:81/a@b.c",
    ],
)
def test_a_well_formed_url_is_left_as_it_is(url):
    assert escaped(url) == url


@given(st.text("XYZ7#?/@:&!$ ", min_size=1), st.sampled_from(["192.168.1.20", "door.local:554"]))
def test_any_password_reaches_the_right_host_and_is_never_shown(password, host):
    url = f"rtsp://ann:X{password}@{host}/live?pw=1"
    parts = urlsplit(escaped(url))
    if ":7" not in password.partition("@")[2]:  # "@Y:7/" in a password is as good a host as any
        assert (unquote(parts.password), parts.netloc.rpartition("@")[2]) == (f"X{password}", host)
    assert "X" not in without_secrets(url)
