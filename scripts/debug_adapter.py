"""A small client of `corerun --debug-adapter`, for campaigns and benchmarks."""

import json
import subprocess
from collections import deque
from pathlib import Path
from typing import Any, Self

from assemblies import CSC, ROOT, assembly_path, compiler_inputs

Message = dict[str, Any]

BUILDS = {"debug": ["-optimize-", "-debug:portable"], "release": ["-debug:embedded"]}


def compile_with_symbols(source: Path, build: str) -> Path:
    assembly = ROOT / "build/with_symbols" / build / assembly_path(source).relative_to(ROOT / "build")
    subprocess.run([CSC, assembly, *compiler_inputs(source), *BUILDS[build], "-warn:0"], check=True)
    return assembly


class Adapter:
    """It is killed after `timeout` seconds, and its program with it."""

    def __init__(self, corerun: Path, environment: dict[str, str], timeout: int) -> None:
        command = ["timeout", "--signal=KILL", str(timeout), str(corerun), "--debug-adapter"]
        self.process = subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.events: deque[Message] = deque()
        self.output = {"stdout": "", "stderr": "", "console": ""}
        self.exit_code: int | None = None
        self.ask("initialize")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.communicate()

    def receive(self) -> Message:
        assert self.process.stdout
        header = self.process.stdout.readline() + self.process.stdout.readline()
        if not header:
            raise TimeoutError("the adapter has ended")
        message: Message = json.loads(self.process.stdout.read(int(header.split()[1])))
        if message.get("event") == "output":
            self.output[message["body"]["category"]] += message["body"]["output"]
        elif message.get("event") in ("stopped", "exited"):
            self.exit_code = message["body"].get("exitCode")
            self.events.append(message)
        return message

    def ask(self, command: str, **arguments: object) -> Message:
        """Returns the response's body, which is empty for a refusal."""
        assert self.process.stdin
        content = json.dumps({"seq": 1, "type": "request", "command": command, "arguments": arguments}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(content), content))
        self.process.stdin.flush()
        while (message := self.receive())["type"] != "response":
            continue
        return dict(message["body"])

    def next_stop(self) -> Message | None:
        """None once the program has ended."""
        while not self.events and self.exit_code is None:
            self.receive()
        return dict(self.events.popleft()["body"]) if self.exit_code is None else None
