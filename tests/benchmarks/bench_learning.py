"""How fast agents learn: beside a Gymnasium loop and a C loop, on growing grids, and with history kept."""

import ctypes
import shutil
import subprocess
import tempfile
import time
from functools import cache
from pathlib import Path

import gymnasium
import numpy as np

from tdsim import Simulation
from tdsim.agents.catalogue import AGENTS
from tdsim.core.tape import Source
from tdsim.engine.batch import run_batch
from tdsim.world.loading import level_from_text, load_level

ALPHA, GAMMA, EPSILON = 0.1, 0.99, 0.1
SETTINGS = {"alpha": ALPHA, "gamma": GAMMA, "epsilon": EPSILON}


def seconds(work, *arguments, **named):
    began = time.process_time()
    work(*arguments, **named)
    return time.process_time() - began


def open_grid(side):
    rows = "\n".join(["S" + "." * (side - 1), *["." * side] * (side - 2), "." * (side - 1) + "G"])
    return level_from_text(f"step_reward = -1\nmap = '''\n{rows}\n'''\n[tiles.G]\nterminal = true")


def rate(level, agent, steps, **settings):
    """Steps a second from a fresh start: the best of four, the first of which compiles."""
    sims = (Simulation(level, agent, compiled=True, seed=seed, **settings) for seed in range(4))
    return steps / min(seconds(sim.run, steps=steps) for sim in sims)


def gymnasium_loop(steps):
    env, rng, q = gymnasium.make("CliffWalking-v1"), np.random.default_rng(0), np.zeros((48, 4))
    state, _ = env.reset(seed=0)
    for _ in range(steps):
        choices = range(4) if rng.random() < EPSILON else np.flatnonzero(q[state] == q[state].max())
        action = int(choices[rng.integers(len(choices))])
        after, reward, terminated, _, _ = env.step(action)
        q[state, action] += ALPHA * (reward + GAMMA * q[after].max() * (not terminated) - q[state, action])
        state = env.reset()[0] if terminated else after


def beside_gymnasium():
    ours, theirs = (
        rate("cliff", "q-learning", 20_000_000, **SETTINGS),
        50_000 / seconds(gymnasium_loop, 50_000),
    )
    print(
        f"Q-learning, cliff: {ours / 1e6:.0f}M steps/s, {ours / theirs:.0f}x a Gymnasium loop (target 500x)"
    )


@cache
def c_loop():
    with tempfile.TemporaryDirectory() as folder:
        built, source = Path(folder, "loop.so"), Path(__file__).with_name("q_learning.c")
        subprocess.run(["cc", "-O3", "-march=native", "-shared", "-fPIC", source, "-o", built], check=True)
        learn = ctypes.CDLL(str(built)).learn
    learn.argtypes = [*[ctypes.c_void_p] * 2, *[ctypes.c_int] * 2, ctypes.c_int64, *[ctypes.c_double] * 3]
    return learn


def learn_in_c(level, steps, runs=1):
    moves, learn = level.outcomes.next_state.ctypes.data, c_loop()
    for _ in range(runs):
        q = np.zeros((level.states, 4))
        learn(q.ctypes.data, moves, 0, level.states - 1, steps, ALPHA, GAMMA, EPSILON)


def beside_c(steps=20_000_000):
    if not shutil.which("cc"):
        print("No C compiler, so no C loop.")
        return
    for side in (10, 100):
        level = open_grid(side)
        theirs = steps / min(seconds(learn_in_c, level, steps) for _ in range(3))
        ours = rate(level, "q-learning", steps, **SETTINGS)
        print(f"Q-learning, {side}x{side}: {ours / 1e6:.0f}M steps/s, {ours / theirs:.2f}x C (target 0.5x)")


def on_growing_grids():
    small, large = (rate(open_grid(side), "q-learning", 50_000_000, **SETTINGS) for side in (100, 1000))
    print(f"A step on 1000x1000 costs {small / large:.2f}x one on 100x100 (target under 2x)")


def every_agent():
    """Episodes are cut at 1,000 steps, so that both grids ask the same of a method that keeps one."""
    print(f"{'M steps/s':26}{'10x10':>9}{'300x300':>9}")
    levels = open_grid(10), open_grid(300)
    for name, agent in AGENTS.items():
        settings = {} if agent.is_dynamic_programming else {"max_steps": 1000}
        steps = int(0.15 * rate(levels[0], name, 20_000, **settings))
        fitting = [level for level in levels if level.states <= (agent.most_states or level.states)]
        print(
            f"{name:26}" + "".join(f"{rate(level, name, steps, **settings) / 1e6:9.1f}" for level in fitting)
        )


def planning_work(steps=20_000):
    """Prioritized sweeping's step costs what its queue asks for, so this counts the updates too."""
    for side in (10, 300):
        level = open_grid(side)
        sim = Simulation(level, "prioritized-sweeping", compiled=True, max_steps=1000)
        sim.run(steps=1)
        for stage, more in (("at first", steps), ("later", 50 * steps)):
            cost = seconds(sim.run, steps=more) / more
            updates = np.mean(
                [sum(u.source == Source.PLANNED for u in sim.step().updates) for _ in range(200)]
            )
            print(
                f"Queue, {side}x{side}, {stage}: {cost * 1e9:.0f} ns a step, {updates:.1f} updates at the end"
            )


def with_history(steps=100_000_000):
    for level, agent in (("cliff", "q-learning"), ("first-steps", "sarsa-lambda"), ("dyna-maze", "dyna-q")):
        level = load_level(level)
        sim = Simulation(level, agent, compiled=True)
        sim.step()
        bare = (level, sim.agent, sim.settings, [sim.settings.seed])
        run_batch(*bare, at_steps=[1])
        cost = seconds(sim.run, steps=steps) / seconds(run_batch, *bare, at_steps=[steps]) - 1
        worst = max(seconds(sim.seek, step) for step in np.random.default_rng(0).integers(steps, size=100))
        print(
            f"{agent} after 100M steps: history costs {cost:+.0%} (target under 10%), "
            f"slowest of 100 seeks {worst * 1e3:.0f} ms (target 100)"
        )


if __name__ == "__main__":
    for benchmark in (beside_gymnasium, beside_c, on_growing_grids, with_history, planning_work, every_agent):
        benchmark()
