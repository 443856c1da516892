/* Makes some tens of megabytes of events, and prints by how many bytes its peak resident size grew. */
#include <lockstep.h>
#include <stdio.h>

static long peak_bytes(void)
{
    char line[256];
    long kilobytes = -1;
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status))
        sscanf(line, "VmHWM: %ld", &kilobytes);
    fclose(status);
    return 1024 * kilobytes;
}

int main(void)
{
    long before = peak_bytes();
    for (int i = 0; i < 4000000; i++)
        lockstep_counter("tenths", i / 10.0);
    printf("%ld\n", peak_bytes() - before);
    return 0;
}
