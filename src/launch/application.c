#include "launch/application.h"

#include <limits.h>
#include <string.h>

#include "elf/program.h"
#include "job/launchers.h"
#include "util/text.h"

#define WITHOUT_VALUE                                                                                    \
    " allow-run-as-root oversubscribe use-hwthread-cpus report-bindings display-map tag-output nolocal " \
    "timestamp-output quiet verbose v l label prepend-rank genvall genvnone envall envnone exclusive "   \
    "overlap overcommit unbuffered u print-all-exitcodes disable-auto-cleanup "
/* Only those whose value could be taken for a program need to be known. */
#define WITH_VALUE                                                                                        \
    " x launcher launcher-exec bootstrap bootstrap-exec rmk J job-name p partition A account host hosts " \
    "H w hostfile machinefile f map-by bind-to rank-by "
#define WITH_TWO_VALUES " mca gmca omca prtemca pmixmca env genv "

static bool is_listed(const char *list, const char *option)
{
    AUTO_FREE char *word = format_text(" %s ", option + strspn(option, "-"));
    return strstr(list, word) != NULL;
}

static bool is_program(const char *word)
{
    char found[PATH_MAX];
    return program_search(word, getenv("PATH"), found, sizeof found) ||
           program_search(word, ".", found, sizeof found);
}

/* -1 if that cannot be told. */
static int count_values(const char *option, const char *next)
{
    bool has_number_attached = option[1] && option[2] >= '0' && option[2] <= '9';
    if (strchr(option, '=') || has_number_attached || strcmp(option, "--") == 0 ||
        is_listed(WITHOUT_VALUE, option))
        return 0;
    if (is_listed(WITH_TWO_VALUES, option))
        return strchr(next, '=') ? 1 : 2;
    if (is_listed(WITH_VALUE, option))
        return 1;
    return next[0] == '-' ? 0 : is_program(next) ? -1 : 1;
}

const char *application_of(char *const *command)
{
    if (!is_launcher(command[0]))
        return command[0];
    char *const *word = command + 1;
    while (*word && **word == '-' && word[1]) {
        int values = count_values(word[0], word[1]);
        if (values < 0)
            return command[0];
        for (word++; values > 0 && *word; values--)
            word++;
    }
    return *word && is_program(*word) && strcmp(path_base_name(*word), "lockstep") != 0 ? *word : command[0];
}
