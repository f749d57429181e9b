import threading

import pytest

from napari_moldrestore.errors import MoldRestoreError
from napari_moldrestore.gui.jobs.names import Job
from napari_moldrestore.gui.jobs.runner import Runner


@pytest.fixture
def jobs(qtbot):
    runner = Runner()
    yield runner
    runner.close()
    qtbot.waitUntil(lambda: runner.idle)


@pytest.fixture
def gate():
    event = threading.Event()
    yield event
    event.set()


def test_work_runs_off_the_gui_thread_and_answers_on_it(jobs, qtbot):
    threads = []
    jobs.run(
        Job.RESTORING,
        lambda progress: threading.current_thread(),
        lambda at: threads.extend([at, threading.current_thread()]),
    )
    qtbot.waitUntil(lambda: jobs.idle)
    assert [thread is threading.main_thread() for thread in threads] == [False, True]


@pytest.mark.parametrize(("interrupt", "expected"), [(True, [4]), (False, [0, 4])])
def test_of_many_requests_only_the_first_and_the_newest_run(jobs, qtbot, gate, interrupt, expected):
    started, answers = [], []
    for number in range(5):
        jobs.run(
            Job.RESTORING,
            lambda progress, n=number: (started.append(n), gate.wait(), n)[2],
            answers.append,
            interrupt=interrupt,
        )
    gate.set()
    qtbot.waitUntil(lambda: jobs.idle)
    assert (started, answers) == ([0, 4], expected)


def test_long_jobs_do_not_hold_up_a_quick_one(jobs, qtbot, gate):
    answers = []
    for name in "abcdefgh":
        jobs.run(Job.SAVING_FILE, lambda progress: gate.wait(), about=name)
    jobs.run(Job.READING_PIXEL, lambda progress: 1, answers.append)
    qtbot.waitUntil(lambda: answers == [1])


def test_a_cancelled_job_ends_at_once_for_the_user_and_never_answers(jobs, qtbot, gate):
    answers = []
    jobs.run(Job.RESTORING, lambda progress: gate.wait(), answers.append)
    jobs.cancel(Job.RESTORING)
    assert not jobs.running(Job.RESTORING)
    assert jobs.shown is None
    gate.set()
    qtbot.waitUntil(lambda: jobs.idle)
    assert answers == []


def test_only_the_job_that_is_about_the_same_thing_is_cancelled_and_even_a_quiet_one_tells(jobs, qtbot, gate):
    answers, states = [], []
    jobs.switched.connect(lambda job: states.append(jobs.running(job, "colour")))
    for about in ("colour", "band"):
        jobs.run(Job.SKETCHING, lambda progress, it=about: gate.wait() and it, answers.append, about=about, quiet=True)
    jobs.cancel(Job.SKETCHING, about="colour")
    assert states == [True, True, False]
    gate.set()
    qtbot.waitUntil(lambda: jobs.idle)
    assert answers == ["band"]


def test_each_yield_answers(jobs, qtbot):
    answers = []
    jobs.run(Job.RESTORING, lambda progress: (number for number in range(3)), answers.append)
    qtbot.waitUntil(lambda: jobs.idle)
    assert answers == [0, 1, 2]


def test_only_lasting_jobs_outlive_the_scan(jobs, qtbot, gate):
    answers = []
    jobs.run(Job.SAVING_WORK, lambda progress: gate.wait() and "saved", answers.append, lasting=True)
    jobs.run(Job.SKETCHING, lambda progress: gate.wait() and "drawn", answers.append)
    jobs.cancel_passing()
    gate.set()
    qtbot.waitUntil(lambda: jobs.idle)
    assert answers == ["saved"]


@pytest.mark.parametrize(
    ("error", "words"),
    [
        (MoldRestoreError("<b>scan</b> is short."), "<b>scan</b> is short."),
        (RuntimeError("lost"), "(RuntimeError: lost)"),
        (MemoryError(), "not enough memory"),
    ],
)
def test_a_failure_becomes_a_plain_message_and_ends_the_job(user, error, words):
    def fail(progress):
        yield
        raise error

    user.session.jobs.run(Job.RESTORING, fail)
    user.wait()
    status = user.panel.status
    assert words in status.message.text()
    assert status.message.isVisible()
    assert not status.bar.isVisible()
    user.session.say("")


def test_the_bar_follows_the_job_and_cancel_stops_it(user, qtbot):
    def endless(progress):
        while True:
            progress.update(0.4, "Counting")
            progress.cancelled.wait(0.01)

    status = user.panel.status
    user.session.jobs.run(Job.LOADING_FILE, endless, about="the mask")
    qtbot.waitUntil(lambda: status.bar.isVisible() and status.bar.text() == "Counting…  40%")
    user.click("Cancel")
    assert not status.bar.isVisible()
    assert user.session.message == "Cancelled."
