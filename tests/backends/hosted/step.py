import os
import shutil
import signal
import subprocess
import sys
import tempfile

from bakeoff.backend import Made


def convert(step):
    action = step.options["convert"]
    (step.folder / "model.bin").write_bytes(b"half written")
    tempfile.mkdtemp()
    child = subprocess.Popen(["sleep", "600"]) if action == "hang" else None
    if step.options["marker"]:
        with open(step.options["marker"], "a") as marker:
            print(os.getpid(), file=marker)
    if child:
        child.wait()
    if action == "raise" or (action == "first-route-raises" and None in step.inputs[0].shape):
        raise ValueError("cannot convert this")
    if action == "crash":
        os.kill(os.getpid(), signal.SIGSEGV)
    if action != "spoil" and not (action == "first-route-spoils" and None in step.inputs[0].shape):
        shutil.copyfile(step.source, step.folder / "model.bin")
    return Made("model.bin", facts={"converted_in": sys.prefix})
