"""The lit suite. WAVEC_BUILD names the build folder; WAVEC_SHARED, if set, the shared material."""

import os
import shutil
import sys

import lit.formats

config = globals()["config"]
here = os.path.dirname(os.path.abspath(__file__))
build = os.path.abspath(os.environ.get("WAVEC_BUILD", os.path.join(here, "..", "build")))

config.name = "wavec"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".ll", ".s", ".wir", ".test", ".cl"]
config.excludes = ["Inputs", "tools"]
config.test_source_root = here
config.test_exec_root = os.path.join(build, "lit")

llvm = os.path.dirname(os.path.realpath(shutil.which("llc-22") or "/usr/lib/llvm-22/bin/llc"))
config.environment["PATH"] = os.pathsep.join(
    [build, os.path.join(build, "tests"), llvm, os.environ["PATH"]]
)
config.environment["PYTHONPATH"] = os.path.join(here, "python")
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"
config.environment["WAVEC_BUILD"] = build
config.substitutions.append(("%python", sys.executable))
config.substitutions.append(("%root", os.path.dirname(here)))

if shared := os.environ.get("WAVEC_SHARED"):
    config.available_features.add("shared")
    config.substitutions.append(("%shared", os.path.abspath(shared)))
