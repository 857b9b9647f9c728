"""A relay in front of a daemon's socket that carries only so much, as a USB cable does."""

import contextlib
import socket
import threading
import time


class SlowLink:
    """Takes one connection. The two directions share `mb_per_s`."""

    def __init__(self, folder, daemon, mb_per_s):
        self.address = f"unix:{folder / 'link'}"
        self._rate = mb_per_s * 1e6
        self._wire = threading.Lock()
        self.bytes_sent = 0
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(str(folder / "link"))
        self._listener.listen()
        threading.Thread(target=self._serve, args=[daemon], daemon=True).start()

    def _serve(self, daemon):
        with self._listener, self._listener.accept()[0] as near, socket.socket(near.family) as far:
            far.connect(str(daemon.socket))
            back = threading.Thread(target=self._carry, args=[far, near], daemon=True)
            back.start()
            self._carry(near, far)
            back.join()

    def _carry(self, source, target):
        with contextlib.suppress(OSError):
            while data := source.recv(16384):
                with self._wire:
                    time.sleep(len(data) / self._rate)
                target.sendall(data)
                self.bytes_sent += len(data)
            target.shutdown(socket.SHUT_WR)
