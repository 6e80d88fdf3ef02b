"""How long a lesson's page takes to open, once its loops are compiled."""

import time

from tdsim.app.lessons.bias_variance import measure
from tdsim.app.lessons.files import builtin_lessons
from tdsim.app.lessons.loading import load_lesson
from tdsim.app.lessons.runs import run_page
from tdsim.engine.compiler import compile_in_background, is_compiling


def milliseconds(work, *arguments):
    times = []
    for _ in range(4):
        began = time.process_time()
        work(*arguments)
        times.append(1000 * (time.process_time() - began))
    return min(times)


pages = [page for name in builtin_lessons() for page in load_lesson(name).pages]
compile_in_background()  # as in the window
for page in pages:
    run_page(page, {})
while is_compiling():
    time.sleep(0.1)
reading = max(milliseconds(load_lesson, name) for name in builtin_lessons())
print(f"Reading a lesson, at worst: {reading:.1f} ms (target 16)")
scenes = sorted(milliseconds(run_page, page, {}) for page in pages if not page.keys.spread)
print(f"Setting a scene, median of {len(scenes)}: {scenes[len(scenes) // 2]:.1f} ms (target 16)")
print(f"Setting a scene, at worst: {scenes[-1]:.0f} ms (target 200)")
for page in pages:
    if page.keys.spread:
        spent = milliseconds(lambda page: list(measure(page, {})), page)
        print(
            f"Bias and variance, {page.keys.spread * len(page.agents):,} runs: {spent:.0f} ms (target 1000)"
        )
