from tdsim import Simulation
from tdsim.app.agent_files import full_name

SARSA = """
class Sarsa:
    def __init__(self, states, actions, settings, rng): ...
    def act(self, state): return 0
    def learn(self, state, action, reward, next_state, terminated, truncated): ...
"""


def test_an_agent_named_like_a_built_in_one_can_be_loaded_again(tmp_path):
    (file := tmp_path / "mine.py").write_text(SARSA)
    agent = Simulation("cliff", file).agent
    assert agent.title == "Your Sarsa"
    assert Simulation("cliff", full_name(agent)).agent.name == "mine.py:Sarsa"
