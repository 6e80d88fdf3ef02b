"""A run of a user's class. New steps call its object and are logged, and earlier ones are replayed."""

from contextlib import suppress

from tdsim.agents.support.agent import Agent
from tdsim.agents.support.state import NO_ACTION, AgentState, Move
from tdsim.core.errors import AgentError
from tdsim.core.python_view import python_view
from tdsim.core.setting_table import SettingTable
from tdsim.core.settings import Settings
from tdsim.core.tape import Tape
from tdsim.engine.compiler import Recipe
from tdsim.engine.loop import loop_for
from tdsim.engine.loop_caller import Limits
from tdsim.engine.probe import Probe
from tdsim.engine.replay import ReplayRun
from tdsim.engine.run import Run, Snapshot
from tdsim.engine.step_log import StepLog
from tdsim.user_code.adapter import AgentAdapter
from tdsim.user_code.class_calls import CAREFUL_STEPS, Calls, CallState, act, learn
from tdsim.user_code.loading import USER_ERRORS, UserClass
from tdsim.world.level import Level

_OBJECTS_KEPT = 2
_CALLING = Recipe(loop_for, (learn, act, False), None)


class ClassRun(ReplayRun):
    """Its declared tables are copies of the object's. Between calls of the loop, the log keeps the object."""

    def __init__(self, level: Level, agent: Agent, settings: Settings, log: StepLog | None = None) -> None:
        self._code: UserClass = vars(agent)["code"]
        self._logs = log is not None  # a sweep never rewinds
        self._state: AgentState = None  # what the loop was last given
        self._tapes: tuple[Tape | None, Tape | None] = None, None  # the last one, and its Python view
        super().__init__(level, agent, settings, log or StepLog())

    def _make_tables(self, level: Level, settings: Settings) -> None:
        super()._make_tables(level, settings)
        self._new_object: AgentAdapter | None = None
        self._unread = True  # the first values are those of a new object, which is made only if needed
        self.rewritten_at = -1  # the step at which the run's values are to replace the object's

    def restore(self, snapshot: Snapshot) -> None:
        self._finish_comparing()
        super().restore(snapshot)
        self._unread = False

    def read_tables(self) -> None:
        if self._unread:
            self._new_object, self._unread = self._make_object(), False
            with self._new_object.running(limited=False):
                self._calls(self._new_object).compare_all()
            if self.diverged:
                name = self._code.attributes[self.agent.learns]
                raise self._code.error_with(name, f"self.{name} must start with finite numbers.", True)
            if isinstance(self.settings.init, SettingTable):
                self.set_values(self.settings.init)
        self._finish_comparing()

    def set_values(self, values: SettingTable | float, entry: int = 0) -> None:
        super().set_values(values, entry)
        self.rewritten_at = self.clock.steps

    def _finish_comparing(self) -> None:
        if (adapter := self.log.objects.get(self.clock.steps)) and adapter.compared_at < adapter.step:
            with adapter.running(limited=False):
                self._calls(adapter).compare_all()

    @property
    def can_advance(self) -> bool:
        steps = self.clock.steps
        return steps in self.log.objects or steps == self.clock.resized_at or self.log.has(steps)

    def resume_from(self, rerun: Run) -> None:
        assert rerun.log
        self.log.fill_from(rerun.log)
        self._keep(rerun.log.objects.get(rerun.clock.steps) or self._make_object())
        self.rewritten_at = self.clock.steps

    def advance(self, limits: Limits, tape: Tape | None = None, probe: Probe | None = None) -> None:
        first = self.clock.steps
        if self.log.has(first):
            return super().advance(limits, tape, probe)
        adapter = self._take_object()
        calls = self._prepare_calls(adapter, tape)
        calls.careful_from = first + limits.steps_ahead - CAREFUL_STEPS
        if limits.last_step > first + 1:
            limits = limits._replace(last_step=self.log.next_held(first, limits.last_step))
        try:
            if self.rewritten_at == first and calls.lacks_layout:
                self._discover_layouts()
            with adapter.running():
                if self.rewritten_at == first:
                    calls.write_all()
                self._call_loop(_CALLING, self._state, limits, tape, probe)
                calls.look_at_tables()
                if self._logs and adapter.step > first + 1 and adapter.compared_at < adapter.step:
                    calls.compare_all()
        except AgentError as error:
            error.steps_done = adapter.step
            if not self._logs:  # values that have run off to infinity can trip up code that is not to blame
                with suppress(*USER_ERRORS):
                    calls.compare_all()
            if not self.diverged:
                raise
        self._keep(adapter)

    def _take_object(self) -> AgentAdapter:
        """The object that stands at this step. At the start, or on a resized grid, that is a new one."""
        step = self.clock.steps
        if self._unread:
            self.read_tables()
        if step == self.clock.resized_at:
            adapter = self._new_object or self._make_object()
            self._new_object, self.rewritten_at = None, step
        else:
            adapter = self.log.objects.pop(step)
        adapter.step = step
        adapter.use(self.settings)
        return adapter

    def _prepare_calls(self, adapter: AgentAdapter, tape: Tape | None) -> Calls:
        """What the last call of the loop was given is used again if it can be, so that one step is quick."""
        state = self._state
        if not state or state.calls.adapter is not adapter or state.policy is not self.state.policy:
            self._state = CallState(self._calls(adapter), self.state.policy, self.state.status)
        if tape is not self._tapes[0]:
            self._tapes = tape, python_view(tape)
        calls: Calls = self._state.calls
        calls.tape, calls.earlier = self._tapes[1], self.log.repeats
        return calls

    def _discover_layouts(self) -> None:
        """Let a spare object learn from one move, to see what it puts into its dicts."""
        spare, state = self._make_object(), self.clock.state
        calls = Calls(spare, {table.name: self.parts[table] for table in self.agent.tables}, None)
        with spare.running():
            calls.learn(Move(state, calls.act(state)[0], 1.0, state, NO_ACTION, True, False, 0))
            calls.look_at_tables()

    def _make_object(self) -> AgentAdapter:
        return AgentAdapter(self._code, self.level.states, len(self.level.actions), self.settings)

    def _calls(self, adapter: AgentAdapter) -> Calls:
        copies = {table.name: self.parts[table] for table in self.agent.tables}
        return Calls(adapter, copies, self.log if self._logs else None)

    def _keep(self, adapter: AgentAdapter) -> None:
        objects, adapter.step = self.log.objects, self.clock.steps
        objects[adapter.step] = adapter
        if len(objects) > _OBJECTS_KEPT:
            del objects[next(iter(objects))]
