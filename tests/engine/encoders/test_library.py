import hashlib
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import huggingface_hub
import pytest

from engine.encoders import download
from engine.encoders.library import Library
from engine.errors import EncoderError
from engine.jobs import run_to_end


@pytest.fixture
def hub(tiny_bert, tmp_path, monkeypatch):
    """A stand-in for Hugging Face on this machine, which serves one model as acme/tiny."""

    class Handler(BaseHTTPRequestHandler):
        def log_message(self, *_):
            pass

        def do_HEAD(self):
            server.requests.append((self.command, self.path, self.headers.get("Range")))
            path = tiny_bert / self.path.split("/", 5)[-1]
            if not (self.path.startswith("/acme/tiny/") and path.is_file()):
                self.send_error(404)
                return
            content = path.read_bytes()
            start = int(self.headers.get("Range", "bytes=0-")[6:-1])
            self.send_response(206 if start else 200)
            self.send_header("ETag", hashlib.sha256(content).hexdigest())
            self.send_header("X-Repo-Commit", "a" * 40)
            self.send_header("Content-Length", str(len(content) - start))
            self.end_headers()
            if self.command == "GET":
                body = content[start:]
                self.wfile.write(server.spoil(body) if path.suffix == ".safetensors" else body)

        def do_GET(self):
            self.do_HEAD()

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.requests, server.spoil = [], lambda body: body
    address = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setattr(
        huggingface_hub,
        "hf_hub_url",
        lambda repo, name, revision: f"{address}/{repo}/resolve/{revision or 'main'}/{name}",
    )
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub-cache"))
    monkeypatch.setattr(download, "_BLOCK_BYTES", 1000)
    thread = threading.Thread(target=server.serve_forever, args=(0.01,))
    thread.start()
    yield server
    server.shutdown()
    server.server_close()
    thread.join()


def test_a_model_is_downloaded_once_and_moves_with_the_home(hub, home, tiny_bert, tmp_path):
    entry = run_to_end(Library(home).fetch("acme/tiny"))
    weights = (tiny_bert / "model.safetensors").read_bytes()
    assert (entry.path / "model.safetensors").read_bytes() == weights
    hub.requests.clear()
    moved = shutil.move(home, tmp_path / "moved")
    assert run_to_end(Library(moved).fetch("acme/tiny")).path.is_relative_to(moved)
    assert hub.requests == []


def test_an_interrupted_download_is_never_ready_and_is_continued(hub, home):
    hub.spoil = lambda body: body[:5000]
    with pytest.raises(EncoderError, match="could not be downloaded"):
        run_to_end(Library(home).fetch("acme/tiny"))
    assert Library(home).find("tiny") is None
    hub.spoil = lambda body: body
    hub.requests.clear()
    assert run_to_end(Library(home).fetch("acme/tiny")).path.exists()
    assert [start for verb, _, start in hub.requests if verb == "GET"] == ["bytes=5000-"]


def test_a_download_with_the_wrong_content_is_refused(hub, home):
    hub.spoil = lambda body: body[:-1] + bytes([body[-1] ^ 1])
    with pytest.raises(EncoderError, match="arrived damaged"):
        run_to_end(Library(home).fetch("acme/tiny"))


def test_an_unknown_id_is_named(hub, cli):
    assert "no model called “acme/nothing”" in cli.error(
        "test", "weat6", "--encoder", "acme/nothing"
    )


@pytest.mark.parametrize("name", ["./nothing", "nothing.txt", "engine/nothing", "/no/such/model"])
def test_a_mistyped_path_does_not_go_online(hub, cli, name):
    assert f"no file, folder or library model called {name}." in cli.error(
        "test", "weat6", "--encoder", name
    )
    assert hub.requests == []


def test_removing_deletes_downloads_but_never_the_users_files(hub, home, vectors):
    library = Library(home)
    fetched, own = run_to_end(library.fetch("acme/tiny")), run_to_end(library.add_path(vectors))
    for entry in (fetched, own):
        run_to_end(library.remove(entry))
    assert [entry.name for entry in library.entries()] == ["MiniLM"]
    assert (fetched.path.exists(), vectors.exists()) == (False, True)


def test_names_are_unique_and_a_path_is_listed_once(home, vectors, tmp_path):
    (tmp_path / "other").mkdir()
    twin = shutil.copy(vectors, tmp_path / "other" / vectors.name)
    for path in (vectors, twin, vectors):
        run_to_end(Library(home).add_path(path))
    assert [entry.name for entry in Library(home).entries()] == ["MiniLM", "toy", "toy (2)"]
