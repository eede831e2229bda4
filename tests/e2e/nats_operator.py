"""A NATS operator, an account and a user, with keys made on the spot, as `nsc` would make them."""

import base64
import binascii
import json
import subprocess
from pathlib import Path
from typing import Any

OPERATOR, ACCOUNT, USER, SEED = (ord(letter) - ord("A") << 3 for letter in "OAUS")
NO_LIMITS = dict.fromkeys(("subs", "data", "payload"), -1)


def openssl(*words: object) -> bytes:
    return subprocess.run(["openssl", *map(str, words)], check=True, capture_output=True).stdout


def spelled(raw: bytes) -> str:
    return base64.b32encode(raw + binascii.crc_hqx(raw, 0).to_bytes(2, "little")).decode().rstrip("=")


def url_safe(raw: bytes) -> str:
    return base64.urlsafe_b64encode(raw).decode().rstrip("=")


class Key:
    def __init__(self, path: Path, kind: int) -> None:
        self.path = path
        openssl("genpkey", "-algorithm", "ed25519", "-out", path)
        self.public = spelled(
            bytes([kind]) + openssl("pkey", "-in", path, "-pubout", "-outform", "DER")[-32:]
        )
        prefix = bytes([SEED | kind >> 5, (kind & 31) << 3])
        self.seed = spelled(prefix + openssl("pkey", "-in", path, "-outform", "DER")[-32:])

    def vouch_for(self, other: "Key", kind: str, **more: Any) -> str:
        claims = {"iss": self.public, "sub": other.public, "nats": {"type": kind, "version": 2, **more}}
        text = ".".join(
            url_safe(json.dumps(part).encode()) for part in ({"typ": "JWT", "alg": "ed25519-nkey"}, claims)
        )
        unsigned = self.path.with_suffix(".text")
        unsigned.write_text(text)
        return (
            f"{text}.{url_safe(openssl('pkeyutl', '-sign', '-rawin', '-inkey', self.path, '-in', unsigned))}"
        )


def make_operator(credentials: Path) -> str:
    """Writes a user's credentials there, and returns the settings of a server that accepts them."""
    kinds = {"operator": OPERATOR, "system": ACCOUNT, "account": ACCOUNT, "user": USER}
    operator, system, account, user = (
        Key(credentials.with_name(f"{name}.nk"), kind) for name, kind in kinds.items()
    )
    parts = {"NATS USER JWT": account.vouch_for(user, "user", **NO_LIMITS), "USER NKEY SEED": user.seed}
    credentials.write_text(
        "".join(f"-----BEGIN {name}-----\n{text}\n------END {name}------\n" for name, text in parts.items())
    )
    limits = {
        **NO_LIMITS,
        **dict.fromkeys(("conn", "disk_storage", "mem_storage", "streams", "consumer"), -1),
    }
    return f"""operator: "{operator.vouch_for(operator, "operator")}"
        system_account: {system.public}
        resolver: MEMORY
        resolver_preload {{
          {system.public}: "{operator.vouch_for(system, "account")}"
          {account.public}: "{operator.vouch_for(account, "account", limits=limits)}"
        }}"""
