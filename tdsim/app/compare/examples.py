"""Comparisons to start from. The tab opens on the first."""

from typing import NamedTuple

from tdsim.app.compare.line_up import Entrant, LineUp


class Example(NamedTuple):
    title: str
    about: str
    line_up: LineUp


_LAMBDA = {"alpha": 0.4, "lam": 0.9}

EXAMPLES = (
    Example(
        "Sarsa and Q-learning on the cliff",
        "Q-learning finds the shortest path, and falls off it. Sarsa goes round and earns more.",
        LineUp(
            "cliff",
            [Entrant("sarsa"), Entrant("q-learning")],
            runs=100,
            length=500,
            speed=250,
            layers=["path"],
        ),
    ),
    Example(
        "TD and Monte Carlo",
        "On a short random walk, bootstrapping gets nearer to the true values.",
        LineUp(
            "random-walk-5",
            [Entrant("td0", {"alpha": 0.05}), Entrant("mc-prediction", {"alpha": 0.03, "visits": "every"})],
            shared=True,
            runs=100,
            length=100,
            speed=20,
        ),
    ),
    Example(
        "How many steps to look ahead",
        "n-step TD on the same walks: neither the shortest return nor the longest learns fastest.",
        LineUp(
            "random-walk-19",
            [Entrant("n-step-td", {"alpha": 0.3, "n": n}) for n in (1, 4, 32)],
            shared=True,
            runs=100,
            length=15,
        ),
    ),
    Example(
        "Three ways to the λ-return",
        "On the same moves, true online TD(λ) equals the online λ-return, while TD(λ) drifts.",
        LineUp(
            "random-walk-19",
            [
                Entrant(name, _LAMBDA)
                for name in ("true-online-td-lambda", "online-lambda-return", "td-lambda")
            ],
            shared=True,
            difference=True,
            speed=100,
        ),
    ),
    Example(
        "What planning buys",
        "Dyna-Q with 0, 5 and 50 imagined updates after each move.",
        LineUp(
            "dyna-maze",
            [Entrant("dyna-q", {"planning_steps": n}) for n in (0, 5, 50)],
            runs=30,
            length=50,
            chart="steps",
            speed=100,
            layers=["path"],
        ),
    ),
    Example(
        "A shortcut opens",
        "At step 3,000 a wall goes. Dyna-Q+ is curious enough to find out.",
        LineUp(
            "shortcut-maze",
            [Entrant("dyna-q"), Entrant("dyna-q-plus")],
            runs=30,
            length=6000,
            chart="total",
            layers=["path"],
            speed=250,
        ),
    ),
    Example(
        "Maximization bias",
        "The casino takes a step more and loses on average. It lures Q-learning for longer.",
        LineUp(
            "maximization-bias",
            [Entrant("q-learning"), Entrant("double-q")],
            runs=1000,
            length=300,
            chart="steps",
        ),
    ),
)
