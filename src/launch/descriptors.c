#include "launch/descriptors.h"

#include <fcntl.h>
#include <unistd.h>

#include "util/files.h"

void let_go_of_descriptors(int kept)
{
    text_array names = {0};
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    directory_list("/proc/self/fd", "", &names);
    ARRAY_EACH (name, names) {
        int descriptor = (int)strtol(*name, NULL, 10);
        if (descriptor > STDERR_FILENO && descriptor != kept)
            close(descriptor);
    }
    text_array_free(&names);
    /* Otherwise a file of the experiment would take the place of a closed stderr. */
    if (fcntl(STDERR_FILENO, F_GETFD) < 0) {
        int nowhere = open("/dev/null", O_WRONLY);
        dup2(nowhere, STDERR_FILENO);
        close(nowhere);
    }
}
