#include "launch/system.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "format/settings.h"
#include "format/units.h"
#include "util/files.h"
#include "util/text.h"

int perf_denial(void)
{
    struct perf_event_attr attributes = task_clock_event(NS_PER_MS);
    long event = syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (event < 0)
        return errno;
    close((int)event);
    return 0;
}

bool kernel_defers_timer_signals(void)
{
    struct utsname names = {0};
    uname(&names);
    return strverscmp(names.release, "5.9") >= 0;
}

bool directory_supports_mapping(const char *directory)
{
    AUTO_FREE char *path = format_text("%s/probe" TEMPORARY_SUFFIX, directory);
    int file = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0)
        return true;
    void *mapping = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    bool supported = mapping != MAP_FAILED || errno == ENOMEM;
    if (mapping != MAP_FAILED)
        munmap(mapping, 1);
    close(file);
    unlink(path);
    return supported;
}
