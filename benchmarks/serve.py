"""qoe serve under load and through kills, and what its chosen questions save. Name some of TABLES to run only those."""

import http.client
import json
import re
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from qoe_cli.data.log.reading import reading
from qoe_cli.questions.forms import TRIPLET

Rows = list[dict[str, Any]]
N_ITEMS, N_PEOPLE = 60, 200
SEEDS = range(2000, 2003)


class Server:
    """The command in a process of its own, on the same port after each start."""

    def __init__(self, folder: Path, *words: str, first: str = "") -> None:
        """`first` is Python code that the process runs before the command."""
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.words = ["serve", str(folder), "--port", str(self.port), *words]
        self.log = folder.with_name(f"{folder.name}.log")
        self.start(first)

    def start(self, first: str = "") -> None:
        with self.log.open("w") as log:
            script = f"{first}\nimport qoe_cli.__main__"
            self.process = subprocess.Popen([sys.executable, "-c", script, *self.words], stdout=log, stderr=log)
        while not (link := re.search(r"http://\S+", self.log.read_text())):
            if self.process.poll() is not None:
                raise RuntimeError(self.log.read_text())
            time.sleep(0.02)
        self.link = link[0]

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()


class Participant:
    """As the page does, it sends an answer again until that is acknowledged."""

    def __init__(self, server: Server, name: str) -> None:
        self.connection, self.name = http.client.HTTPConnection("127.0.0.1", server.port, timeout=10), name
        self.acknowledged: list[str] = []
        self.replies: list[tuple[float, float]] = []  # when each was sent, and its seconds
        self.screen = self.post("join", link=f"?participant={name}")

    def request(self, action: str, **body: Any) -> tuple[int, dict[str, Any]]:
        self.connection.request(
            "POST", f"/api/{action}", json.dumps(body).encode(), {"Content-Type": "application/json"}
        )
        response = self.connection.getresponse()
        return response.status, json.loads(response.read())

    def post(self, action: str, **body: Any) -> dict[str, Any]:
        for _ in range(600):
            sent = time.perf_counter()
            try:
                status, screen = self.request(action, **body)
                if status not in (429, 503):
                    self.replies.append((sent, time.perf_counter() - sent))
                    return screen
            except (OSError, http.client.HTTPException):
                self.connection.close()
            time.sleep(0.1)
        raise TimeoutError(action)

    def answer(self, picks: list[int]) -> None:
        token = self.screen["token"]
        self.screen = self.post("answer", participant=self.name, token=token, picks=picks, seconds=1.0)
        self.acknowledged.append(token)

    def judge(self, perceive: Callable[[np.ndarray], np.ndarray]) -> None:
        """A triplet of items that are called by their numbers."""
        shown = [self.screen["above"][0], *(option[0] for option in self.screen["options"])]
        self.answer([int(perceive(np.array([[int(each["text"]) for each in shown]])).argmin())])


def study(root: Path, names: list[str], **settings: Any) -> Path:
    (folder := root / "study").mkdir(parents=True)
    (root / "items.txt").write_text("\n".join(names), encoding="utf-8")
    usual = {"items": "../items.txt", "task": "triplet", "practice": 0, "completion_code": "C0DE"}
    (folder / "study.yaml").write_text(yaml.safe_dump(usual | settings))
    return folder


def stored_tokens(folder: Path) -> Counter[str]:
    with reading(folder) as log:
        return Counter(
            token for [token] in log.execute("SELECT token FROM answers JOIN questions ON question = questions.id")
        )


def _perceiver(noise: float, seed: int, person: int = 0) -> tuple[Any, Callable[[np.ndarray], np.ndarray]]:
    from qoe_cli.workflow import simulation

    world, rng = simulation.planted(TRIPLET, N_ITEMS, 3, noise, seed), np.random.default_rng([seed, person])
    distances = np.linalg.norm(world.z[:, None] - world.z, axis=2)
    spread = noise * distances[np.triu_indices(N_ITEMS, 1)].std() / 2**0.5
    return world, lambda rows: distances[rows[:, :1], rows[:, 1:]] + spread * rng.normal(size=(len(rows), 2))


def load() -> Rows:
    """200 participants answer once a second: for 90 s, and then through ten kills. Their threads share the cores."""
    with tempfile.TemporaryDirectory() as root:
        folder = study(Path(root), list(map(str, range(N_ITEMS))), trials=10_000)
        perceivers = [_perceiver(0.5, SEEDS[0], number)[1] for number in range(N_PEOPLE)]
        server, is_over = Server(folder), threading.Event()

        def take_part(number: int) -> Participant:
            time.sleep(1 + number / N_PEOPLE)
            person = Participant(server, f"p{number}")
            while not is_over.wait(1 - person.replies[-1][1]):
                person.judge(perceivers[number])
            return person

        with ThreadPoolExecutor(N_PEOPLE) as pool:
            people = pool.map(take_part, range(N_PEOPLE))
            time.sleep(90)
            with reading(folder) as log:
                [n_refits], first_kill = log.execute("SELECT COUNT(*) FROM refits").fetchone(), time.perf_counter()
            for wait in np.random.default_rng(0).uniform(1.5, 3, 10):
                server.kill()
                server.start()
                time.sleep(wait)
            is_over.set()
        server.kill()
        everybody, stored = list(people), stored_tokens(folder)
    times = 1000 * np.array([took for each in everybody for sent, took in each.replies if sent + took < first_kill])
    acknowledged = [token for each in everybody for token in each.acknowledged]
    row = {"replies": len(times), "refits": n_refits, "median_ms": np.median(times), "p99_ms": np.quantile(times, 0.99)}
    row |= {"acknowledged": len(acknowledged), "lost": sum(token not in stored for token in acknowledged)}
    return [row | {"stored": stored.total()}]


def gain() -> Rows:
    """The test error after 3,000 answers about 60 items at noise 0.25. A refit may end before each 500 answers."""
    from benchmarks import ask
    from qoe_cli.data.files.options import Reading
    from qoe_cli.data.files.reader import read

    rows = []
    for seed in SEEDS:
        world, perceive = _perceiver(0.25, seed)
        with tempfile.TemporaryDirectory() as root:
            folder = study(Path(root), list(map(str, range(N_ITEMS))), trials=100, catch=0, repeat=0, dim=3)
            server = Server(folder)
            for number in range(30):
                person = Participant(server, f"p{number}")
                while person.screen["stage"] == "question":
                    person.judge(perceive)
                if number % 5 == 4 and number < 29:
                    _wait_for_refit(folder, 100 * (number + 1))
            server.kill()
            data = read([folder], Reading())
        test = world.random_study(100_000, np.random.default_rng(seed))
        by_ask, random, *_ = ask.planted_errors(0.25, 500, seed)
        rows.append(
            {"seed": seed, "server": ask.error(ask.fitted(data, 3, seed), test), "qoe_ask": by_ask, "random": random}
        )
    return rows


def _wait_for_refit(folder: Path, n_answers: int) -> None:
    """Real people are slower than these. No refit is due once the latest has seen all but four answers per item."""
    while True:
        with reading(folder) as log:
            [seen] = log.execute("SELECT COALESCE(MAX(n_answers), 0) FROM refits").fetchone()
        if n_answers - seen < max(4 * N_ITEMS, 0.1 * seen) + 10:
            return
        time.sleep(0.1)


TABLES: dict[str, Callable[[], Rows]] = {each.__name__: each for each in (load, gain)}

if __name__ == "__main__":
    from benchmarks.harness import publish

    for table in sys.argv[1:] or TABLES:
        publish(f"serve_{table}", TABLES[table](), " ".join((TABLES[table].__doc__ or "").split()))
