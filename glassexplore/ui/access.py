"""Access control. By default, Panel's server listens on every interface and trusts headers."""

import argparse
import sys
from ipaddress import ip_address
from typing import Any

from bokeh.server.util import check_allowlist
from bokeh.settings import settings

from glassexplore.ui.compat import get_peer_address

ACCESS_DENIED_TEMPLATE = """{% block body %}<body>
<p>This app serves only the computer that it runs on. To let others in, start it with
<code>glassexplore --share</code>, or give <code>panel serve</code> the option
<code>--allow-websocket-origin=HOST:PORT</code> with the address that they type.</p>
</body>{% endblock %}"""
_LOOPBACK_PREFIXES = ("localhost", "127.", "[::1]")


def is_admitted(request: Any) -> bool:
    """Return whether a Tornado `request` is from this computer, or for an allowed origin."""
    peer = get_peer_address(request)
    if not isinstance(peer, tuple) or ip_address(peer[0]).is_loopback:  # or a Unix socket
        return True
    # Any client can send "Host: localhost", so loopback origins admit no remote client.
    origins = [
        origin for origin in get_allowed_origins() if not origin.startswith(_LOOPBACK_PREFIXES)
    ]
    return check_allowlist(request.host.lower(), origins)


def get_allowed_origins() -> list[str]:
    """Return Bokeh's allowed origins: its setting, or else its command-line option.

    The server does not expose that option to apps, so it is parsed again here.
    """
    parser = argparse.ArgumentParser(add_help=False)
    parser.add_argument("--allow-websocket-origin", action="append", default=[])
    option_origins = parser.parse_known_args(sys.orig_argv)[0].allow_websocket_origin
    return [origin.lower() for origin in settings.allowed_ws_origin() or option_origins]
