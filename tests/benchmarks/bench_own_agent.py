"""A user's own agent, and the Gymnasium environment, against Gymnasium's CliffWalking."""

import time
from functools import partial
from types import SimpleNamespace

import gymnasium
import numpy as np

import tdsim

STEPS, ROUNDS = 100_000, 3
SETTINGS = {"alpha": 0.5, "gamma": 1.0, "epsilon": 0.1}


class WithArrays:
    def __init__(self, states, actions, settings, rng):
        self.q, self.actions, self.settings, self.rng = np.zeros((states, actions)), actions, settings, rng

    def act(self, state):
        if self.rng.random() < self.settings.epsilon:
            return self.rng.integers(self.actions)
        return self.rng.choice(np.flatnonzero(self.q[state] == self.q[state].max()))

    def learn(self, state, action, reward, next_state, terminated, truncated):
        target = reward + self.settings.gamma * (0 if terminated else max(self.q[next_state]))
        self.q[state][action] += self.settings.alpha * (target - self.q[state][action])


class WithLists(WithArrays):
    """About as quick as plain Python gets, so that nearly all the time is the loop's."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.q = self.q.tolist()

    def act(self, state):
        row, draw = self.q[state], self.rng.random() / self.settings.epsilon
        return int(draw * self.actions) if draw < 1 else row.index(max(row))


def on_gymnasium(cls):
    env = gymnasium.make("CliffWalking-v1")
    agent = cls(48, 4, SimpleNamespace(**SETTINGS), np.random.default_rng(0))
    state, _ = env.reset(seed=0)
    for _ in range(STEPS):
        action = agent.act(state)
        following, reward, terminated, truncated, _ = env.step(action)
        agent.learn(state, action, reward, following, terminated, truncated)
        state = env.reset()[0] if terminated or truncated else following


def stepping(name, **options):
    env = gymnasium.make(name, **options)
    actions = np.random.default_rng(0).integers(4, size=STEPS).tolist()

    def run():
        env.reset(seed=0)
        for action in actions:
            if env.step(action)[2]:
                env.reset()

    return run


def compare(label, ours, theirs, target):
    rounds = [[seconds(work) for work in (ours, theirs)] for _ in range(ROUNDS)]
    mine, peer = np.min(rounds, axis=0)
    print(f"{label}: {STEPS / mine:,.0f} steps/s, {peer / mine:.2f}x CliffWalking (target {target}x)")


def seconds(work):
    began = time.process_time()
    work()
    return time.process_time() - began


def single_steps(name, level, cls, count=3000):
    sim = tdsim.Simulation(level, cls, **SETTINGS)
    spent = min(seconds(lambda: [sim.step().number for _ in range(count)]) for _ in range(ROUNDS))
    print(f"Own agent {cls.__name__} on {name}: {spent / count * 1e6:.0f} µs for a call of step()")


def main():
    large = ["S" + "." * 299, *["." * 300] * 298, "." * 299 + "G"]
    for cls in (WithArrays, WithLists):
        for name, level in (("the cliff", "cliff"), ("300×300", large)):
            sim = tdsim.Simulation(level, cls, **SETTINGS)
            label = f"Own agent {cls.__name__} on {name}"
            compare(label, partial(sim.run, STEPS), partial(on_gymnasium, cls), 1)
            single_steps(name, level, cls)
    for cls in (WithArrays, WithLists):
        sweep = partial(tdsim.sweep, "cliff", cls, runs=10, steps=STEPS // 10, **SETTINGS)
        compare(f"Own agent {cls.__name__} in a sweep", sweep, partial(on_gymnasium, cls), 1)
    for level in ("cliff", "frozen-lake-8x8", large):
        ours = stepping("tdsim.gym:tdsim/Gridworld-v0", level=level)
        compare(
            f"Environment on {'300×300' if level is large else level}", ours, stepping("CliffWalking-v1"), 2
        )


if __name__ == "__main__":
    main()
