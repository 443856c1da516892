#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "cli/commands.h"
#include "compat/commands.h"
#include "format/records.h"
#include "util/error.h"
#include "util/memory.h"

static const struct command {
    const char *name;
    int (*run)(int count, char **arguments);
    const char *description;
    bool is_older_tool; /* which also runs through a link of that name */
    bool starts_programs;
} commands[] = {
    {"run", command_run, "run a command, record where its time goes, and print a summary",
     .starts_programs = true},
    {"report", command_report, "print a view of an experiment, or of another tool's file"},
    {"html", command_html, "write one page with the verdict, a timeline and a flame graph"},
    {"export", command_export, "write the profile or the trace for another tool"},
    {"diff", command_diff, "compare runs, and fail if the new ones are slower"},
    {"scale", command_scale, "compare runs of different sizes, and name what stops scaling"},
    {"analyze", command_analyze, "analyse a large experiment once, on all cores or over MPI"},
    {"info", command_info, "describe this machine, and what can be measured on it"},
    {"finalize", command_finalize, "compress an experiment and store its symbols, if run did not"},
    {"gprof", command_gprof, "print gprof's listings, of a gmon.out or an experiment", true},
    {"psrun", command_psrun, "PerfSuite: count or profile a command into XML files", true, true},
    {"psprocess", command_psprocess, "PerfSuite: print or combine those files", true},
    {"psinv", command_psinv, "PerfSuite: describe this machine", true},
    {"collect", command_collect, "Sun Studio: record a command into test.N.er", true, true},
    {"er_print", command_er_print, "Sun Studio: print an experiment", true},
    {"analyzer", command_analyzer, "Sun Studio: open an experiment's page", true, true},
    {"mpecc", command_mpecc, "MPE: build a C program that logs its MPI calls", true, true},
    {"mpefc", command_mpefc, "MPE: the same for Fortran", true, true},
};

static void print_commands(bool of_older_tools)
{
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (commands[i].is_older_tool == of_older_tools)
            printf("  %-10s %s\n", commands[i].name, commands[i].description);
}

static void print_help(void)
{
    puts("Lockstep shows where a parallel program spends its time. It needs no rebuild\n"
         "and no root.\n\n"
         "Usage: lockstep COMMAND [OPTION...]\n\n"
         "Commands:");
    print_commands(false);
    puts("\nThe commands of older tools:");
    print_commands(true);
    puts("\nExamples:\n"
         "  lockstep run ./app input.dat     profile it into app.1.lockstep\n"
         "  lockstep report --view tree      the call tree of the newest experiment\n"
         "  lockstep report --view source    your costliest function, line by line\n"
         "  lockstep html                    a page of it, for any browser\n\n"
         "`lockstep COMMAND --help` lists the options, and --version the version.");
}

/* Past `ulimit -f`, a write should fail with a message. But a program would inherit the ignored signal. */
static int run_command(const struct command *command, int count, char **arguments)
{
    if (!command->starts_programs)
        signal(SIGXFSZ, SIG_IGN);
    return command->run(count, arguments);
}

static int dispatch(int count, char **arguments)
{
    for (size_t i = 0; count > 0 && i < COUNT_OF(commands); i++)
        if (commands[i].is_older_tool && strcmp(basename(arguments[0]), commands[i].name) == 0) {
            arguments[0] = basename(arguments[0]);
            return run_command(&commands[i], count, arguments);
        }
    if (count < 2) {
        complain("no command given; try `lockstep run ./app`, or `lockstep --help`");
        return EXIT_ERROR;
    }
    const char *name = arguments[1];
    bool asks_for_help = strcmp(name, "help") == 0 || strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0;
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(name, commands[i].name) == 0)
            return run_command(&commands[i], count - 1, arguments + 1);
        if (asks_for_help && count > 2 && strcmp(arguments[2], commands[i].name) == 0)
            return commands[i].run(2, (char *[]){arguments[2], "--help", NULL});
    }
    if (asks_for_help) {
        print_help();
    } else if (strcmp(name, "--version") == 0) {
        printf("lockstep %s (experiment format %d)\n", LOCKSTEP_VERSION, FORMAT_VERSION);
    } else {
        complain("%s is not a command; to profile it use `lockstep run %s`, or see `lockstep --help`", name,
                 name);
        return EXIT_ERROR;
    }
    return 0;
}

/* glibc would raise this bound as it goes. Large arrays would then grow by being copied, and leave holes. */
static void map_large_allocations(void)
{
    const int smallest_mapped = 1 << 20;
    mallopt(M_MMAP_THRESHOLD, smallest_mapped);
    mallopt(M_TRIM_THRESHOLD, 4 * smallest_mapped);
}

int main(int count, char **arguments)
{
    map_large_allocations();
    int code = dispatch(count, arguments);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return code;
    complain("cannot write the output: %s", strerror(errno));
    return EXIT_ERROR;
}
