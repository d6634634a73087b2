"""Sends to a reader that listens on every interface. test_other_readers.py confines and runs it."""

import json
import os
import select
import subprocess
import sys
import time
from contextlib import closing

from helpers.avatars import acting, at
from helpers.results import result
from tracker.results.result import Event
from tracker.streams import Tuning, open_stream

WAIT_S = 60


def oscdump(scheme):
    reader = subprocess.Popen(["oscdump", "-L", "9000"], stdout=subprocess.PIPE, text=True)
    with reader, closing(open_stream(f"{scheme}://127.0.0.1:9000")) as stream:
        try:
            for _ in range(10 * WAIT_S):
                stream.write(at(0, acting(jawOpen=0.5)))
                if select.select([reader.stdout], [], [], 0.1)[0]:
                    break
            else:
                raise TimeoutError("oscdump printed nothing")
            for _ in range(3):
                stream.write(at(0, acting(jawOpen=0.5)))
            print(*(reader.stdout.readline() for _ in range(25)))
        finally:
            reader.kill()


def lsl():
    assert os.environ["LSLAPICFG"]
    import pylsl

    with closing(open_stream("lsl://Booth 2", Tuning({"jawOpen": (0, 0.25)}))) as stream:
        names = "Booth 2", "Booth 2 markers"
        found = [pylsl.resolve_byprop("name", name, timeout=WAIT_S)[0] for name in names]
        faces, markers = inlets = list(map(pylsl.StreamInlet, found))
        for inlet in inlets:
            inlet.open_stream(WAIT_S)
        info, now_s = faces.info(WAIT_S), pylsl.local_clock()
        stream.write(result(0, [acting(jawOpen=0.25)], arrived_s=time.perf_counter() - 100))
        stream.write(result(1, [], timestamp_s=7, arrived_s=time.perf_counter() - 50))
        stream.note(Event(7.1, "model", "private.npz"))
        stream.note(Event(7.25, "marker", "Über 1"))
        samples, stamps = zip(*(faces.pull_sample(WAIT_S) for _ in range(2)), strict=True)
        marker, marked_s = markers.pull_sample(WAIT_S)
    read = {
        "types": [each.type() for each in found],
        "labels": info.get_channel_labels(),
        "units": info.get_channel_units(),
        "samples": samples,
        "ages_s": [now_s - stamp for stamp in stamps],
        "marker": marker,
        "marker_after_frame_s": marked_s - stamps[1],
    }
    print(json.dumps(read))


if __name__ == "__main__":
    {"oscdump": oscdump, "lsl": lsl}[sys.argv[1]](*sys.argv[2:])
