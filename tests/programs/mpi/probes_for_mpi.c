/* Asks which MPI functions exist, as libraries do that work with and without MPI. Also a plugin. */
#include <dlfcn.h>
#include <stdio.h>

#define PROBE(name)                                                                 \
    do {                                                                            \
        extern int name(void) __attribute__((weak));                                \
        printf(#name " %d %d\n", name != NULL, dlsym(RTLD_DEFAULT, #name) != NULL); \
    } while (0)

int main(void)
{
    PROBE(MPI_Init);
    PROBE(MPI_Barrier);
    PROBE(PMPI_Init);
    PROBE(MPI_Send_c);
    return 0;
}
