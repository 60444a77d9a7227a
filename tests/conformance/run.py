"""Runs the official conformance suite's client scenarios against the real `m2h list --login`.

    python tests/conformance/run.py [SCENARIO…]

It needs Node 22 or later. `npx` fetches the suite, unless `conformance` is already on the PATH.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import urllib.request
from pathlib import Path

SUITE = "@modelcontextprotocol/conformance@0.2.0-alpha.12"
AUTH = """
    metadata-default metadata-var1 metadata-var2 metadata-var3 basic-cimd pre-registration
    scope-from-www-authenticate scope-from-scopes-supported scope-omitted-when-undefined scope-retry-limit
    token-endpoint-auth-basic token-endpoint-auth-post token-endpoint-auth-none
    2025-03-26-oauth-metadata-backcompat 2025-03-26-oauth-endpoint-fallback
    resource-mismatch offline-access-scope offline-access-not-supported authorization-server-migration
    iss-supported iss-not-advertised iss-supported-missing iss-wrong-issuer iss-unexpected iss-normalized
    metadata-issuer-mismatch
"""
SCENARIOS = [
    *("initialize", "request-metadata", "json-schema-ref-no-deref", "http-standard-headers"),
    *(f"auth/{name}" for name in AUTH.split()),
]


def myself(role):
    return shlex.join([sys.executable, str(Path(__file__).resolve()), role])


def run_scenarios(names):
    suite = [path] if (path := shutil.which("conformance")) else [shutil.which("npx") or "npx", "-y", SUITE]
    failed = 0
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            command = [*suite, "client", "--command", myself("--client"), "--scenario", name]
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        print("FAIL" if done.returncode else "pass", name, flush=True)
        if done.returncode:
            failed += 1
            print(done.stdout, done.stderr)
    print(f"{len(names) - failed} of {len(names)} passed")
    return bool(failed)


def be_the_user(url):
    """Write the entry that a user of this server would write, and list it."""
    given = json.loads(os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}"))
    oauth = {"clientMetadataUrl": "https://conformance-test.local/client-metadata.json"}
    if "client_id" in given:
        oauth = {"clientId": given["client_id"], "clientSecret": given.get("client_secret", "")}
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "servers.json")
        config.write_text(json.dumps({"mcpServers": {"suite": {"url": url, "oauth": oauth}}}))
        env = os.environ | {
            "BROWSER": f"{myself('--browser')} %s",
            "M2H_DATA_DIR": folder,
            "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring",
        }
        command = [sys.executable, "-m", "inspector", "list", "--login", "--json", "--config", config]
        return subprocess.run(command, env=env).returncode


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["--client", url]:
            sys.exit(be_the_user(url))
        case ["--browser", address]:
            urllib.request.build_opener(urllib.request.ProxyHandler({})).open(address).close()
        case names:
            sys.exit(run_scenarios(names or SCENARIOS))
