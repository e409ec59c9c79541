#!/usr/bin/env python3
"""Keeps the ASP.NET Core program under load on loopback, and requires right answers and flat use of resources."""

import argparse
import itertools
import json
import os
import random
import subprocess
import sys
import threading
import time
import uuid
from collections import Counter
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from urllib.parse import quote, urlsplit

from assemblies import MEASURED_ENVIRONMENT, ROOT
from projects import publish, published_assembly
from releases import parse_with_release

SOURCES = ROOT / "tests/ecosystem"
CLIENTS = 4
BOOKS_PER_CLIENT = 50
TIMEOUT_SECONDS = 30
FAILURES_SHOWN = 10

# The first third of the run is warm-up. The peak of the last third may exceed that of the second by this much. The heap
# rises and falls by huge pages of 2 MB, which would hide a slow leak of objects, so what is alive is measured too.
TOLERANCES = {"MB resident": 3, "threads": 4, "descriptors": 8}
LIVE_TOLERANCE_IN_MEGABYTES = 1


@dataclass(frozen=True)
class Exchange:
    """A request, and the response that it must get. A JSON response is compared as its value."""

    method: str
    path: str
    status: int
    answer: object = ""
    body: str | None = None


@dataclass
class Client:
    """One paced caller. No other writes to its books, so it knows what the server holds."""

    number: int
    port: int
    books: dict[int, dict[str, object]] = field(default_factory=dict)
    statuses: Counter[int] = field(default_factory=Counter)
    connections: int = 0
    failures: list[str] = field(default_factory=list)

    def choose(self, dice: random.Random) -> Exchange:
        key = self.number * BOOKS_PER_CLIENT + dice.randrange(BOOKS_PER_CLIENT)
        value = dice.randrange(1 << 30)
        match dice.choice(["square", "square", "hello", "echo", "put", "put", "get", "get", "refused", "broken"]):
            case "square":
                return Exchange("GET", f"/square/{value}", 200, value * value)
            case "hello":
                # The longest answers are large objects.
                name, times = f"Zoë {value}", dice.choices([1, 30, 5000], [80, 19, 1])[0]
                return Exchange("GET", f"/hello/{quote(name)}?times={times}", 200, f"Hello, {name}! " * times)
            case "echo":
                identifier = str(uuid.UUID(int=dice.getrandbits(128)))
                return Exchange("GET", f"/echo/{identifier}", 200, identifier)
            case "put":
                book = self.books[key] = {"title": f"Volume {value} " * dice.randrange(1, 100), "pages": value}
                return Exchange("PUT", f"/books/{key}", 201, book, json.dumps(book))
            case "get":
                return Exchange("GET", f"/books/{key}", 200 if key in self.books else 404, self.books.get(key, ""))
            case "refused":
                return dice.choice(
                    [
                        Exchange("PUT", f"/books/{key}", 400, "too thin", '{"title": "Nothing", "pages": -1}'),
                        Exchange("PUT", f"/books/{key}", 400, body='{"title": '),
                        Exchange("GET", "/hello/you?times=many", 400),
                        Exchange("DELETE", f"/books/{key}", 405),
                    ]
                )
            case _:
                return Exchange("GET", "/broken", 500, "it went wrong")

    def perform(self, connection: HTTPConnection, exchange: Exchange) -> None:
        self.connections += connection.sock is None
        headers = {"Content-Type": "application/json"} if exchange.body else {}
        try:
            connection.request(exchange.method, exchange.path, exchange.body and exchange.body.encode(), headers)
            response = connection.getresponse()
            text = response.read().decode()
            answer = json.loads(text) if "json" in response.getheader("Content-Type", "") else text
        except (OSError, HTTPException, ValueError) as error:
            self.failures.append(f"{exchange.method} {exchange.path}: {error!r}")
            connection.close()
            return
        self.statuses[response.status] += 1
        if (response.status, answer) != (exchange.status, exchange.answer):
            self.failures.append(f"{exchange.method} {exchange.path}: {response.status} {text[:100]}")

    def run(self, requests_per_second: float, is_over: threading.Event) -> None:
        """The first client keeps one connection throughout, and each of the others changes more often than the last."""
        dice = random.Random(self.number)
        connection = HTTPConnection("127.0.0.1", self.port, timeout=TIMEOUT_SECONDS)
        start = time.monotonic()
        for count in itertools.count():
            if is_over.wait(start + count / requests_per_second - time.monotonic()):
                break
            self.perform(connection, self.choose(dice))
            if dice.random() < (self.number / CLIENTS) ** 3:
                connection.close()
        connection.close()


def sample(process_id: int) -> dict[str, float]:
    folder = Path("/proc", str(process_id))
    return {
        "MB resident": int((folder / "statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / (1 << 20),
        "threads": len(os.listdir(folder / "task")),
        "descriptors": len(os.listdir(folder / "fd")),
    }


def measure_live_megabytes(server: subprocess.Popen[str]) -> float:
    """Forces a collection, so this is done only early on and at the end."""
    assert server.stdin and server.stdout
    print(file=server.stdin, flush=True)
    return int(server.stdout.readline()) / (1 << 20)


def watch(server: subprocess.Popen[str], clients: list[Client], seconds: int) -> list[str]:
    """Takes a sample every second, until the time is up or something has failed. Returns what went wrong."""
    samples: list[dict[str, float]] = []
    early_live = 0.0
    while len(samples) < seconds and server.poll() is None and not any(client.failures for client in clients):
        samples.append(sample(server.pid))
        if len(samples) % max(seconds // 20, 1) == 0:
            figures = ", ".join(f"{value:.4g} {name}" for name, value in samples[-1].items())
            print(f"{len(samples)} s: {sum(c.statuses.total() for c in clients)} requests, {figures}", flush=True)
        if len(samples) == seconds // 6:
            early_live = measure_live_megabytes(server)
        time.sleep(1)
    if len(samples) < seconds or server.poll() is not None:
        return ["it ended early"]

    problems = find_growth(samples)
    live = measure_live_megabytes(server)
    print(f"MB alive: {early_live:.2f} after a sixth of the time, and {live:.2f} at the end")
    if live > early_live + LIVE_TOLERANCE_IN_MEGABYTES:
        problems.append(f"MB alive grew by more than {LIVE_TOLERANCE_IN_MEGABYTES}")
    return problems


def find_growth(samples: list[dict[str, float]]) -> list[str]:
    third = len(samples) // 3
    problems = []
    for name, tolerance in TOLERANCES.items():
        before, after = (max(entry[name] for entry in part) for part in (samples[third:-third], samples[-third:]))
        print(f"{name}: at most {before:.4g} in the second third, and {after:.4g} in the last")
        if after > before + tolerance:
            problems.append(f"{name} grew by more than {tolerance}")
    return problems


def soak(server: subprocess.Popen[str], seconds: int, requests_per_second: float) -> list[str]:
    """Returns what went wrong."""
    assert server.stdin and server.stdout
    port = urlsplit(server.stdout.readline().strip()).port
    if port is None:
        return ["the server did not start"]
    clients = [Client(number, port) for number in range(CLIENTS)]
    is_over = threading.Event()
    threads = [threading.Thread(target=c.run, args=(requests_per_second / CLIENTS, is_over)) for c in clients]
    for thread in threads:
        thread.start()
    try:
        problems = watch(server, clients, seconds)
    finally:
        is_over.set()
        for thread in threads:
            thread.join()

    statuses = sum((client.statuses for client in clients), Counter[int]())
    failures = [failure for client in clients for failure in client.failures]
    print(f"{statuses.total()} responses on {sum(c.connections for c in clients)} connections, {len(failures)} failed")
    print("by status: " + ", ".join(f"{count} of {status}" for status, count in sorted(statuses.items())))
    problems += failures[:FAILURES_SHOWN]
    if not problems and statuses.total() < seconds * requests_per_second / 2:
        problems.append("the server kept up with less than half of the load")
    server.stdin.close()
    if server.wait(TIMEOUT_SECONDS) != 0:
        problems.append(f"the server exited with {server.returncode}")
    times = os.times()
    print(f"CPU: {times.user + times.system:.0f} s for the clients")
    return problems


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20, help="how long to run (default: 20)")
    parser.add_argument("--rate", type=float, default=400, help="requests a second (default: 400)")
    parser.add_argument("-c", "--corerun", type=Path, default=ROOT / "build/corerun", help="the executable to test")
    parser.add_argument("-o", "--option", action="append", default=[], help="for corerun, as in --option=--stats")
    arguments = parse_with_release(parser)
    seconds = round(arguments.minutes * 60)
    if seconds < 6 or arguments.rate <= 0:
        parser.error("it needs at least six seconds, and a rate above zero")

    publish(SOURCES / "web/web.csproj", SOURCES / "Directory.Build.props")
    command = [str(arguments.corerun.resolve()), *arguments.option, str(published_assembly("web")), "serve"]
    pipe = subprocess.PIPE
    # The server watches its working folder for changes of configuration.
    folder = published_assembly("web").parent
    with subprocess.Popen(command, cwd=folder, env=MEASURED_ENVIRONMENT, stdin=pipe, stdout=pipe, text=True) as server:
        try:
            problems = soak(server, seconds, arguments.rate)
        finally:
            server.kill()
    print("\n".join(f"FAIL {problem}" for problem in problems) or "soak: passed")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
