"""Names are those that the author wrote, and come only from the binary that ran."""

import os
import re
import shutil
import socket
from pathlib import Path

import pytest

from harness import PROGRAMS, about, assert_error, compile_program, execute, line_with, lockstep, record

CXX_NAMES = [
    "physics::Grid<double, 3>::relax(std::string const&) const",
    "physics::Grid<double, 3>::operator<(physics::Grid<double, 3> const&) const",
    "physics::step(int)",
    "physics::step(double)",
]


def test_cxx_names(build):
    experiment = record(build("names.cpp"))
    times = experiment.times()
    for name in [*CXX_NAMES, "physics::(anonymous namespace)::folded_in"]:
        assert times[name] == about(0.06), name
    assert max(map(len, times)) > 400
    text = lockstep("report", "--view", "functions", experiment.path).stdout
    assert re.search(r"physics::Grid<std::map<.*\.\.\..*, 4>::relax\(std::string const&\) const", text)


def test_cxx_names_without_debug_information(build):
    assert set(CXX_NAMES) <= set(record(build("names.cpp", "-g0")).times())


def test_fortran_names():
    experiment = record(compile_program("names.f90", "heat", "-fno-inline"))
    calls = experiment.calls()
    for caller in "heat", "smooth", "heat::inner":
        assert calls[caller, "solver::relax"] == about(0.1)
    assert experiment.rows("lines")[0]["line"] == line_with("names.f90", "the line of relax")
    times = record(compile_program("names.f90", "heat", "-fno-inline", "-g0")).times()
    assert (times["solver::relax"], times["smooth"]) == (about(0.3), about(0.1))


@pytest.mark.parametrize("flag", ["-gdwarf-4", "-gsplit-dwarf", "-gz", "-flto", "-no-pie", "-O0", "clang"])
def test_ways_to_build(flag):
    if flag == "clang" and not shutil.which("clang"):
        pytest.skip("clang is not installed")
    flags, compiler = ([], "clang") if flag == "clang" else ([flag], None)
    experiment = record(compile_program("phases.c", "app", *flags, compiler=compiler), "second:200")
    assert experiment.calls()["second", "inlined"] == about(0.2)
    top = experiment.rows("lines")[0]
    assert (top["file"], top["line"]) == (
        str(PROGRAMS / "phases.c"),
        line_with("phases.c", "line of inlined"),
    )


@pytest.mark.parametrize("flag", ["-g", "-g0"])
def test_the_lines_view_says_when_it_has_none(build, flag):
    record(build("phases.c", flag), "second:50")
    text = lockstep("report", "--view", "lines").stdout
    assert ("phases has no line information" in text) == (flag == "-g0")


def test_an_openmp_body_goes_by_the_function_that_contains_it(build):
    experiment = record("--rate", 5000, build("omp_churn.c"))
    assert experiment.calls()["main", "hot_work"] > 0
    assert not [name for name in experiment.times() if "_omp_fn" in name]


# For each program, the functions that its constructs call, and patterns for the functions that hold those.
CONTAINERS = {
    "omp_bodies.c": {
        "in_loop": "loop",
        "in_outer": "nest",
        "in_nested": "nest",
        "in_task": "spawn",
        "in_taskloop": "spawn",
        "in_folded": "folded",
        "in_main": "main",
    },
    "omp_methods.cpp": {
        "in_method": r"physics::Grid::relax\(\)",
        "in_outside": r"physics::Grid::smooth\(\)",
        "in_task": r"physics::Grid::smooth\(\)",
        "in_float": r"physics::scale<float>\(float\)",
        "in_double": r"physics::scale<double>\(double\)",
        "in_lambda": r"with_lambda\(int\)::.*::operator\(\)\(\) const",
        "in_after_lambda": r"with_lambda\(int\)",
        "in_local": r"local\(int\)",
        "in_first": r"stage<1>(\(\))?",
        "in_second": r"stage<2>(\(\))?",
    },
    "omp_procedures.f90": {
        "work::in_module": "solver::relax",
        "work::in_task": "solver::relax",
        "work::in_external": "smooth",
        "work::in_program": "heat",
        "work::in_contained": "heat::inner",
    },
}
OPENMP_BUILDS = [
    ("omp_bodies.c", "gcc"),
    ("omp_bodies.c", "clang"),
    ("omp_methods.cpp", "g++"),
    ("omp_methods.cpp", "clang++"),
    ("omp_procedures.f90", "gfortran"),
]


def record_openmp(source, compiler, *flags):
    if compiler.startswith("clang"):
        probe = [compiler, "-fopenmp", "-xc", "-", "-o", "probe"]
        if not shutil.which(compiler) or execute(*probe, input="int main(void) {}").returncode != 0:
            pytest.skip("clang or libomp is not installed")
    program = compile_program(source, "app", *flags, compiler=compiler)
    return record(program, env={**os.environ, "OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive"})


def assert_containers(experiment, containers):
    calls = experiment.calls()
    for worker, container in containers.items():
        (caller,) = [caller for caller, callee in calls if callee == worker]
        assert re.fullmatch(container, caller), worker
        assert (caller, caller) not in calls


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("source, compiler", OPENMP_BUILDS)
def test_openmp_bodies_and_their_containers(source, compiler, level):
    experiment = record_openmp(source, compiler, level)
    assert_containers(experiment, CONTAINERS[source])
    rows = [row for row in experiment.rows("functions") if row["module"] == "app"]
    assert not [row for row in rows if re.search(r"\._?omp", row["function"])]


@pytest.mark.parametrize(
    "compiler, flags",
    [("clang", "-fno-pie -no-pie"), ("clang", "-gline-tables-only"), ("gcc", "-g1"), ("gcc", "-g0")],
)
def test_openmp_containers_in_other_builds(compiler, flags):
    assert_containers(record_openmp("omp_bodies.c", compiler, *flags.split()), CONTAINERS["omp_bodies.c"])


def test_fortran_openmp_containers_without_debug_information():
    containers = {
        **CONTAINERS["omp_procedures.f90"],
        "work::in_program": "MAIN__",
        "work::in_contained": "inner",
    }
    assert_containers(record_openmp("omp_procedures.f90", "gfortran", "-O0", "-g0"), containers)


def test_openmp_bodies_of_unknown_containers_stay_apart():
    calls = record_openmp("omp_bodies.c", "clang", "-g0").calls()
    callers = {caller for caller, callee in calls if callee in ("in_loop", "in_main")}
    assert len(callers) == 2
    assert all(caller.startswith(".omp_outlined.") or caller in ("loop", "main") for caller in callers)


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("source, compiler", OPENMP_BUILDS)
def test_the_entry_of_an_openmp_body_is_on_the_line_of_its_directive(source, compiler, level):
    experiment = record_openmp(source, compiler, level)
    if "built without a disassembler" in lockstep("report", "--view", "disassembly").stderr:
        pytest.skip("built without Capstone")
    symbols = re.findall(
        r"^0*(\w+) t (.*(?:omp_fn|omp_outlined|task_entry).*)", execute("nm", "app").stdout, re.M
    )
    entries = {f"0x{address}" for address, name in symbols if not re.search("debug__(.\\d+)?$|cold", name)}
    callers = {caller for caller, callee in experiment.calls() if callee in CONTAINERS[source]}
    rows = [row for caller in callers for row in experiment.rows("disassembly", "--function", caller)]
    lines = enumerate((PROGRAMS / source).read_text().splitlines(), 1)
    directives = {number for number, line in lines if re.search("omp (parallel|task)", line)}
    assert {row["line"] for row in rows if row["address"] in entries} == directives


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_an_openmp_body_keeps_its_own_lines(compiler):
    rows = record_openmp("omp_bodies.c", compiler).rows("lines", "--function", "main")
    assert rows[0]["line"] == line_with("omp_bodies.c", "the line of the body")
    assert rows[0]["self_s"] == about(0.04)


def split_off_debug_file(program):
    for command in (
        ["objcopy", "--only-keep-debug", program, "app.debug"],
        ["objcopy", "--strip-all", "--add-gnu-debuglink=app.debug", program],
    ):
        assert execute(*command).returncode == 0


@pytest.mark.parametrize(
    "place, has_link",
    [("app.debug", True), (".debug/app.debug", True), ("app.debug", False), (".debug/app", False)],
)
def test_separate_debug_file(place, has_link):
    program = compile_program("phases.c", "app", "-gz")
    split_off_debug_file(program)
    os.renames("app.debug", place)
    if not has_link:
        execute("objcopy", "--remove-section=.gnu_debuglink", program, check=True)
    assert record(program, "second:200").calls()["second", "inlined"] == about(0.2)


def test_debug_file_of_another_build_is_not_used():
    split_off_debug_file(compile_program("phases.c", "app"))
    os.rename("app", "ran")
    split_off_debug_file(compile_program("phases.c", "app", "-O1"))
    assert "second" not in record("./ran", "second:100").times()


def test_debug_file_that_arrives_later():
    program = compile_program("phases.c", "app")
    split_off_debug_file(program)
    os.renames("app.debug", "elsewhere/app.debug")
    experiment = record(program, "second:200")
    assert "second" not in experiment.times()
    assert lockstep("finalize", "--symbol-path", Path("elsewhere").absolute()).returncode == 0
    assert experiment.times()["second"] == about(0.2)


def test_stripped_code_is_grouped_by_unwind_entry(build):
    library = compile_program("plugin.c", "libfoo.so", "-shared", "-fPIC", "-fno-toplevel-reorder")
    (address,) = re.findall(r"^0*(\w+) t hidden", execute("nm", library).stdout, re.MULTILINE)
    execute("strip", library)
    experiment = record(build("plugin_host.c"), library, "plugin", 300)
    own = {row["function"]: row for row in experiment.rows("functions") if row["module"] == "libfoo.so"}
    assert own[f"libfoo.so+0x{address}"]["total_s"] == about(0.3)
    assert own["plugin"]["self_s"] < 0.02


@pytest.mark.parametrize("flags", [(), ("-fcf-protection=full", "-Wl,-z,ibtplt,-z,now")])
def test_vdso_and_plt(build, flags):
    rows = record("--rate", 5000, build("stubs.c", "-fno-builtin", *flags)).rows("functions")
    assert {"labs@plt", "clock_gettime@plt"} & {row["function"] for row in rows}
    assert sum(row["total_s"] for row in rows if row["module"] == "[vdso]") > 0.05


@pytest.mark.parametrize("flags", [(), ("-Wl,--build-id=none",)])
def test_a_rebuilt_binary_is_never_used(flags):
    program = compile_program("phases.c", "app", *flags)
    experiment = record("--no-finalize", program, "first:200")
    assert experiment.times()["first"] == about(0.2)
    os.renames("app", "old/app")
    compile_program("phases.c", "app", "-O0", *flags)
    names = [row["function"] for row in experiment.rows("functions") if row["module"] == "app"]
    assert names and all(name.startswith("app+0x") for name in names)
    assert "is not the file that ran" in experiment.warnings()
    assert experiment.times("total_s", "--symbol-path", "old")["first"] == about(0.2)


def test_no_network_look_up_unless_asked(build):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        environment = {**os.environ, "DEBUGINFOD_URLS": url, "DEBUGINFOD_TIMEOUT": "1"}
        record(build("phases.c", "-s"), "first:100", env=environment)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert lockstep("run", "sh", "-c", "echo $DEBUGINFOD_URLS", env=environment).stdout == url + "\n"


@pytest.mark.parametrize("line_end, start", [("\n", ""), ("\r\n", "\ufeff"), ("\r", "")])
def test_annotated_source_survives_an_edit(line_end, start):
    source = Path("app.c").absolute()
    source.write_bytes((start + (PROGRAMS / "phases.c").read_text().replace("\n", line_end)).encode())
    experiment = record(compile_program(source, "app"), "first:200")
    source.write_text("all gone\n")
    report = experiment.report("source", "--function", "first")
    hottest = max(report["rows"], key=lambda row: row["self_s"])
    assert hottest["source"].endswith("/* the line of first */") and hottest["total_s"] == about(0.2)
    assert "void first(long usec)" in report["rows"][0]["source"] and report["warnings"] == []


def test_a_source_newer_than_its_binary_is_flagged():
    source = Path(shutil.copy(PROGRAMS / "phases.c", "app.c")).absolute()
    program = compile_program(source, "app")
    os.utime(source, (0, program.stat().st_mtime + 60))
    assert "its lines may have moved" in record(program, "first:100").warnings("source")


def test_disassembly():
    experiment = record(compile_program("phases.c", "app"), "first:200")
    if "built without a disassembler" in lockstep("report", "--view", "disassembly").stderr:
        pytest.skip("built without Capstone")
    rows = experiment.rows("disassembly", "--function", "first")
    assert sum(row["total_s"] for row in rows) == pytest.approx(experiment.times()["first"])
    assert any("<clock_gettime@plt>" in row["instruction"] for row in rows)
    compile_program("phases.c", "app", "-O0")
    assert_error(lockstep("report", "--view", "disassembly", "--function", "first"), 2, "build id")


def test_stored_names_outlast_a_stripped_binary():
    program = compile_program("phases.c", "app", "-g0")
    experiment = record(program, "first:200")
    execute("strip", program, check=True)
    assert lockstep("finalize", "--symbol-path", "/nowhere").returncode == 0
    assert experiment.times()["first"] == about(0.2)


def test_namesakes_stay_apart(build):
    libraries = []
    for folder, usec in ("one", 100), ("two", 300):
        os.mkdir(folder)
        source = Path(shutil.copy(PROGRAMS / "plugin.c", folder)).absolute()
        compile_program(source, f"{folder}/part.o", "-c", "-fPIC", f"-DNAME={folder}")
        libraries += [
            compile_program(source, f"{folder}/libsame.so", "-shared", "-fPIC", f"-DNAME={folder}"),
            folder,
            usec,
        ]
    execute("cc", "-shared", "one/part.o", "two/part.o", "-o", "libboth.so", check=True)
    for arguments in libraries, ["./libboth.so", "one", 100, "./libboth.so", "two", 300]:
        rows = record(build("plugin_host.c"), *arguments).rows("functions", "--function", "hidden")
        assert [(Path(row["file"]).parent.name, row["total_s"]) for row in rows] == [
            ("two", about(0.3)),
            ("one", about(0.1)),
        ]


def test_relative_source_paths_are_stored():
    source = Path(shutil.copy(PROGRAMS / "phases.c", "app.c")).absolute()
    experiment = record(compile_program(source, "app", f"-ffile-prefix-map={source.parent}=."), "first:100")
    source.unlink()
    assert any("the line of first" in row["source"] for row in experiment.rows("source"))


def test_source_without_lines_says_so(build):
    record(build("phases.c", "-g0"), "first:200")
    assert_error(lockstep("report", "--view", "source"), 2, "no line information for first", "-g")
