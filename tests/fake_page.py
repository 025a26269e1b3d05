"""The browser's side of the comm, for tests of `metacell_lab.session`."""

import queue
from itertools import count

from metacell_lab.runtime import wire
from metacell_lab.session.channel import Channel
from metacell_lab.session.handler import RpcHandler


class KernelError(Exception):
    pass


class FakePage:
    def __init__(self, **namespace):
        self.namespace = namespace
        self.messages = queue.Queue()
        self.handler = RpcHandler(namespace)
        self.channel = Channel(self, self.handler.get_methods())
        self.request_ids = count(1)

    def send(self, data, buffers):
        self.messages.put((data, bytes(buffers[0])))

    def post_message(self, data, *buffers):
        self.handle_msg({"content": {"data": data}, "buffers": buffers})

    def start_request(self, method, mode, **args):
        request_id = next(self.request_ids)
        frame = b"".join(wire.encode({"method": method, "args": args}))
        self.post_message({"id": request_id, "mode": mode, "last": False}, frame[:20])
        self.post_message({"id": request_id, "mode": mode, "last": True}, frame[20:])
        return request_id

    def receive_frame(self):
        chunks, is_last = [], False
        while not is_last:
            data, chunk = self.messages.get(timeout=120)
            assert data["index"] == len(chunks)
            chunks.append(chunk)
            is_last = data["last"]
        return wire.decode(b"".join(chunks))

    def receive_value(self):
        while "value" not in (reply := self.receive_frame()):
            if "error" in reply:
                raise KernelError("{name}: {message}".format(**reply["error"]))
        return reply["value"]

    def request(self, method, mode="immediate", **args):
        request_id = self.start_request(method, mode, **args)
        if mode == "queued":
            self.channel.resume(request_id)
        value = self.receive_value()
        self.post_message({"id": request_id, "cancel": True})
        return value

    def submit(self, call, max_non_zeros=1e9):
        return self.request("submit", "background", **call, workers=1, max_non_zeros=max_non_zeros)

    def run_job(self, call):
        """Compute in the kernel, and return the arguments of the commit."""
        submission = self.submit(call, max_non_zeros=0)
        return call | {"output": submission["output"], "fingerprint": submission["fingerprint"]}

    def commit(self, result, assign=None, overwrite=()):
        return self.request("commit", "queued", **result, assign=assign, overwrite=overwrite)

    def describe_object(self, variable="adata"):
        return self.request("get_state", variables=[variable], results=[])["objects"][0]

    def list_changed_inputs(self, result):
        result = {name: value for name, value in result.items() if name != "output"}
        return self.request("get_state", variables=[], results=[result])["changedInputs"][0]
