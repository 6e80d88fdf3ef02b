"""The list of agents, in the order of the menu."""

from tdsim.agents import (
    double_q,
    dyna,
    dynamic_programming,
    lambda_return,
    monte_carlo,
    n_step,
    one_step,
    prioritized_sweeping,
    td_lambda,
)
from tdsim.agents.agent import Agent
from tdsim.core.errors import SettingError, unknown

AGENTS: dict[str, Agent] = {
    agent.name: agent
    for agent in (
        one_step.TD0,
        one_step.SARSA,
        one_step.Q_LEARNING,
        one_step.EXPECTED_SARSA,
        double_q.DOUBLE_Q,
        td_lambda.TD_LAMBDA,
        td_lambda.TRUE_ONLINE_TD,
        td_lambda.SARSA_LAMBDA,
        td_lambda.TRUE_ONLINE_SARSA,
        td_lambda.WATKINS,
        n_step.N_STEP_TD,
        n_step.N_STEP_SARSA,
        n_step.TREE_BACKUP,
        n_step.Q_SIGMA,
        lambda_return.OFFLINE,
        lambda_return.TRUNCATED,
        lambda_return.ONLINE,
        monte_carlo.MC_PREDICTION,
        monte_carlo.MC_CONTROL,
        dyna.DYNA_Q,
        dyna.DYNA_Q_PLUS,
        prioritized_sweeping.PRIORITIZED_SWEEPING,
        dynamic_programming.POLICY_EVALUATION,
        dynamic_programming.VALUE_ITERATION,
        dynamic_programming.Q_POLICY_EVALUATION,
        dynamic_programming.Q_VALUE_ITERATION,
        dynamic_programming.POLICY_ITERATION,
    )
}
DEFAULT_AGENT = td_lambda.SARSA_LAMBDA.name


def find_agent(name: str) -> Agent:
    try:
        return AGENTS[name.strip().lower().replace("_", "-")]
    except KeyError:
        raise SettingError(unknown("agent", name, AGENTS)) from None
