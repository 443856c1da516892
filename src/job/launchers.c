#include "job/launchers.h"

#include "kernel/text.h"

/* Distributions add the name of the MPI, as in mpirun.openmpi and mpiexec-mpich. */
static const char *const stems[] = {"mpirun", "mpiexec"};

static const char *const names[] = {
    "orterun",
    "orted",
    "orte-server",
    "ompi-server",
    "oshrun",
    "shmemrun",
    "prte",
    "prted",
    "prterun",
    "prun",
    "pterm",
    "hydra_pmi_proxy",
    "hydra_bstrap_proxy",
    "hydra_nameserver",
    "hydra_persist",
    "pmi_proxy",
    "mpirun_rsh",
    "mpispawn",
    "srun",
    "slurmstepd",
    "aprun",
    "palsd",
    "jsrun",
    "jsmd",
    "blaunch",
    "ibrun",
    "flux-shell",
    "flux-broker",
    "flux-job",
};

static bool has_stem(const char *name, const char *stem)
{
    if (!text_has_prefix(name, stem))
        return false;
    const char *rest = name + strlen(stem);
    return !*rest || *rest == '.' || text_has_prefix(rest, "-mpich") || text_has_prefix(rest, "-openmpi");
}

bool is_launcher(const char *path)
{
    const char *name = text_after_slashes(path);
    for (size_t i = 0; i < sizeof stems / sizeof *stems; i++)
        if (has_stem(name, stems[i]))
            return true;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (text_equals(name, names[i]))
            return true;
    return false;
}
