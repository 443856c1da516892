#include <string.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/inputs.h"
#include "cli/options.h"
#include "util/progress.h"
#include "util/text.h"
#include "views/view.h"

struct report {
    const char *view_name;
    int format;
    int64_t limit;
    const char *function_name;
    struct questions questions;
    struct filter filter;
    struct symbol_options symbols;
};

static void print_more_help(void)
{
    puts("Views:");
    for (const struct view *const *view = all_views; *view; view++)
        printf("  %-16s %s\n", (*view)->name, (*view)->description);
    puts("\n" INPUTS_HELP "Without one it reads the newest experiment here. Several are added up.\n"
         "A PLACE is a function, a FILE:LINE, or all.\n\n"
         "Examples:\n"
         "  lockstep report --view findings\n"
         "  lockstep report --view what-if --speed-up solve=2 --balance grid.c:40\n"
         "  lockstep report --view functions --limit 50\n"
         "  lockstep report --view callers --function dgemm app.2.lockstep\n"
         "  lockstep report --view source --function solve\n"
         "  lockstep report --view waits --thread 0\n"
         "  lockstep report --view tree --thread 0 --since 10 --until 20\n"
         "  lockstep report --view lines --format csv > lines.csv");
}

static const struct view *find_view(const char *name, struct error *error)
{
    AUTO_FREE char *names = NULL;
    for (const struct view *const *view = all_views; *view; view++) {
        if (strcasecmp((*view)->name, name) == 0)
            return *view;
        text_extend(&names, "%s%s", names ? ", " : "", (*view)->name);
    }
    error_set(error, "there is no view '%s'; choose one of %s", name, names);
    return NULL;
}

static bool check_options(const struct report *report, const struct view *view, struct error *error)
{
    if (report->function_name && !view->takes_function)
        return FAIL(error, "--function does not apply to the %s view; try --view callers or --view source",
                    view->name);
    if (has_questions(&report->questions) && view != &what_if_view)
        return FAIL(error,
                    "--speed-up, --balance, --uncontended and --instant-network do not apply to the %s view; "
                    "use --view what-if",
                    view->name);
    return true;
}

static bool check_operands(char *const *operands, int count, struct error *error)
{
    struct error ignored;
    for (int i = 0; i < count; i++)
        if (access(operands[i], F_OK) != 0 && find_view(operands[i], &ignored))
            return FAIL(error, "there is no experiment '%s'; for that view, use --view %s", operands[i],
                        operands[i]);
    return true;
}

static bool print_report(const struct report *report, char *const *operands, int count, struct error *error)
{
    const struct view *view = find_view(report->view_name, error);
    if (!view || !check_options(report, view, error) || !check_operands(operands, count, error))
        return false;

    struct output_options output = {report->format, limit_of_option(report->limit), report->function_name,
                                    report->questions};
    struct profile profile;
    bool printed = inputs_load(operands, count, &report->filter, &report->symbols, &profile, error) &&
                   view_print(view, &profile, &report->symbols, &output, stdout, error);
    profile_free(&profile);
    return printed;
}

int command_report(int count, char **arguments)
{
    struct report report = {.limit = LIMIT_NOT_GIVEN, .filter = FILTER_ALL};
    const struct option_spec options[] = {
        {"view", OPTION_TEXT, 0, &report.view_name, "VIEW", "one of the views below"},
        {"format", OPTION_CHOICE, 0, &report.format, "text|json|csv",
         "JSON and CSV have every row and column"},
        {"limit", OPTION_COUNT, 0, &report.limit, "ROWS", "how many rows of text; 0 for all"},
        {"function", OPTION_TEXT, 0, &report.function_name, "NAME",
         "only this function; a part of its name will do"},
        FILTER_OPTIONS(report.filter),
        {"speed-up", OPTION_TEXTS, 0, &report.questions.speed_ups, "FUNCTION=FACTOR",
         "what-if: it computes so many times as fast"},
        {"balance", OPTION_TEXTS, 0, &report.questions.balanced, "PLACE",
         "what-if: work is shared evenly there"},
        {"uncontended", OPTION_TEXTS, 0, &report.questions.uncontended, "PLACE",
         "what-if: nobody waits for the lock there"},
        {"instant-network", OPTION_FLAG, 0, &report.questions.instant_network, NULL,
         "what-if: messages take no time"},
        SYMBOL_OPTIONS(report.symbols),
    };
    const struct command_spec command = {options, COUNT_OF(options), false,
                                         "lockstep report [OPTION...] [INPUT...]", print_more_help};
    int first;
    enum parse_result parsed = options_parse(&command, count, arguments, &first);
    if (!report.view_name)
        report.view_name = has_questions(&report.questions) ? what_if_view.name : summary_view.name;
    struct error error;
    bool has_failed = parsed == OPTIONS_WRONG;
    progress_enable();
    if (parsed == OPTIONS_PARSED && !print_report(&report, arguments + first, count - first, &error)) {
        complain("%s", error.message);
        has_failed = true;
    }
    free(report.questions.speed_ups.items);
    free(report.questions.balanced.items);
    free(report.questions.uncontended.items);
    return has_failed ? EXIT_ERROR : 0;
}
