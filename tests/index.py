"""A package index of made-up wheels, served from this process."""

import base64
import functools
import hashlib
import threading
import zipfile
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

PASSWORD = "open-sesame"


class Index:
    def __init__(self, folder):
        self.folder, self.url, self.requests = folder, None, []
        folder.mkdir()

    def publish(self, name, release, code="", metadata="", module=None):
        """Add a typed package with one module."""
        stem = f"{name.replace('-', '_')}-{release}"
        heading = f"Metadata-Version: 2.1\nName: {name}\nVersion: {release}\n"
        files = {
            f"{module or name}/__init__.{'pyi' if module else 'py'}": code,
            f"{module or name}/py.typed": "",
            f"{stem}.dist-info/METADATA": f"{heading}{metadata}\n",
            f"{stem}.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
        }
        record = "".join(
            f"{path},sha256={_hash(text)},{len(text)}\n" for path, text in files.items()
        )
        files[f"{stem}.dist-info/RECORD"] = f"{record}{stem}.dist-info/RECORD,,\n"
        (self.folder / name).mkdir(exist_ok=True)
        with zipfile.ZipFile(self.folder / name / f"{stem}-py3-none-any.whl", "w") as wheel:
            for path, text in files.items():
                wheel.writestr(path, text)

    def variables(self):
        """Return the environment in which the gate knows this index, and has no cache yet."""
        return {
            "MYPY_GATE_CACHE_DIR": self.folder.with_name("user cache"),
            "UV_CACHE_DIR": self.folder.with_name("uv cache"),
            "UV_INDEX_URL": self.url,
            "NO_PROXY": "127.0.0.1",
        }

    @contextmanager
    def serving(self):
        """Serve to those who know the password, which `url` has."""
        handler = functools.partial(_Handler, self.requests, directory=self.folder)
        with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
            self.url = f"http://user:{PASSWORD}@127.0.0.1:{server.server_port}/"
            threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
            try:
                yield self
            finally:
                server.shutdown()


class _Handler(SimpleHTTPRequestHandler):
    def __init__(self, requests, *args, directory):
        self.requests = requests
        super().__init__(*args, directory=str(directory))

    def send_head(self):
        self.requests.append(self.path)
        wanted = base64.b64encode(f"user:{PASSWORD}".encode()).decode()
        if self.headers["Authorization"] != f"Basic {wanted}":
            return self.send_error(401)
        return super().send_head()

    def log_message(self, *args):
        pass


def _hash(text):
    return base64.urlsafe_b64encode(hashlib.sha256(text.encode()).digest()).decode().rstrip("=")
