import socket

import pytest

from capvet.labeling.server.home import HOME_VARIABLE, Login, login_file
from capvet.labeling.server.inside import start
from capvet.labeling.server.process import running
from capvet.schemas.errors import InputError


@pytest.fixture(autouse=True)
def own_home(monkeypatch, tmp_path):
    monkeypatch.setenv(HOME_VARIABLE, str(tmp_path))


def test_a_busy_port_is_refused():
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        with pytest.raises(InputError, match=f"port {port}: .* `port=`"), running(port, None):
            pass


def test_an_image_folder_that_holds_the_password_is_refused(tmp_path):
    with pytest.raises(InputError, match="own password"), running(8080, tmp_path.parent):
        pass


def test_the_login_is_private_and_prints_no_secret():
    login = Login()
    login.save()
    assert Login.load() == login
    assert login_file().stat().st_mode & 0o777 == 0o600
    assert login.token not in repr(login) and login.password not in repr(login)


def test_a_damaged_login_is_named():
    login_file().write_text("{")
    with pytest.raises(InputError, match=r"login\.json is damaged"):
        Login.load()


def test_the_hook_lets_only_this_machine_be_looked_up():
    start.refuse_call_outs("socket.getaddrinfo", ("127.0.0.1", 80))
    with pytest.raises(PermissionError, match="no other host"):
        start.refuse_call_outs("socket.getaddrinfo", ("tips.invalid", 443))
