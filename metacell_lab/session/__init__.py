"""The kernel's side of the panel's protocol. src/session/ is the browser's side."""

import comm
from comm.base_comm import BaseComm
from IPython.core.getipython import get_ipython

from .channel import Channel
from .handler import RpcHandler

TARGET = "metacell-lab"

_channels: dict[str, Channel] = {}


def _open_channel(peer: BaseComm, _message: object) -> None:
    shell = get_ipython()
    assert shell
    handler = RpcHandler(shell.user_ns)
    channel = _channels[peer.comm_id] = Channel(peer, handler.get_methods())

    def close_channel(_message: object) -> None:
        _channels.pop(peer.comm_id, None)
        channel.close()
        handler.close()

    peer.on_close(close_channel)


def listen() -> None:
    """Register the comm target that the panel opens."""
    comm.get_comm_manager().register_target(TARGET, _open_channel)


def resume(comm_id: str, request_id: int) -> None:
    """Handle a queued request. The panel calls this in an execute request, in order with cells."""
    _channels[comm_id].resume(request_id)
