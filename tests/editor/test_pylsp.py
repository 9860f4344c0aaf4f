"""Real pylsp with pylsp-mypy, driven over the Language Server Protocol."""

import json
import subprocess
import sys

import pytest
from harness import EDITOR, NEW, OLD, environment, install, snippets

pytestmark = [
    pytest.mark.ecosystem,
    pytest.mark.skipif(sys.version_info < (3, 9), reason="pylsp-mypy has no `mypy_command` yet"),
    pytest.mark.timeout(300),
]
ERROR, INFORMATION = 1, 3


class Client:
    def __init__(self, server):
        self._server = server

    def send(self, method, request_id=None, **params):
        message = {"jsonrpc": "2.0", "method": method, "params": params}
        body = json.dumps({**message, "id": request_id} if request_id else message).encode()
        self._server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self._server.stdin.flush()

    def receive(self):
        header = dict(line.split(b": ") for line in iter(self._server.stdout.readline, b"\r\n"))
        return json.loads(self._server.stdout.read(int(header[b"Content-Length"])))

    def diagnostics(self):
        """Wait for the next ones, and return each as (severity, line, start, end)."""
        while (message := self.receive()).get("method") != "textDocument/publishDiagnostics":
            pass
        found = ((d["severity"], *d["range"].values()) for d in message["params"]["diagnostics"])
        return sorted(
            (s, start["line"], start["character"], end["character"]) for s, start, end in found
        )


def test_a_new_error_and_a_known_one_follow_unsaved_edits(adopted):
    pylsp = install(adopted, "pylsp-mypy") / "pylsp"
    (settings,) = snippets("toml", "editors.md")
    with (adopted.root / "pyproject.toml").open("a") as file:
        file.write(settings)
    uri = adopted.write("app/a.py", OLD + NEW).as_uri()
    env = environment(PYLSP_MYPY_ALLOW_DANGEROUS_CODE_EXECUTION=1)
    env["PATH"] = f"{EDITOR[0].parent}:{env['PATH']}"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([pylsp], cwd=adopted.root, env=env, **pipes) as server:
        client = Client(server)
        client.send("initialize", 1, rootUri=adopted.root.as_uri(), capabilities={})
        client.receive()
        client.send("initialized")
        document = {"uri": uri, "languageId": "python", "version": 1, "text": OLD + NEW}
        client.send("textDocument/didOpen", textDocument=document)
        assert client.diagnostics() == [(ERROR, 3, 11, 18), (INFORMATION, 1, 11, 16)]

        change = {"text": f"{NEW}\n\n{OLD}"}
        document = {"uri": uri, "version": 2}
        client.send("textDocument/didChange", textDocument=document, contentChanges=[change])
        assert client.diagnostics() == [(ERROR, 1, 11, 18), (INFORMATION, 5, 11, 16)]
    assert (adopted.root / "app/a.py").read_text() == OLD + NEW
