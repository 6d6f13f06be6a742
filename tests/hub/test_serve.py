import shutil
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from tests.hub.hubs import served
from trackgen import InputError, serve_hub


@pytest.fixture(scope="module")
def server(example_hub, tmp_path_factory):
    outside = tmp_path_factory.mktemp("served")
    hub = shutil.copytree(example_hub, outside / "hub")
    for folder in (outside, outside / "hub2", hub / ".git"):
        folder.mkdir(exist_ok=True)
        (folder / "index.html").write_text("private")
    (hub / "file").symlink_to(outside / "index.html")
    (hub / "folder").symlink_to(outside)
    (hub / "human/index.html").symlink_to(outside / "index.html")
    with served(hub) as url:
        yield urlsplit(url)


def request(server, path, method="GET", **headers):
    with closing(HTTPConnection(server.netloc)) as connection:
        connection.request(
            method, path, headers={k.replace("_", "-"): v for k, v in headers.items()}
        )
        response = connection.getresponse()
        return response.status, response.headers, response.read()


def test_listens_on_loopback_and_gives_the_front_page(server, example_hub):
    assert server.hostname == "127.0.0.1"
    assert request(server, "/")[2] == (example_hub / "index.html").read_bytes()


def test_ranges_reach_other_origins(server, example_hub):
    path, origin = "/human/indels.bb", "https://example.org"
    data = (example_hub / path[1:]).read_bytes()
    status, headers, body = request(server, path, Range="bytes=10-99", Origin=origin)
    assert (status, body) == (206, data[10:100])
    assert headers["Content-Range"] == f"bytes 10-99/{len(data)}"
    assert headers["Access-Control-Allow-Origin"] == "*"
    assert request(server, path, Range="bytes=10-999999999")[2] == data[10:]
    assert request(server, path, "HEAD")[1]["Content-Length"] == str(len(data))
    asks = {"Access_Control_Request_Method": "GET", "Access_Control_Request_Headers": "range"}
    status, headers, _ = request(server, path, "OPTIONS", Origin=origin, **asks)
    assert (status, headers["Access-Control-Allow-Headers"]) == (200, "range")


def test_compressed_files_are_sent_as_they_are(server, example_hub):
    path = "chains/humanToHominini.over.chain.gz"
    _, headers, body = request(server, f"/{path}", Accept_Encoding="gzip")
    assert body == (example_hub / path).read_bytes() and "Content-Encoding" not in headers


@pytest.mark.parametrize(
    "path",
    [
        "/../index.html",
        "/%2e%2e/hub2/index.html",
        "/human/..%2f..%2findex.html",
        "/file",
        "/folder/",
        "/folder/hub2/index.html",
        "/human/",
        "/.git/index.html",
        "/a%00b",
    ],
)
def test_nothing_outside_the_hub_is_served(server, path):
    status, _, body = request(server, path)
    assert status == 404 and b"private" not in body


def test_refuses_a_busy_port_and_a_folder_that_is_no_hub(server, example_hub, tmp_path):
    with pytest.raises(InputError, match="another port"):
        serve_hub(example_hub, port=server.port)
    with pytest.raises(InputError, match="not a hub"):
        serve_hub(tmp_path, port=0)
