import subprocess
import sys

PROGRAM = """
import time
from tdsim import Simulation
from tdsim.engine import compiler

compiler.compile_in_background()
sim = Simulation("random-walk-5", "td0")
sim.run(steps=50)
assert compiler.is_compiling()
while compiler.is_compiling():
    sim.run(steps=1)
    time.sleep(0.02)
sim.run(steps=500)
interpreted = Simulation("random-walk-5", "td0", compiled=False)
interpreted.run(steps=sim.steps)
assert (sim.v == interpreted.v).all()

(loop,) = compiler._ready.values()
assert sum(loop.stats.cache_hits.values()) == 1, "it was compiled in this process"
"""


def test_learning_goes_on_while_another_process_compiles(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    done = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, "")


TWO_AGENTS = """
import tdsim
from tdsim.engine import compiler

swept = tdsim.sweep("random-walk-5", ["td0", "mc-prediction"], alpha=[0.1, 0.2], runs=4, steps=50, workers=2)
assert sorted(sum(loop.stats.cache_hits.values()) for loop in compiler._ready.values()) == [0, 1]
alone = tdsim.sweep("random-walk-5", "mc-prediction", alpha=[0.1, 0.2], runs=4, steps=50, workers=1)
assert [result.mean for result in swept.results[2:]] == [result.mean for result in alone.results]
"""


def test_the_second_agent_of_a_sweep_is_compiled_by_another_process(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    done = subprocess.run([sys.executable, "-c", TWO_AGENTS], capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, "")
