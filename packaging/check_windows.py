"""Check that every Windows binary in a runtime finds what it imports: check_windows.py FOLDER."""

import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import pefile

# Parts of Windows 10 and 11. The Visual C++ runtime is not one, so it must be in the folder.
SYSTEM = """
advapi32 authz bcrypt bcryptprimitives cabinet cfgmgr32 combase comctl32 comdlg32 crypt32 d2d1
d3d11 d3d12 d3d9 d3dcompiler_47 dbghelp dwmapi dwrite dxgi gdi32 icu icuin icuuc imagehlp imm32
iphlpapi kernel32 mpr mscms msi msvcrt ncrypt netapi32 ntdll ole32 oleaut32 opengl32 pdh powrprof
propsys psapi rpcrt4 secur32 setupapi shcore shell32 shlwapi ucrtbase uiautomationcore user32
userenv uxtheme version windowscodecs winhttp winmm wintrust ws2_32 wsock32 wtsapi32
"""
X64 = 0x8664
# Windows' limit of 260, less the folder of a user whose name has 30 letters.
LONGEST_PATH = 260 - len(rf"C:\Users\{'x' * 30}\AppData\Local\Programs\Skewscope\runtime") - 2


def _opened(path: Path, part: str) -> Any:
    binary = pefile.PE(str(path), fast_load=True, max_symbol_exports=10**6)
    binary.parse_data_directories([pefile.DIRECTORY_ENTRY[f"IMAGE_DIRECTORY_ENTRY_{part}"]])
    return binary


@cache
def _exports(path: Path) -> set[bytes]:
    table = getattr(_opened(path, "EXPORT"), "DIRECTORY_ENTRY_EXPORT", None)
    return {symbol.name for symbol in table.symbols} if table else set()


@cache
def _by_name(folder: Path) -> dict[str, Path]:
    return {path.name.lower(): path for path in folder.glob("*")}


def _searched(binary: Path, prefix: Path) -> list[Path]:
    """Return where Windows looks: beside it, beside Python, and where its package says."""
    packages, folders = prefix / "Lib/site-packages", [binary.parent, prefix]
    if packages in binary.parents:
        top = packages / binary.relative_to(packages).parts[0]
        folders += [top, top / "lib", top.with_name(f"{top.name}.libs")]
        folders += [packages / "shiboken6"] * (top.name == "PySide6")
    return folders


def problems_of(path: Path, prefix: Path) -> Iterator[str]:
    binary = _opened(path, "IMPORT")
    if binary.FILE_HEADER.Machine != X64:
        yield "is not for 64-bit Windows"
    for entry in getattr(binary, "DIRECTORY_ENTRY_IMPORT", ()):
        name = entry.dll.decode().lower()
        if name.startswith(("api-ms-", "ext-ms-")) or name.removesuffix(".dll") in SYSTEM.split():
            continue
        places = (_by_name(folder).get(name) for folder in _searched(path, prefix))
        if (library := next(filter(None, places), None)) is None:
            yield f"needs {name}, which is missing"
        elif lacking := {each.name for each in entry.imports if each.name} - _exports(library):
            yield f"needs {min(lacking).decode()}, which {library.name} lacks"


def main(prefix: Path) -> int:
    files = sorted(path for path in prefix.rglob("*") if path.is_file())
    binaries = [path for path in files if path.suffix.lower() in (".exe", ".dll", ".pyd")]
    problems = [f"{path} {problem}" for path in binaries for problem in problems_of(path, prefix)]
    problems += [
        f"{p} is too long a path" for p in files if len(str(p.relative_to(prefix))) > LONGEST_PATH
    ]
    problems += [f"{path} is not for Windows" for path in files if path.suffix in (".so", ".dylib")]
    print(*problems, f"{len(binaries)} binaries checked: {len(problems)} problems", sep="\n")
    return 1 if problems or not binaries else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
