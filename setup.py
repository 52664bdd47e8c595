"""Builds libuetdrill and puts it inside the Python package, so that the two always match.

UETDRILL_BUILD may name a folder that is already configured.
"""

import os
import re
import shutil
import subprocess
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

ROOT = Path(__file__).resolve().parent


def version():
    return re.search(r"AC_INIT\(\[uetdrill\], \[(.*?)\]", (ROOT / "configure.ac").read_text())[1]


def run(folder, *command):
    if not shutil.which(command[0]) or subprocess.run(command, cwd=folder, check=False).returncode:
        raise SystemExit(
            f"uetdrill: `{command[0]}` failed or is missing. The C library needs the packages "
            "that scripts/packages marks `build`."
        )


class BuildLibrary(build_ext):
    def get_ext_filename(self, name):
        return os.path.join(*name.split(".")) + ".so"

    def build_extension(self, extension):
        folder = Path(os.environ.get("UETDRILL_BUILD", self.build_temp)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        if not (folder / "Makefile").exists():
            if not (ROOT / "configure").exists():
                run(ROOT, "autoreconf", "--install")
            run(folder, "sh", os.path.relpath(ROOT / "configure", folder), "CFLAGS=-O2")
        run(folder, "make", f"-j{os.cpu_count() or 1}", "libuetdrill.la")
        library = Path(self.get_ext_fullpath(extension.name))
        library.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(folder / ".libs" / "libuetdrill.so", library)
        # The library looks beside itself for the model's variants and faults.
        suites = library.parent / "uetdrill-suites"
        shutil.rmtree(suites, ignore_errors=True)
        shutil.copytree(ROOT / "suites", suites)

    def copy_extensions_to_source(self):
        super().copy_extensions_to_source()
        suites = ROOT / "python" / "uetdrill" / "uetdrill-suites"
        if not suites.exists():
            suites.symlink_to(ROOT / "suites")


setup(
    version=version(),
    ext_modules=[Extension("uetdrill.libuetdrill", sources=[])],
    cmdclass={"build_ext": BuildLibrary},
    options={"build": {"build_base": "build-python"}},
)
