"""The build backend for pip. It needs CMake and a C compiler, but no Python package."""

import base64
import hashlib
import io
import os
import re
import shutil
import subprocess
import sysconfig
import tarfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SOURCES = "CMakeLists.txt LICENSE README.md cmake include pyproject.toml python src tests tools"
LIBRARIES = {
    "wavec_shared": "libwavec.so.0",
    "wavec-triton": "libwavec-triton.so",
    "wavec-tinygrad": "libwavec-tinygrad.so",
}


def _project() -> tuple[str, str]:
    """The name with the version, and the package's metadata."""
    text = (ROOT / "CMakeLists.txt").read_text()
    ((version, summary),) = re.findall(r'project\(wavec VERSION (\S+) DESCRIPTION "(.*)"', text)
    return f"wavec-{version}", (
        f"Metadata-Version: 2.1\nName: wavec\nVersion: {version}\nSummary: {summary}\n"
        "License: Apache-2.0\nRequires-Python: >=3.10\n"
    )


def _build_libraries() -> Path:
    """WAVEC_BUILD names the build folder; one that is there already is brought up to date."""
    if not shutil.which("cmake"):
        raise SystemExit("Building wavec needs CMake and a C compiler: apt-get install cmake gcc")
    build = Path(os.environ.get("WAVEC_BUILD", ROOT / "build"))
    if not (build / "CMakeCache.txt").exists():
        subprocess.run(["cmake", "-S", ROOT, "-B", build], check=True)
    jobs = str(os.cpu_count() or 1)
    subprocess.run(["cmake", "--build", build, "-j", jobs, "--target", *LIBRARIES], check=True)
    return build


def _record(name: str, data: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
    return f"{name},sha256={digest},{len(data)}\n"


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    build = _build_libraries()
    name, metadata = _project()
    tag = "py3-none-" + re.sub(r"[-.]", "_", sysconfig.get_platform())
    modules = sorted(path for path in (ROOT / "python/wavec").iterdir() if path.is_file())
    paths = [*modules, *(build / library for library in LIBRARIES.values())]
    files = {f"wavec/{path.name}": path.read_bytes() for path in paths}
    files[f"{name}.dist-info/LICENSE"] = (ROOT / "LICENSE").read_bytes()
    files[f"{name}.dist-info/METADATA"] = metadata.encode()
    files[
        f"{name}.dist-info/WHEEL"
    ] = f"Wheel-Version: 1.0\nGenerator: wavec\nRoot-Is-Purelib: false\nTag: {tag}\n".encode()
    record = f"{name}.dist-info/RECORD"
    files[record] = "".join([*map(_record, files, files.values()), f"{record},,\n"]).encode()
    with zipfile.ZipFile(Path(wheel_directory, f"{name}-{tag}.whl"), "w") as wheel:
        for member, data in files.items():
            entry = zipfile.ZipInfo(member)
            entry.external_attr = 0o100644 << 16
            wheel.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return f"{name}-{tag}.whl"


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    name, metadata = _project()
    with tarfile.open(Path(sdist_directory, f"{name}.tar.gz"), "w:gz") as archive:
        for source in SOURCES.split():
            archive.add(ROOT / source, f"{name}/{source}")
        entry = tarfile.TarInfo(f"{name}/PKG-INFO")
        entry.size = len(metadata)
        archive.addfile(entry, io.BytesIO(metadata.encode()))
    return f"{name}.tar.gz"
