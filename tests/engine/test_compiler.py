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
