#include "model/roles.h"

#include <ctype.h>
#include <string.h>

#include "util/text.h"

/* A version or a wheel's hash may follow the stem, but no letter: libompi is no libomp. */
static bool has_stem(const char *name, const char *stems)
{
    for (size_t length; *stems; stems += length + (stems[length] == ' ')) {
        length = strcspn(stems, " ");
        if (strncmp(name, stems, length) == 0 &&
            (!name[length] || strchr(".-", name[length]) || isdigit((unsigned char)name[length])))
            return true;
    }
    return false;
}

bool library_is_libgomp(const char *name)
{
    return has_stem(name, "libgomp");
}

bool library_is_libomp(const char *name)
{
    return has_stem(name, "libomp libiomp");
}

/* A user's library may well be called libmpi_solver. */
static bool is_of_mpi(const char *path, const char *name)
{
    static const char *const prefixes[] = {"libmpich",      "libmpifort", "libmpi_usempi", "libmpi_ibm",
                                           "libmpi_gtl_",   "libmpi_gnu", "libmpi_cray",   "libmpi_intel",
                                           "libmpi_nvidia", "mca_",       "libmca_",       "libuct_",
                                           "libucc_",       "libpsm_"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_starts_with(name, prefixes[i]))
            return true;
    return strstr(path, "/mpi4py/") ||
           has_stem(
               name,
               "libmpi libmpi++ libmpi_mpifh libmpi_cxx libmpi_java libmpi_abi libmpicxx libmpigf libmpl "
               "libmpitrampoline libopen-pal libopen-rte libprrte libpmix libpmi libpals libucp libucs "
               "libuct libucm libucc libhcoll libfabric libpsm libibverbs librdmacm libcxi");
}

enum module_role role_of_library(const char *path)
{
    const char *name = path_base_name(path);
    if (is_of_mpi(path, name))
        return ROLE_MPI;
    if (has_stem(name, "libcuda libcudart libamdhip libhsa-runtime libhsakmt libze_loader libze_intel_gpu "
                       "libnvidia-opencl libamdocl libigdrcl libomptarget libgomp-plugin"))
        return ROLE_GPU;
    if (library_is_libgomp(name) || library_is_libomp(name) ||
        has_stem(name, "libnvomp libpgmp libcraymp libxlsmp libxlomp_ser libfjomp libmtsk libbolt"))
        return ROLE_OPENMP;
    if (has_stem(name,
                 "libc libm libmvec libpthread librt libdl ld ld-linux [vdso] libgcc_s libatomic libstdc++ "
                 "libc++ libc++abi libunwind libgfortran libquadmath libflang libflangrti libFortranRuntime "
                 "libflang_rt libifcore libifcoremt libifport libimf libsvml libintlc libirc libnvf libnvc"))
        return ROLE_SYSTEM;
    return ROLE_USER;
}
