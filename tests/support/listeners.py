"""Servers on loopback that stand in for a stack."""

import contextlib
import socket
import socketserver
import threading


class Listener(socketserver.ThreadingTCPServer):
    """Holds a port, which refuses connections until `up`. Then `talk` gets each of them."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self, talk):
        super().__init__(("127.0.0.1", 0), None, bind_and_activate=False)
        self.server_bind()
        self.port = self.server_address[1]
        self.connections = 0
        self._talk = talk
        self._serving = None

    def up(self):
        self.server_activate()
        self._serving = threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True)
        self._serving.start()
        return self

    def verify_request(self, *_):
        self.connections += 1
        return True

    def finish_request(self, connection, _):
        with contextlib.suppress(ConnectionError):
            self._talk(connection)

    def server_close(self):
        if self._serving:
            self.shutdown()
        super().server_close()


def echo(connection):
    """Its last word comes only after the client's half-close."""
    while data := connection.recv(1 << 16):
        connection.sendall(data)
    connection.sendall(b"bye")


def web(connection):
    request = b""
    while b"\r\n\r\n" not in request and (data := connection.recv(1 << 16)):
        request += data
    connection.sendall(b"HTTP/1.0 200 OK\r\n\r\nherons")
    connection.shutdown(socket.SHUT_WR)
