import threading
import time
from contextlib import contextmanager


def wait_until(condition, timeout_s=120):
    """The limit only stops a broken test from hanging; it measures nothing."""
    deadline = time.monotonic() + timeout_s
    while not condition():
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)


@contextmanager
def running(pipeline, source):
    """Run the pipeline on a worker thread, as the window does."""
    errors = []

    def work():
        try:
            pipeline.run(source)
        except Exception as error:
            errors.append(error)

    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    try:
        yield
    finally:
        source.stop()
        thread.join(120)
    assert not thread.is_alive()
    if errors:
        raise errors[0]
