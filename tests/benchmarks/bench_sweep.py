"""Sweeps against a single-purpose compiled loop, their scaling over cores, and the book's figures."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from numba import njit

import tdsim

RUNS, STEPS = 1000, 20_000


@njit
def single_purpose(next_state, reward, ends, start):
    """Q-learning on a deterministic grid of four moves, and nothing else."""
    for _ in range(RUNS):
        q, s = np.zeros(reward.shape), start
        for _ in range(STEPS):
            a, ties = 0, 0
            if np.random.random() < 0.1:
                a = np.random.randint(4)
            else:
                top = max(max(q[s, 0], q[s, 1]), max(q[s, 2], q[s, 3]))
                for other in range(4):
                    if q[s, other] == top:
                        ties += 1
                        if ties == 1 or np.random.random() * ties < 1:
                            a = other
            n = next_state[s, a]
            q[s, a] += 0.5 * (reward[s, a] + max(max(q[n, 0], q[n, 1]), max(q[n, 2], q[n, 3])) - q[s, a])
            s = start if ends[s, a] else n
    return q


def best_of(work, clock=time.process_time, times=5):
    seconds = []
    for _ in range(times):
        began = clock()
        work()
        seconds.append(clock() - began)
    return min(seconds)


def main():
    cliff = tdsim.load_level("cliff")
    table = cliff.outcomes
    columns = [
        column.reshape(-1, 4).copy()
        for column in (table.next_state.astype(int), table.reward, table.terminated)
    ]

    def sweep(**size):
        return lambda: tdsim.sweep(cliff, "q-learning", **size)

    ours = best_of(sweep(runs=RUNS, steps=STEPS, workers=1))
    theirs = best_of(lambda: single_purpose(*columns, int(table.starts[0])))
    print(
        f"1,000 runs of 20,000 steps, one core: {RUNS * STEPS / ours / 1e6:.0f}M steps/s,"
        f" {theirs / ours:.2f}x a hand-inlined loop that does nothing else"
    )
    one, two = (best_of(sweep(runs=RUNS, steps=STEPS, workers=n), time.perf_counter) for n in (1, 2))
    print(f"two cores: {one / two:.2f}x one (target 1.8)")

    short = sweep(runs=10_000, episodes=10, metric="steps", workers=1)
    rate = 10_000 * 10 * short().results[0].mean / best_of(short)
    print(f"runs of 10 episodes: {rate * ours / RUNS / STEPS:.2f} of the long runs' steps a second")
    average = best_of(sweep(runs=100, episodes=500), time.perf_counter)
    print(f"100 runs of 500 episodes: {1000 * average:.0f} ms (target 200)")

    with tempfile.TemporaryDirectory() as folder:
        for name in ("7.2", "12.6", "12.8"):
            command = [sys.executable, "-c", "from tdsim.cli.main import main; main()", "figure", name]
            command += ["-o", str(Path(folder, "figure.png"))]
            seconds = best_of(
                lambda c=command: subprocess.run(c, check=True, capture_output=True), time.perf_counter, 3
            )
            print(f"Figure {name}, whole process, warm: {seconds:.1f} s (target 3)")


if __name__ == "__main__":
    main()
