"""A loopback relay in front of Dovecot, for the faults that a healthy server does not show."""

import socket
import threading
from contextlib import suppress


class Relay:
    def __init__(self, port):
        self.to_server = self.to_client = lambda data: data
        self.refuse = lambda command: None  # gives an answer, such as b"NO Sorry", in the server's place
        self.sent = bytearray()
        self.received = 0
        self._port, self._sockets, self._frozen = port, [], set()
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        for one in (self._listener, *self._sockets):
            with suppress(OSError):
                one.shutdown(socket.SHUT_RDWR)
            one.close()

    def keys(self, mailbox):
        return {"url": f"imap://{mailbox.user}@127.0.0.1:{self.port}/INBOX", "security": "none"}

    def freeze(self):
        """The present connections swallow everything from now on, as when a router has forgotten them."""
        self._frozen.update(self._sockets)

    def _accept(self):
        with suppress(OSError):
            while True:
                client, server = self._listener.accept()[0], socket.create_connection(("127.0.0.1", self._port))
                self._sockets += [client, server]
                for ends in ((client, server, True), (server, client, False)):
                    threading.Thread(target=self._carry, args=ends, daemon=True).start()

    def _carry(self, source, target, outward):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                if source in self._frozen:
                    continue
                if outward:
                    self.sent += data
                    if answer := self.refuse(data):
                        source.sendall(b"%s %s\r\n" % (data.split()[0], answer))
                        continue
                else:
                    self.received += len(data)
                target.sendall(self.to_server(data) if outward else self.to_client(data))
            if source not in self._frozen:
                target.shutdown(socket.SHUT_WR)
