"""lockstep.h and the Fortran module."""

import pytest

from harness import BUILD, Experiment, about, compile_program, execute, lockstep, outcome, record

INCLUDE = BUILD / "include"
SOURCE = "named_regions.c"


def by_name(experiment, view, *options):
    return {row["name"]: row for row in experiment.rows(view, *options)}


@pytest.mark.parametrize("compiler, flags", [("cc", []), ("cc", ["-no-pie"]), ("c++", [])])
def test_regions_marks_and_counters(compiler, flags):
    program = compile_program(SOURCE, "app", f"-I{INCLUDE}", *flags, compiler=compiler)
    assert outcome(execute(program)) == (0, "done\n", "")
    experiment = record(program)
    regions, marks = by_name(experiment, "regions"), by_name(experiment, "marks")
    assert set(regions) == {"step", "recursive", "never ended"}
    assert [regions["step"][key] for key in ("calls", "total_s", "min_s")] == [4, about(0.2), about(0.05)]
    assert [regions["recursive"][key] for key in ("calls", "total_s")] == [3, about(0.2)]
    assert [marks["residual"][key] for key in ("kind", "calls", "value", "min", "max")] == [
        "counter",
        4,
        0.125,
        0.125,
        1,
    ]
    assert marks["<b>=half\033[31m"]["first_s"] == about(0.2)
    assert "\033" not in lockstep("report", "--view", "marks", experiment.path).stdout
    assert "'never begun' was ended 1 time" in experiment.warnings("regions")
    assert "'never ended' was not ended" in experiment.warnings("regions")

    middle = marks["<b>=half\033[31m"]["first_s"]
    assert by_name(experiment, "regions", "--until", middle)["step"]["calls"] == 4
    later = by_name(experiment, "regions", "--since", middle, "--until", middle + 0.1)
    assert {name: row["total_s"] for name, row in later.items()} == {"recursive": about(0.1)}


@pytest.mark.parametrize("standard", ["c89", "c++98"])
def test_the_header_is_strictly_portable(standard):
    for extra in [], ["-DLOCKSTEP_DISABLE"]:
        flags = [f"-std={standard}", "-x", standard[:-2], "-pedantic", "-Wall", "-Wextra", "-Werror", *extra]
        result = execute("cc", "-fsyntax-only", f"-I{INCLUDE}", *flags, "-", input="#include <lockstep.h>\n")
        assert outcome(result) == (0, "", "")


def test_a_pause_is_left_out_of_everything(build, clock):
    experiment = record("--clock", clock, build(SOURCE, f"-I{INCLUDE}"), "pause")
    assert "paused_work" not in experiment.times() and experiment.times()["recorded_work"] > 0.1
    assert by_name(experiment, "regions")["round the pause"]["total_s"] == about(0.4)
    assert experiment.rows("marks") == []
    main, sleeper = experiment.rows("threads")
    assert (main["paused_s"], main["sleep_s"]) == (about(0.3), 0)
    assert (sleeper["paused_s"], sleeper["sleep_s"]) == (about(0.3), about(0.3))
    assert sum(row["time_s"] for row in experiment.rows("concurrency")) == about(0.4)
    assert "paused the recording" in experiment.warnings() and "in no sample" not in experiment.warnings()


def test_fortran_module():
    assert outcome(execute("gfortran", "-c", "-std=f2008", "-Wall", INCLUDE / "lockstep.f90")) == (0, "", "")
    program = compile_program("named_regions.f90", "app", "lockstep.o", "-I.")
    assert outcome(execute(program)) == (0, "done\n", "")
    experiment = record(program)
    assert [(row["name"], row["calls"]) for row in experiment.rows("regions")] == [("step", 3)]
    values = {name: row["value"] for name, row in by_name(experiment, "marks").items()}
    assert values == {"half": None, "count": 3, "residual": pytest.approx(1 / 3)}


def test_old_events_leave_the_programs_memory(build):
    program = build("many_events.c", f"-I{INCLUDE}")
    growth = int(lockstep("run", "-q", "--no-finalize", "-o", "x.lockstep", program).stdout)
    assert 0 < growth < Experiment().process_files()[0].stat().st_size / 4
