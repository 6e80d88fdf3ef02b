from hypothesis import given
from hypothesis import strategies as st

from tdsim.agents.pair_queue import empty_queue, pop, push


@given(st.lists(st.none() | st.tuples(st.integers(0, 11), st.integers(1, 9)), max_size=80))
def test_it_pops_the_highest_priority_and_a_pair_keeps_its_higher_one(operations):
    queue, waiting = empty_queue(12), {}
    for operation in operations:
        if operation:
            pair, priority = operation
            push(queue, pair, priority)
            waiting[pair] = max(priority, waiting.get(pair, 0))
        elif waiting:
            highest = max(waiting.values())
            assert waiting.pop(pop(queue)) == highest
        assert queue.length.pairs == len(waiting)
