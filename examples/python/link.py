"""One federate's link to a Muster RTI, on stock grpcio. docs/protocol.md has the rules."""

import base64
import json
import os
import queue
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import grpc
from muster.v1 import callbacks_pb2, calls_pb2, rti_pb2, rti_pb2_grpc, shapes_pb2

# How far the RTI may send ahead of what has been read.
WINDOW_BYTES = 128 << 10


class RtiError(Exception):
    """The RTI has refused a call, or ended the link."""


class Link:
    """Joins a federation, with values as JSON. It is for one thread."""

    def __init__(self, address: str, join: calls_pb2.JoinFederationExecution) -> None:
        self._outgoing: queue.Queue[rti_pb2.CallBatch | None] = queue.Queue()
        self._unread: deque[callbacks_pb2.Callback] = deque()
        self._heartbeat_seconds = 5.0
        self._number = self._received = self._spent = 0
        # The first call is free.
        self._credit = 1
        stub = rti_pb2_grpc.RtiStub(_channel(address))
        self._incoming = stub.Link(self._batches(), metadata=_authorization())

        join.json_values = True
        joined = self.call(join=join).joined
        self._heartbeat_seconds = joined.silence_limit_millis / 3000
        self.name: str = joined.name
        self.model: dict[str, Any] = json.loads(joined.model)["model"]

    def send(self, **service: Any) -> int:
        """Makes a call without waiting for its reply, and returns its number."""
        while self._spent >= self._credit:
            self._receive()
        self._number += 1
        call = calls_pb2.Call(number=self._number, **service)
        self._spent += call.ByteSize()
        self._outgoing.put(rti_pb2.CallBatch(calls=[call]))
        return self._number

    def call(self, **service: Any) -> callbacks_pb2.Reply:
        """Makes a call and waits for its reply. Updates and interactions have none."""
        number = self.send(**service)
        while True:
            for callback in self._unread:
                if callback.reply.call == number:
                    self._unread.remove(callback)
                    return _checked(callback).reply
            self._receive()

    def callbacks(self) -> Iterator[callbacks_pb2.Callback]:
        """Yields each callback. It waits for the next."""
        while True:
            while self._unread:
                yield _checked(self._unread.popleft())
            self._receive()

    def close(self) -> None:
        """Ends the connection."""
        self._outgoing.put(None)

    def _receive(self) -> None:
        try:
            batch = next(self._incoming, None)
        except grpc.RpcError as error:
            raise RtiError(f"the connection failed: {error.details()}") from error
        if batch is None:
            raise RtiError("the RTI has closed the connection")
        for callback in batch.callbacks:
            if callback.HasField("connection_lost"):
                _checked(callback)
            self._received += callback.ByteSize()
            self._unread.append(callback)
        self._credit = max(self._credit, batch.flow.credit)
        if batch.callbacks or batch.flow.ping:
            flow = rti_pb2.Flow(credit=self._received + WINDOW_BYTES, ping=batch.flow.ping)
            self._outgoing.put(rti_pb2.CallBatch(flow=flow))

    def _batches(self) -> Iterator[rti_pb2.CallBatch]:
        """Runs on a thread of grpcio's, so heartbeats go on while the program is busy."""
        while True:
            try:
                batch = self._outgoing.get(timeout=self._heartbeat_seconds)
            except queue.Empty:
                batch = rti_pb2.CallBatch(flow=rti_pb2.Flow(heartbeat=True))
            if batch is None:
                return
            yield batch


class Class:
    """An object class or an interaction class, with the handles of its members."""

    def __init__(self, tree: dict[str, Any], name: str) -> None:
        """`tree` is the model's "objects" or "interactions". A handle is a position, from 1."""
        names = [each["name"] for each in tree["classes"]]
        if name not in names:
            raise RtiError(f"the federation's model has no class {name}")
        self.handle: int = names.index(name) + 1
        lineage = [self.handle]
        while parent := tree["classes"][lineage[-1] - 1].get("parent"):
            lineage.append(parent)
        members = enumerate(tree["members"], start=1)
        self._names = {handle: it["name"] for handle, it in members if it["class"] in lineage}
        self.handles: dict[str, int] = {name: handle for handle, name in self._names.items()}

    def write(self, **values: Any) -> list[shapes_pb2.Value]:
        """Values to send, from their names."""
        return [
            shapes_pb2.Value(handle=self.handles[name], data=json.dumps(value).encode())
            for name, value in values.items()
        ]

    def read(self, values: Iterable[shapes_pb2.Value]) -> dict[str, Any]:
        """Received values by their names, without those that did not fit their type."""
        return {self._names[it.handle]: json.loads(it.data) for it in values if it.data}


def _checked(callback: callbacks_pb2.Callback) -> callbacks_pb2.Callback:
    # A type checker takes the message `Exception` for Python's own.
    refusals: list[Any] = [callback.reply.exception, callback.connection_lost]
    for refusal in refusals:
        if refusal.name:
            raise RtiError(f"{refusal.name}: {refusal.details}")
    return callback


def _channel(address: str) -> grpc.Channel:
    options = [("grpc.max_receive_message_length", 65 << 20)]
    if not address.startswith("tls://"):
        return grpc.insecure_channel(address, options)
    trust = os.environ.get("MUSTER_TRUST")
    credentials = grpc.ssl_channel_credentials(Path(trust).read_bytes() if trust else None)
    return grpc.secure_channel(address.removeprefix("tls://"), credentials, options)


def _authorization() -> tuple[tuple[str, str], ...]:
    secret = os.environ.get("MUSTER_CREDENTIALS", "")
    if not secret and (file := os.environ.get("MUSTER_CREDENTIALS_FILE")):
        secret = Path(file).read_text(encoding="utf-8-sig").partition("\n")[0]
    if ":" in secret:
        return (("authorization", f"Basic {base64.b64encode(secret.encode()).decode()}"),)
    return (("authorization", f"Bearer {secret}"),) if secret else ()
