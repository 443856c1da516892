#include "runtime/process/settings.h"

#include <fcntl.h>
#include <time.h>
#include <unistd.h>

#include "kernel/syscall.h"
#include "kernel/text.h"
#include "runtime/base/clocks.h"
#include "runtime/record/backing_file.h"

bool settings_read(char *const *environment, struct settings *settings, char directory[PATH_MAX])
{
    const char *first_choice = text_find_variable(environment, ENV_DIRECTORY);
    const char *shared = text_find_variable(environment, ENV_SHARED_DIRECTORY);
    const char *numbers = text_find_variable(environment, ENV_SETTINGS);
    if (!first_choice || !numbers)
        return false;
    bool lacks_spool = shared && SYS(SYS_faccessat, AT_FDCWD, first_choice, W_OK) < 0;
    if (lacks_spool)
        backing_file_avoid_spooled_names();
    text_append(directory, PATH_MAX, lacks_spool ? shared : first_choice);
    uint64_t fields[SETTINGS_FIELDS];
    for (size_t i = 0; i < SETTINGS_FIELDS; i++)
        fields[i] = text_take_number(&numbers);
    memcpy(settings, fields, sizeof fields);
    return settings->rate_hz > 0 && settings->rate_hz <= MAX_RATE_HZ;
}

/* The two extremes stand for always and never. */
static uint64_t shift(uint64_t time_ns, int64_t by_ns)
{
    if (time_ns == 0 || time_ns > INT64_MAX)
        return time_ns;
    int64_t shifted_ns = (int64_t)(time_ns + (uint64_t)by_ns);
    return shifted_ns > 0 ? (uint64_t)shifted_ns : 1;
}

void settings_localize(struct settings *settings)
{
    uint64_t now_ns = clock_now_ns();
    int64_t by_ns = (int64_t)(now_ns - clock_read_ns(CLOCK_REALTIME));
    settings->window_open_ns = shift(settings->window_open_ns, by_ns);
    settings->window_close_ns = shift(settings->window_close_ns, by_ns);
}
