import re
import socket

import pytest
from typer.testing import CliRunner

from gcensor_core.base.errors import InputError
from gcensor_service import Client, ServiceError, cli
from gcensor_service.api.app import create_app
from gcensor_service.base.settings import load_settings
from live import QUICK, refusal

PROBES = ["/healthz", "/readyz"]
VERBS = ["GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]
READER = {"Authorization": "Bearer may-read"}


@pytest.fixture(scope="module")
def routes(api):
    """Each documented verb and path, with the tokens that it is said to take."""
    found = {
        (verb.upper(), re.sub("{.*?}", "x", path)): [n for way in route["security"] for n in way]
        for path, verbs in api.stranger.get("/openapi.json").json()["paths"].items()
        for verb, route in verbs.items()
    }
    assert len(found) > 20
    return found


@pytest.mark.parametrize("header", [None, "Bearer may-writ", "Basic may-write", b"Bearer \xe9"])
def test_every_route_but_the_probes_wants_a_token(api, routes, header):
    assert [path for (_, path), tokens in routes.items() if not tokens] == PROBES
    for verb, path in [*(route for route in routes if route[1] not in PROBES), ("GET", "/none")]:
        headers = {"Authorization": header} if header else {}
        response = api.stranger.request(verb, path, headers=headers)
        assert "GCENSOR_TOKEN" in refusal(response, 401)
        assert response.headers["WWW-Authenticate"] == "Bearer"


def test_the_read_token_does_what_the_document_says_and_no_more(api, routes):
    for (verb, path), tokens in routes.items():
        if path not in PROBES:
            response = api.stranger.request(verb, path, headers=READER)
            assert (response.status_code in (401, 403)) == ("read_token" not in tokens), path
            assert api.http.request(verb, path).status_code not in (401, 403)
            assert "set-cookie" not in response.headers
    posts = [path for (verb, path), said in routes.items() if verb != "GET" and len(said) == 2]
    assert posts == ["/predict", "/explain"]


def test_a_read_token_alone_lets_nobody_write(serve):
    api = serve(read_token="may-read")
    refusal(api.stranger.post("/jobs", json=QUICK), 401)
    refusal(api.stranger.post("/jobs", json=QUICK, headers=READER), 403)


@pytest.mark.parametrize(("token", "status"), [("none", b"401"), ("may-write", b"413")])
def test_a_refusal_does_not_wait_for_the_body(api, token, status):
    head = f"POST /datasets HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n"
    head += "Content-Type: multipart/form-data; boundary=b\r\n"
    with socket.create_connection(("127.0.0.1", api.http.base_url.port), 30) as line:
        line.sendall(f"{head}Content-Length: {2**30 + 1}\r\n\r\n".encode())
        assert line.recv(100).split()[1] == status


def test_a_foreign_host_or_origin_is_refused_on_every_route_and_verb(api, routes):
    for path in {path for _, path in routes} | {"/", "/docs", "/openapi.json", "/none"}:
        for verb in VERBS:
            foreign = api.http.request(verb, path, headers={"Origin": "http://other.example"})
            assert "Origin" in refusal(foreign, 403)
            foreign = api.http.request(verb, path, headers={"Host": "other.example"})
            if verb == "GET" and path in PROBES:
                assert foreign.status_code in (200, 503)
            else:
                assert "GCENSOR_ALLOWED_HOSTS" in refusal(foreign, 403)


def test_which_names_are_ours(api):
    def passes(**headers):
        return api.http.get("/jobs", headers=headers).is_success

    ours = ["localhost", "LOCALHOST:1", "127.0.0.2", "[::1]:80", "api:80", "gnn.example.org"]
    others = ["", "localhost.example", "a@localhost", "localhost:1@a", "x.api", "0.0.0.0", "[::1"]
    assert [host for host in ours + others if passes(Host=host)] == ours
    origins = [api.url, "null", "http://127.0.0.1:1", f"{api.url}.example"]
    assert [origin for origin in origins if passes(Origin=origin)] == [api.url]


def test_the_client_and_the_commands_send_the_token(api, monkeypatch):
    with pytest.raises(ServiceError, match="needs a token"):
        Client(api.url).jobs()
    reader = Client(api.url, token="may-read")
    assert reader.explain("1").model == reader.predict(["1"]).model == "tiny/1"
    with pytest.raises(ServiceError, match="may only read"):
        reader.submit(QUICK)
    monkeypatch.setenv("GCENSOR_TOKEN", "may-write")
    job = Client(api.url).submit(QUICK)
    assert job.id in CliRunner().invoke(cli.app, ["jobs", "--json", f"--url={api.url}"]).output


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "192.0.2.1", "example.org"])
def test_listening_beyond_loopback_needs_a_token(monkeypatch, host):
    monkeypatch.setenv("GCENSOR_HOST", host)
    with pytest.raises(InputError, match=r"GCENSOR_HOST: .* Set GCENSOR_TOKEN"):
        load_settings(read_token="is-not-enough")
    assert load_settings(token="secret").host == host
    assert load_settings(host="::1").token is None


def test_unusable_tokens_and_hosts_are_refused():
    with pytest.raises(InputError, match="without spaces"):
        load_settings(token="ends in a line break\n")
    with pytest.raises(InputError, match="whole names"):
        load_settings(allowed_hosts="*.example.org")
    with pytest.raises(InputError, match="same as GCENSOR_TOKEN"):
        create_app(load_settings(token="one", read_token="one"))
