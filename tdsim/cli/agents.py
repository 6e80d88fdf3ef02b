"""`tdsim agents`."""

from itertools import groupby

from tdsim.agents.catalogue import AGENTS
from tdsim.cli.listing import print_entry


def agents() -> None:
    """List the agents, each with its section of Sutton & Barto."""
    for family, members in groupby(AGENTS.values(), lambda agent: agent.family):
        print(family)
        for agent in members:
            print_entry(f"  {agent.name:<26}{agent.learns.upper()}  §{agent.section:<7}", agent.summary)
