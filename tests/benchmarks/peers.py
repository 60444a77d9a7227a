"""Installing the peers, and each one's quickest way to print a server's tools."""

import json
import re
import shutil
import subprocess
import sys

import platformdirs

from tests.benchmarks.lab import check

INSPECTOR = "@modelcontextprotocol/inspector@2.19.0"
MCPORTER = "mcporter@0.12.3"
TOOLPRINT = "toolprint==0.3.8"
_OLDEST_NODE = 22
_CACHE = platformdirs.user_cache_path("m2h-benchmarks")
_FOLDER = _CACHE / f"{INSPECTOR}+{MCPORTER}".partition("/")[2]
_TOOLPRINT_FOLDER = _CACHE / TOOLPRINT.replace("==", "-")

INSPECTOR_PROGRAM = _FOLDER / "node_modules/.bin/mcp-inspector"
_MCPORTER_PROGRAM = _FOLDER / "node_modules/.bin/mcporter"
_TOOLPRINT_PROGRAM = _TOOLPRINT_FOLDER / "bin/toolprint"
# By default it opens the user's browser and keychain.
INSPECTOR_ENVIRONMENT = {"MCP_AUTO_OPEN_ENABLED": "false", "MCP_INSPECTOR_SECRET_STORE": "memory"}


def prepare(lab, *, browser):
    """Returns the versions of what will run."""
    node = _version(lab, "node").removeprefix("v") if shutil.which("node") else ""
    check(
        node and int(node.partition(".")[0]) >= _OLDEST_NODE,
        f"The peers need Node {_OLDEST_NODE} or later, and PATH has {node or 'none'}. Or use --no-peers.",
    )
    versions = [INSPECTOR, MCPORTER, TOOLPRINT, f"Node {node}"]
    if browser:
        versions.append(" ".join(_version(lab, chromium()).split()[:2]))
    install()
    return versions


def chromium():
    found = shutil.which("chromium") or shutil.which("chromium-browser")
    check(found, "The Inspector's web interface needs `chromium` on PATH. Or use --no-peers.")
    return found


def install():
    _install_from_npm()
    _install_toolprint()


def _install_toolprint():
    """On the Python that we run on, and with its bytecode compiled, as pip would leave it."""
    done = _TOOLPRINT_FOLDER / "installed"
    if not done.exists():
        check(shutil.which("uv"), "Installing toolprint needs uv on PATH. Or use --no-peers.")
        for command in (
            ["uv", "venv", "--clear", "--python", sys.executable, _TOOLPRINT_FOLDER],
            ["uv", "pip", "install", "--python", _TOOLPRINT_FOLDER, "--compile-bytecode", TOOLPRINT],
        ):
            installed = subprocess.run(command, stdout=sys.stderr)
            check(installed.returncode == 0, "uv could not install toolprint.")
        done.touch()


def _install_from_npm():
    done = _FOLDER / "installed"
    if not done.exists():
        check(shutil.which("npm"), "Installing the peers needs npm on PATH. Or use --no-peers.")
        print(f"Installing the peers into {_FOLDER}", file=sys.stderr)
        _FOLDER.mkdir(parents=True, exist_ok=True)
        npm = ["npm", "install", "--prefix", _FOLDER, "--ignore-scripts", "--no-audit", "--no-fund"]
        installed = subprocess.run([*npm, INSPECTOR, MCPORTER], stdout=sys.stderr)
        check(installed.returncode == 0, "npm could not install the peers.")
        done.touch()


def _version(lab, program):
    return (
        subprocess.run([program, "--version"], env=lab.environment, capture_output=True)
        .stdout.decode()
        .strip()
    )


def inspector_commands(_lab, servers):
    """It lists one server at a time, so several get a process each, all started together."""
    command = [INSPECTOR_PROGRAM, "--cli", "--config", servers.file, "--method", "tools/list"]
    quickest = ["--format", "json", "--quiet"]
    return [[*command, *quickest, "--server", name] for name in servers.names], INSPECTOR_ENVIRONMENT


def inspector_lists(_lab, printed):
    return [json.loads(printed)["result"]["tools"]]


def mcporter_commands(_lab, servers):
    """It prints the schemas of a named server only. With no name, it lists every server at once."""
    named = servers.names if len(servers.names) == 1 else []
    return [[_MCPORTER_PROGRAM, "--config", servers.file, "list", *named, "--json"]], {}


def mcporter_lists(_lab, printed):
    answer = json.loads(printed)
    return [server.get("tools") for server in answer.get("servers", [answer])]


def toolprint_commands(lab, servers):
    """One command both lists and audits. It prints its findings, and writes the tools to a bundle."""
    _bundle(lab).unlink(missing_ok=True)
    scan = [_TOOLPRINT_PROGRAM, "scan", "--connect", "--yes", "--config", servers.file, "--fail-on", "none"]
    return [[*scan, "--bundle", _bundle(lab)]], {}


def toolprint_lists(lab, _printed):
    return [server.get("tools") for server in json.loads(_bundle(lab).read_bytes())["servers"]]


def toolprint_audited(_lab, printed):
    """How many tools its report weighs."""
    weighed = re.search(r"([\d,]+) tools · [\d,]+ tokens", printed)
    check(weighed and "FINDINGS" in printed, "toolprint printed no audit.")
    return int(weighed[1].replace(",", ""))


def _bundle(lab):
    return lab.folder / "bundle.json"
