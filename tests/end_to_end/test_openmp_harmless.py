"""An OpenMP program prints and ends as it does alone, whatever its runtime and however that is loaded."""

import os
import re
from pathlib import Path

import pytest

from harness import (
    PROGRAMS,
    REPEATS,
    compile_program,
    execute,
    find_libomp,
    find_library,
    outcome,
    run_quietly,
)

PARTS = re.findall(r'\{"(\w+)", \1\}', (PROGRAMS / "omp_constructs.c").read_text())
PART_SOURCES = sorted((PROGRAMS / "omp_constructs").glob("*.c"))

SETTINGS = {
    "OMP_WAIT_POLICY": "passive",  # threads that spin are slow on a busy machine
    "OMP_CANCELLATION": "true",
    "OMP_MAX_TASK_PRIORITY": "4",
    "KMP_TEAMS_THREAD_LIMIT": "16",  # libomp warns when teams have more threads than there are cores
}


def assert_harmless(command, code, output, **settings):
    inherited = {name: text for name, text in os.environ.items() if not re.match("(G?O|K)MP_", name)}
    environment = {**inherited, **SETTINGS, **settings}
    assert outcome(execute(*command, env=environment)) == (code, output, "")
    options = ["--rate", 5000, "--timeout", 60]
    for _ in range(REPEATS):
        assert outcome(run_quietly(*options, *command, env=environment)) == (code, output, "")


@pytest.fixture(scope="module", params=["gcc", "clang", "gcc-linked-to-libomp", "gcc-finding-libomp"])
def constructs(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    compiler, _, stand_in = request.param.partition("-")
    flags = ["-latomic"]
    if request.param != "gcc":
        libomp = find_libomp()
    if stand_in:
        # The two differ in the symbol versions that the program asks for. Conda does the second.
        (folder / ("libgomp.so" if stand_in == "linked-to-libomp" else "libgomp.so.1")).symlink_to(libomp)
        flags += ["-DLIBOMP_FOR_LIBGOMP", f"-L{folder}", f"-Wl,-rpath,{folder}"]
    program = compile_program(
        "omp_constructs.c", folder / "program", *PART_SOURCES, *flags, compiler=compiler
    )
    libraries = [Path(path).resolve() for path in re.findall(r"=> (/\S+)", execute("ldd", program).stdout)]
    assert any(path.name.startswith("libgomp") for path in libraries) == (request.param == "gcc")
    return program


@pytest.mark.parametrize("part", PARTS)
def test_constructs(constructs, part):
    assert_harmless([constructs, part], 7 if part.startswith("exit") else 0, f"{part}\n")


def test_fortran_constructs(build):
    assert_harmless([build("omp_constructs.f90")], 0, "600 300 10100\n")


@pytest.fixture(scope="module")
def plugins(tmp_path_factory):
    """Two plugins, each with its own renamed libgomp, as in Python's wheels. Those in `eager` run at once."""
    folder = tmp_path_factory.mktemp("plugins")
    libgomp = find_library("gcc", "libgomp.so.1").read_bytes()
    assert b"libgomp.so.1\0" in libgomp
    for name in "ab":
        runtime = folder / f"libgom{name}.so.1"
        runtime.write_bytes(libgomp.replace(b"libgomp.so.1\0", runtime.name.encode() + b"\0"))
        for kind, defines in ("plain", []), ("eager", ["-DWORK_IN_CONSTRUCTOR"]):
            (folder / kind).mkdir(exist_ok=True)
            flags = [
                "-shared",
                "-fPIC",
                f"-Wl,-z,lazy,-Bsymbolic,--as-needed,-rpath,{folder}",
                runtime,
                *defines,
            ]
            plugin = compile_program("omp_plugin.c", folder / kind / f"lib{name}.so", *flags, compiler="gcc")
            assert re.findall(r"NEEDED +(libgom\S+)", execute("objdump", "-p", plugin).stdout) == [
                runtime.name
            ]
            jumps = re.findall(r"jmp .*<(GOMP_\w+)@", execute("objdump", "-d", "-j.text", plugin).stdout)
            assert {"GOMP_barrier", "GOMP_parallel"} <= set(jumps)
    return folder


# A call is bound when its plugin is loaded, or if lazily when it is first made, and a global runtime wins.
SCRIPTS = [
    "local a, local b, run a, run b, run a",
    "local a, local b, run a, nest a, nest b",
    "local a, global b, run a, run b, run a",
    "local a, run a, global b, run b, run a",
    "global a, local b, run b, run a, run b",
    "global a, run a, local b, run b, run a",
    "local a, run a, close a, local a, run a",
    "local a, run a, close a, local b, run b, local a, run a, run b",
    "global a, run a, close a, local b, run b, local a, run a, run b",
]


@pytest.mark.parametrize("kind", ["plain", "eager"])
@pytest.mark.parametrize("binding", ["now", "lazy"])
@pytest.mark.parametrize("script", SCRIPTS)
def test_plugins_with_their_own_runtimes(build, plugins, script, binding, kind):
    output = ""
    for step, name in map(str.split, script.split(",")):
        if step == "run":
            output += f"ran {name}\n"
        elif step in ("local", "global") and kind == "eager":
            output += "constructed\n"
    command = [build("scripted_host.c"), binding, *script.replace(",", "").split()]
    assert_harmless(command, 0, output, LD_LIBRARY_PATH=str(plugins / kind))
