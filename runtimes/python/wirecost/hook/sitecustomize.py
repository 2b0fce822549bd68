"""Lets bench profile a user's server. Python runs this file at its start, since its folder is on PYTHONPATH."""

import importlib
import importlib.util
import json
import os
import signal
import socket
import sys
import threading
from pathlib import Path

_FOLDER = Path(__file__).parent


def _offer_profiles() -> None:
    # The profiler is loaded by its path, so that the server can import nothing that it could not before.
    spec = importlib.util.spec_from_file_location("wirecost.profile", _FOLDER.parent / "servers" / "profile.py")
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    profiler = module.Profiler(by_file=True)
    port, password = os.environ["WIRECOST_PROFILE"].split()
    stream = socket.create_connection(("127.0.0.1", int(port))).makefile("rw")
    print(json.dumps({"password": password, "pid": os.getpid()}), file=stream, flush=True)

    def answer() -> None:
        for line in stream:
            profiler.handle(json.loads(line))
            print("null", file=stream, flush=True)

    threading.Thread(target=answer, name=module.OWN_THREAD, daemon=True).start()


def _run_hidden_sitecustomize() -> None:
    sys.path[:] = [folder for folder in sys.path if Path(folder) != _FOLDER]
    this = sys.modules.pop(__name__)
    try:
        importlib.import_module(__name__)
    except ImportError:
        sys.modules[__name__] = this


_run_hidden_sitecustomize()
if sys.version_info >= (3, 10) and hasattr(signal, "SIGPROF"):
    _offer_profiles()
    os.register_at_fork(after_in_child=_offer_profiles)
