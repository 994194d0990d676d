"""What search by meaning costs the server: its start, its memory and a warm search, beside the same with meaning off.

    python benchmarks/meaning.py MODEL_FOLDER SET.json [--memories N]

The store repeats the set's memories until it has N. The format of a set is in retrieval.py. Linux only.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import retrieval

ROUNDS, SEARCHES, LOADING = 15, 200, 5


def timed(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


class Server:
    def __init__(self, home):
        environment = {"HOME": home, "ENGRAM_HOOKS_HOME": home}
        command = [sys.executable, "-I", "-m", "engram_hooks", "mcp"]
        self.process = subprocess.Popen(
            command, cwd=home, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def request(self, method, **params):
        print(json.dumps({"id": 1, "method": method, "params": params}), file=self.process.stdin, flush=True)
        result = json.loads(self.process.stdout.readline())["result"]
        assert not result.get("isError"), result

    def peak_mebibytes(self):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def measure(home, queries):
    floors, starts = [], []
    for _ in range(ROUNDS):
        floors.append(timed(lambda: subprocess.run([sys.executable, "-I", "-c", "import json, sqlite3"], env={})))
        began, server = time.perf_counter(), Server(home)
        server.request("tools/list")
        starts.append(time.perf_counter() - began)
        server.process.communicate()
    server = Server(home)
    server.request("tools/call", name="mem_search", arguments={"query": "warm up"})
    time.sleep(LOADING)
    searches = [
        timed(lambda query=query: server.request("tools/call", name="mem_search", arguments={"query": query}))
        for query in queries
    ]
    floor, peak = statistics.median(floors), server.peak_mebibytes()
    server.process.communicate()
    ratios = [statistics.median(starts), statistics.median(searches), statistics.quantiles(searches, n=20)[-1]]
    return " | ".join([*(f"{seconds / floor:.2f}" for seconds in ratios), f"{peak:.0f}"])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path)
    parser.add_argument("set", type=Path)
    parser.add_argument("--memories", type=int, default=10_000)
    arguments = parser.parse_args()
    data = json.loads(arguments.set.read_bytes())
    queries = [query["query"] for query in data["queries"][:SEARCHES]]
    print("| Meaning | Start to tools/list | Search, median | Search, p95 | Peak memory, MiB |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as home:
        retrieval.fill(home, islice(cycle(data["memories"]), arguments.memories))
        print(f"| off | {measure(home, queries)} |", flush=True)
        seconds = timed(lambda: retrieval.add_meaning(home, str(arguments.model.resolve())))
        print(f"| on | {measure(home, queries)} |\n\nEmbedded {arguments.memories / seconds:.0f} texts a second.")


if __name__ == "__main__":
    main()
