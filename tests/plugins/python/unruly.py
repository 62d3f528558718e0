"""A reporter that does through WASI what its option `does` says."""

import os
import socket
import sys
import time
from pathlib import Path

from wit_world import exports
from wit_world.exports.reporting import Batch
from wit_world.imports.types import Setting

# Each call is made on a new object.
OPTIONS: dict[str, str] = {}


class Reporting(exports.Reporting):
    def open(self, options: list[Setting]) -> None:
        OPTIONS.update({option.key: option.values[0] for option in options})

    def report(self, batch: Batch) -> None:
        try:
            self.act(OPTIONS["does"], OPTIONS.get("target", ""))
        except OSError as error:
            print(f"refused: {type(error).__name__}", file=sys.stderr, flush=True)

    def act(self, does: str, target: str) -> None:
        if does == "sleep":
            time.sleep(float(target))
            print("woke", file=sys.stderr, flush=True)
        elif does == "socket":
            socket.socket().connect(("127.0.0.1", int(target)))
        elif does == "write":
            Path(target).write_text(" ".join(sorted(os.environ)))
        elif does == "link":
            os.symlink("..", target)
        elif does == "print":
            print("intruder", flush=True)
        elif does == "fill":
            while True:
                with open(target, "ab") as file:
                    file.write(bytes(10_000))

    def flush(self) -> None:
        pass

    def wake(self) -> None:
        pass

    def close(self) -> None:
        pass
