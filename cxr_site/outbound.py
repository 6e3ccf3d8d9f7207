"""Connections to a host that a tenant names, which must not lead into the operator's network."""

import socket
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from django.conf import settings
from django.core.exceptions import ValidationError

TIMEOUT_SECONDS = 10
MOST_ADDRESSES_TRIED = 3

_NAT64 = ip_network("64:ff9b::/96")
_PUBLIC_IPV6 = ip_network("2000::/3")
_PRIVATE = "is a private address. The operator can allow it in CXR_PRIVATE_NETWORKS."

Address = IPv4Address | IPv6Address


class UnreachableError(Exception):
    """The message is shown to users."""


def connect(host: str, port: int, *, in_clear: bool = False) -> socket.socket:
    """The name is looked up once, so the address that was checked is the one connected to."""
    for address in checked_addresses(host, in_clear=in_clear)[:MOST_ADDRESSES_TRIED]:
        try:
            return socket.create_connection((str(address), port), TIMEOUT_SECONDS)
        except OSError as error:
            cause = error.strerror or "timed out"
    raise UnreachableError(f"{host} could not be reached on port {port}: {cause}.")


def checked_addresses(host: str, *, in_clear: bool = False) -> list[Address]:
    """All of the host's, or none. Unencrypted traffic stays in the networks that are allowed."""
    try:
        addresses = [ip_address(each) for each in _resolve(host)]
    except (OSError, ValueError):
        addresses = []
    if not addresses:
        raise UnreachableError(f"No address was found for {host}.")
    if not all(map(_is_permitted, addresses)):
        raise UnreachableError(f"{host} {_PRIVATE}")
    if in_clear and not all(map(_is_in_an_allowed_network, addresses)):
        raise UnreachableError(f"{host} is a public address, so it needs https.")
    return addresses


def validate_host(host: str) -> None:
    """What can be told when it is typed. A name is checked at each connection."""
    with suppress(ValueError):
        if not _is_permitted(ip_address(host)):
            raise ValidationError(f"{host} {_PRIVATE}")


def _resolve(host: str) -> list[str]:
    found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(each[4][0]) for each in found))


def _is_permitted(address: Address) -> bool:
    meant = _meant(address)
    is_public = meant.is_global and not meant.is_multicast
    is_assigned = meant.version == 4 or meant in _PUBLIC_IPV6
    return (is_public and is_assigned) or _is_in_an_allowed_network(address)


def _is_in_an_allowed_network(address: Address) -> bool:
    return any(_meant(address) in network for network in settings.CXR_PRIVATE_NETWORKS)


def _meant(address: Address) -> Address:
    """An IPv6 address can be another way to write an IPv4 one."""
    if isinstance(address, IPv4Address):
        return address
    if address in _NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or address
