"""A real client in a pseudo-terminal."""

import os
import signal
import time
from contextlib import suppress

import pexpect
import pyte

UP, DOWN, ENTER, TAB, ESCAPE = "\x1b[A", "\x1b[B", "\r", "\t", "\x1b"


class Terminal:
    def __init__(self, client, flags):
        self.client, self.starts = client, len(client.runs("session-start"))
        self.screen = pyte.Screen(160, 80)
        self.stream = pyte.ByteStream(self.screen)
        environment = client.machine.environment | client.environment
        self.child = pexpect.spawn(
            client.program, list(flags), cwd=client.folder, env=environment, dimensions=(80, 160)
        )

    def text(self):
        return "\n".join(line.rstrip() for line in self.screen.display).strip()

    def until(self, condition, seconds=60):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, self.text()
            try:
                self.stream.feed(self.child.read_nonblocking(65536, 0.05))
            except (pexpect.TIMEOUT, pexpect.EOF):
                time.sleep(0.02)

    def sees(self, text):
        self.until(lambda: text in self.text())

    def pause(self, seconds):
        deadline = time.monotonic() + seconds
        self.until(lambda: time.monotonic() > deadline)

    def type(self, text):
        self.pause(0.3)
        self.child.send(text)
        self.sees(text)
        self.pause(0.3)  # else the Enter is taken as part of a paste
        self.child.send("\r")

    def turn(self, text, stops=1):
        """Type a prompt, and wait until Stop has fired this many more times."""
        before = len(self.client.runs("stop"))
        self.type(text)
        self.until(lambda: len(self.client.runs("stop")) >= before + stops)

    def press(self, *keys):
        for key in keys:
            self.pause(0.5)
            self.child.send(key)

    def move_to(self, option):
        """In a dialog."""
        self.sees(option)
        while not any("❯" in line and option in line for line in self.text().splitlines()):
            self.press(DOWN)
            self.pause(0.3)

    def exit(self):
        """SessionEnd runs in the background, and can outlast the client."""
        ends = len(self.client.runs("session-end"))
        self.type("/exit")
        self.until(lambda: not self.child.isalive() and len(self.client.runs("session-end")) > ends)

    def close(self):
        """Kill the client with its hooks and server, and wait. pexpect alone gives up after a tenth of a second."""
        with suppress(ProcessLookupError):
            os.killpg(self.child.pid, signal.SIGKILL)
        self.until(lambda: not self.child.isalive())
        self.child.close()
