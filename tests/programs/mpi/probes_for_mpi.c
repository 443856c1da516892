/* Asks which MPI functions exist, as libraries do that work with and without MPI. Also a plugin. */
#include <dlfcn.h>
#include <stdio.h>

__attribute__((weak)) int MPI_Init(void), MPI_Barrier(void), PMPI_Init(void), MPI_Send_c(void);

/* As POSIX advises, it goes by the error and not by the result. */
__attribute__((unused)) static int is_found(const char *name)
{
    dlerror();
    (void)dlsym(RTLD_DEFAULT, name);
    return dlerror() == NULL;
}

#ifdef WEAK_ONLY
#define PROBE(name) printf(#name " %d %d\n", (name) != NULL, (name) != NULL)
#else
#define PROBE(name) printf(#name " %d %d\n", (name) != NULL, is_found(#name))
#endif

int main(void)
{
    PROBE(MPI_Init);
    PROBE(MPI_Barrier);
    PROBE(PMPI_Init);
    PROBE(MPI_Send_c);
    return 0;
}
