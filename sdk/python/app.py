"""A Sandweft reporter that prints each record's type and JSON. wit/reporter.wit is its contract."""

from componentize_py_types import Err
from wit_world import exports
from wit_world.exports.reporting import Batch, Failure
from wit_world.imports import stdout
from wit_world.imports.types import ErrorKind, Setting


class Reporting(exports.Reporting):
    # State lives on the class, since methods may be called on different objects.
    prefix: str = ""

    def open(self, options: list[Setting]) -> None:
        for option in options:
            if option.key != "prefix":
                raise refusal(f"unknown option {option.key}")
            Reporting.prefix = option.values[-1]

    def report(self, batch: Batch) -> None:
        # Not splitlines(), which also splits at characters that JSON strings may hold.
        records = batch.lines.removesuffix("\n").split("\n")
        start = f"{self.prefix}{batch.record_type}"
        try:
            stdout.write_lines("".join(f"{start} {json}\n" for json in records))
        except Err as error:
            retry = error.value.kind != ErrorKind.DENIED
            raise Err(Failure(error.value.message, retry, delivered=0)) from None

    def flush(self) -> None:
        pass

    def wake(self) -> None:
        pass

    def close(self) -> None:
        pass


def refusal(message: str) -> Exception:
    """A failure that trying again will not cure."""
    error: Exception = Err(Failure(message, retry=False, delivered=0))
    return error
