"""A package index of made-up wheels, served from this process."""

import base64
import functools
import hashlib
import sys
import threading
import zipfile
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

PASSWORD = "open-sesame"
UV = [sys.executable, "-m", "uv"]
OLD_API, NEW_API = "def join() -> None: ...\n", "def concat() -> None: ...\n"
USE = "import arrays\narrays.concat()\n"


def failing(project, env, *args, key="versions"):
    report = project.report(*args, env=env)
    assert report["status"] != "incomplete", report["targets"]
    return [(error["line"], error[key]) for error in report["new"]]


class Index:
    def __init__(self, folder):
        self.folder, self.url, self.requests = folder, None, []
        folder.mkdir()

    def publish(
        self,
        name,
        release,
        code="",
        metadata="",
        package=None,
        is_typed=True,
        more=(),
        tag="py3-none-any",
    ):
        """Add a wheel with one package, and `more` files. Return its path."""
        package = package or name
        stem = f"{name.replace('-', '_')}-{release}"
        heading = f"Metadata-Version: 2.1\nName: {name}\nVersion: {release}\n"
        files = {
            f"{package}/__init__.{'pyi' if package.endswith('-stubs') else 'py'}": code,
            f"{package}/{'py.typed' if is_typed else 'empty.txt'}": "",
            **dict(more),
            f"{stem}.dist-info/METADATA": f"{heading}{metadata}\n",
            f"{stem}.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
        }
        record = "".join(
            f"{path},sha256={_hash(text)},{len(text)}\n" for path, text in files.items()
        )
        files[f"{stem}.dist-info/RECORD"] = f"{record}{stem}.dist-info/RECORD,,\n"
        (self.folder / name).mkdir(exist_ok=True)
        file = self.folder / name / f"{stem}-{tag}.whl"
        with zipfile.ZipFile(file, "w") as wheel:
            for path, text in files.items():
                wheel.writestr(path, text)
        return file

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
