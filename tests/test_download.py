"""The first download, in child processes, against a hub that the test serves."""

import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from manikin.core.networks.download import BACKBONE

FETCH = "from manikin.core.networks.download import backbone_file; print(backbone_file().read_text())"


@pytest.fixture
def hub(offline, monkeypatch):
    """Its main branch has moved on from the pinned revision."""

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            revision = BACKBONE.revision if BACKBONE.revision in self.path else "f" * 40
            self.send_response(self.server.status)
            for name, value in (("X-Repo-Commit", revision), ("ETag", revision), ("Content-Length", "40")):
                self.send_header(name, value)
            self.end_headers()
            return revision

        def do_GET(self):
            self.wfile.write(self.do_HEAD().encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.status = 200
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        yield server
        server.shutdown()


def fetch(**variables):
    """The file's text, or the error's."""
    done = subprocess.run([sys.executable, "-c", FETCH], env=os.environ | variables, capture_output=True, text=True)
    return (done.stdout or done.stderr).splitlines()[-1]


def test_the_pinned_revision_is_downloaded_once(hub):
    assert fetch() == BACKBONE.revision
    hub.status = 403
    assert fetch() == BACKBONE.revision


def test_a_timeout_of_years_is_no_error(hub):
    assert fetch(HF_HUB_ETAG_TIMEOUT="1500000000") == BACKBONE.revision


def test_a_cache_that_was_filled_from_the_main_branch_is_used_offline(offline, tmp_path):
    model = tmp_path / "cache" / "models--facebook--dinov2-small"
    for name, text in (("refs/main", BACKBONE.revision), (f"snapshots/{BACKBONE.revision}/model.safetensors", "kept")):
        (model / name).parent.mkdir(parents=True)
        (model / name).write_text(text)
    assert fetch(HF_HUB_CACHE=str(model.parent)) == "kept"


def test_a_failure_names_its_own_cause(hub, tmp_path):
    (tmp_path / "file").touch()
    messages = {"is unusable: Not a directory": fetch(HF_HUB_CACHE=str(tmp_path / "file" / "cache"))}
    messages["HF_HUB_OFFLINE is set"] = fetch(HF_HUB_OFFLINE="1")
    hub.status = 403
    messages["answered with error 403"] = fetch()
    for cause, message in messages.items():
        assert cause in message and "internet" not in message


def test_no_connection_is_named_as_that(offline):
    assert "Connect to the internet" in fetch()
