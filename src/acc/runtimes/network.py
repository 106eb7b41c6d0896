"""The host's proxy, certificate and package-index settings, which only `prepare` is given."""

import configparser
import hashlib
import os
from contextlib import suppress
from pathlib import Path

PROXIES = tuple(
    name
    for scheme in ("http", "https", "ftp", "all", "no")
    for name in (f"{scheme}_proxy", f"{scheme}_proxy".upper())
)
INDEXES = (
    *("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_TRUSTED_HOST", "PIP_PROXY"),
    *("UV_DEFAULT_INDEX", "UV_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL", "UV_NATIVE_TLS"),
    *("NPM_CONFIG_REGISTRY", "NPM_CONFIG_PROXY", "NPM_CONFIG_HTTPS_PROXY", "NPM_CONFIG_NOPROXY"),
    *("YARN_REGISTRY", "YARN_NPM_REGISTRY_SERVER", "COREPACK_NPM_REGISTRY"),
    *("GOPROXY", "GONOPROXY", "GOPRIVATE", "GOSUMDB", "GONOSUMDB"),
    *("CARGO_HTTP_PROXY", "RUSTUP_DIST_SERVER"),
)
CERTIFICATES = (
    *("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "PIP_CERT"),
    *("NODE_EXTRA_CA_CERTS", "NPM_CONFIG_CAFILE", "CARGO_HTTP_CAINFO"),
)


def host_settings() -> tuple[dict[str, str], dict[str, str]]:
    """Variables, and the files that they name, by their paths in the sandbox."""
    shouted = {name.upper(): value for name, value in os.environ.items()}  # npm reads any case.
    host = _pip_settings() | npm_settings() | shouted | dict(os.environ)
    env = {name: host[name] for name in PROXIES if name in os.environ}
    env |= {name: host[name] for name in INDEXES if name in host}
    if "PIP_INDEX_URL" in env and "UV_INDEX_URL" not in env:  # uv reads none of pip's settings
        env.setdefault("UV_DEFAULT_INDEX", env["PIP_INDEX_URL"])
    files = {}
    for name in CERTIFICATES:
        bundle = Path(host.get(name, "")).expanduser()
        if os.path.isfile(bundle):
            data = bundle.read_bytes()
            env[name] = f"/tmp/ca-{hashlib.sha256(data).hexdigest()[:12]}.pem"
            files[env[name]] = data.decode(errors="replace")
    return env, files


def _pip_settings() -> dict[str, str]:
    home = Path.home()
    places = [
        Path("/etc/pip.conf"),
        home / ".pip/pip.conf",
        Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config") / "pip/pip.conf",
        home / "Library/Application Support/pip/pip.conf",
        Path(os.environ.get("PIP_CONFIG_FILE", os.devnull)),
    ]
    parser = configparser.RawConfigParser(strict=False)
    with suppress(configparser.Error, UnicodeError):
        parser.read(places)
    return {
        _variable("PIP", key): " ".join(value.split())
        for section in ("global", "install")
        if section in parser
        for key, value in parser[section].items()
    }


def npm_settings() -> dict[str, str]:
    npmrc = Path.home() / ".npmrc"
    lines = npmrc.read_text(errors="replace").splitlines() if npmrc.is_file() else []
    pairs = (line.partition("=") for line in lines)
    return {_variable("NPM_CONFIG", key): value.strip().strip("\"'") for key, _, value in pairs}


def _variable(prefix: str, key: str) -> str:
    return f"{prefix}_{key.strip().replace('-', '_').upper()}"
