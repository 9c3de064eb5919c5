"""Parses gRPC's addresses: `host:port`, or several after a scheme such as `ipv4:`."""

import ipaddress
import re


def endpoints(address: str) -> list[tuple[str, str]]:
    """Each host and its port, which may be empty."""
    found = []
    for endpoint in re.sub(r"^(dns|ipv4|ipv6):(//[^/]*/)?", "", address).split(","):
        host, port = re.findall(r"^(.*?)(?::(\d+))?$", endpoint, re.DOTALL)[0]
        found.append((host.strip("[]"), port))
    return found


def is_loopback(host: str) -> bool:
    """Whether only this machine can reach a server that listens on `host`."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.rstrip(".").lower().rpartition(".")[2] == "localhost"


def is_local(address: str) -> bool:
    """Whether a connection to `address` stays on this machine."""
    hosts = (host for host, _ in endpoints(address))
    return all(is_loopback(host) or host in ("0.0.0.0", "::") for host in hosts)
