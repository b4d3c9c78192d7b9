"""A loopback server with enough of the Hugging Face Hub's protocol for its real client. It serves plain files too."""

import base64
import hashlib
import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

TOKEN = "hf_secret"


class Handler(BaseHTTPRequestHandler):
    """`server.files` are served under /site/. Each response for the file named `server.cut` breaks off at byte 1000."""

    def log_message(self, *_):
        pass

    def reply(self, status, body=b"", **headers):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content_Length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def send_file(self, name, content, **headers):
        if content is None:
            return self.reply(404)
        start = int(re.findall(r"\d+", self.headers.get("Range", "0"))[0]) if self.server.has_ranges else 0
        if start and start >= len(content):
            return self.reply(416)
        body = content[start:1000] if name == self.server.cut else content[start:]
        return self.reply(206 if start else 200, body, Content_Length=len(content) - start, **headers)

    def is_allowed(self):
        return self.headers.get("Authorization") == f"Bearer {TOKEN}"

    def do_GET(self):
        path = urlsplit(self.path).path
        self.server.requests.append((self.command, path, self.headers))
        if path.startswith("/site/"):
            return self.send_file(path.rpartition("/")[2], self.server.files.get(unquote(path[6:])))
        found = re.fullmatch(r"/([^/]+/[^/]+)/resolve/([^/]+)/(.+)", path)
        repository = self.server.repositories.get(found and found[1])
        if not repository or (repository["private"] and not self.is_allowed()):
            return self.reply(401, X_Error_Code="RepoNotFound")
        commit = repository["branches"].get(unquote(found[2]), found[2])
        content = repository["commits"].get(commit, {}).get(found[3])
        return self.send_file(found[3], content, X_Repo_Commit=commit, ETag=hashlib.sha1(content or b"").hexdigest())

    do_HEAD = do_GET

    def do_POST(self):
        body, repositories = self.rfile.read(int(self.headers.get("Content-Length", 0))), self.server.repositories
        if not self.is_allowed():
            return self.reply(401)
        if self.path == "/api/validate-yaml":
            return self.reply(200, {"errors": [], "warnings": []})
        if self.path == "/api/repos/create":
            asked = json.loads(body)
            name, private = f"{asked['organization']}/{asked['name']}", asked.get("visibility") == "private"
            new = {"private": private or asked.get("private"), "branches": {"main": ""}, "commits": {"": {}}}
            return self.reply(
                200 if repositories.setdefault(name, new) is new else 409, {"url": f"{self.server.url}/{name}"}
            )
        name, action, branch = re.fullmatch(r"/api/models/([^/]+/[^/]+)/(\w+)/([^?]+).*", self.path).groups()
        branches, commits = repositories[name]["branches"], repositories[name]["commits"]
        if action == "branch":
            branches.setdefault(branch, branches["main"])
            return self.reply(200, {})
        if action == "preupload":
            files = [
                {"path": x["path"], "uploadMode": "regular", "shouldIgnore": False} for x in json.loads(body)["files"]
            ]
            return self.reply(200, {"files": files})
        added = [line["value"] for line in map(json.loads, body.splitlines()) if line["key"] == "file"]
        commit = hashlib.sha1(body).hexdigest()
        commits[commit] = commits[branches[branch]] | {x["path"]: base64.b64decode(x["content"]) for x in added}
        branches[branch] = commit
        return self.reply(200, {"commitUrl": f"{self.server.url}/{name}/commit/{commit}", "commitOid": commit})


@contextmanager
def serving():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.repositories, server.requests, server.cut, server.has_ranges = {}, {}, [], None, True
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
