"""Build the installer for Windows, in dist/. It runs on Linux and on Windows."""

import os
import shutil
from pathlib import Path

import staging
from notices import write_notices
from staging import DIST, PYTHON_VERSION, VERSION, Runtime, remove, run
from start import PYTHON, ROOT, TORCH, install_project

FILES = ROOT / "packaging" / "windows"
WORK = DIST / "build-windows"
_UNUSED = (
    *("Library", "Scripts", "Tools", "conda-meta", "include", "libs", "bin", "etc", "lib"),
    *("*.pdb", "DLLs/*.pdb", "DLLs/_tkinter*", "DLLs/_test*", "DLLs/_ctypes_test*", "Lib/venv"),
    # Windows 10 has these itself, and ignores a program's own.
    *("api-ms-*", "ucrtbase.dll"),
    "Lib/site-packages/setuptools/*.exe",
    # Their paths are too long for Windows, and the notices have their texts.
    "Lib/site-packages/torch-*.dist-info/licenses/third_party",
)
_VISUAL_CPP = ("msvcp140*.dll", "vcruntime140*.dll", "concrt140.dll", "vc[aco]*140.dll")


def install_libraries(runtime: Runtime, tools: Runtime, torch_index: str | None) -> None:
    """uv chooses wheels for another system. pip would follow this one's conditions."""
    uv = (tools.python, "-m", "uv", "pip", "install", "--quiet", "--native-tls", "--link-mode=copy")
    target = ("--python", tools.python, "--target", runtime.packages, "--only-binary", ":all:")
    system = ("--python-platform", "x86_64-pc-windows-msvc", "--python-version", PYTHON_VERSION)
    if torch_index:
        run(*uv, *target, *system, "--index-url", torch_index, TORCH)
    run(*uv, *target, *system, TORCH, staging.build_wheel(WORK, tools.python))


def arrange_libraries(runtime: Runtime) -> None:
    """Put Python's own libraries beside it, so that it needs no PATH, and keep one C++ runtime.

    Windows loads one library of each name. If Qt's older copy came first, torch would not start.
    """
    for library in runtime.prefix.glob("Library/bin/*.dll"):
        if not library.name.startswith(("tcl", "tk")):
            shutil.copy(library, runtime.prefix)
    for package in ("PySide6", "shiboken6"):
        remove(path for name in _VISUAL_CPP for path in (runtime.packages / package).glob(name))
    unused = [name for name in _UNUSED if name != "lib" or os.name != "nt"]  # there it is Lib
    remove(path for pattern in unused for path in runtime.prefix.glob(pattern))


def build() -> None:
    options = staging.arguments_of(__doc__).parse_args()
    staging.require_programs(makensis="the package nsis")
    install_project(for_tests=False)
    remove([WORK])
    (app := WORK / "app").mkdir(parents=True)
    tools = staging.create_python(WORK / "tools", "win-64" if os.name == "nt" else "linux-64")
    run(
        tools.python, "-m", "pip", "install", "--quiet", "--no-warn-script-location", "uv", "pefile"
    )
    runtime = staging.create_python(app / "runtime", "win-64", with_pip=False)
    install_libraries(runtime, tools, options.torch_index)
    staging.require_torch_build(runtime, cuda=options.cuda)
    staging.add_model(runtime, WORK, PYTHON)
    write_notices(runtime)
    arrange_libraries(runtime)
    staging.prune(runtime)
    staging.compile_modules(runtime, tools.python)
    run(tools.python, Path(__file__).with_name("check_windows.py"), runtime.prefix)
    run(PYTHON, Path(__file__).with_name("icons.py"), app / "skewscope.ico")
    (app / "skewscope.cmd").write_text((FILES / "skewscope.cmd").read_text(), newline="\r\n")
    path = DIST / f"skewscope{'-cuda' * options.cuda}-{VERSION}-setup.exe"
    facts = {"VERSION": VERSION, "APP": app, "OUT": path}
    run(
        "makensis", "-V2", "-WX", *(f"-D{k}={v}" for k, v in facts.items()), FILES / "installer.nsi"
    )
    staging.announce(path, cuda=options.cuda)
    remove([WORK])


if __name__ == "__main__":
    staging.exit_after(build)
