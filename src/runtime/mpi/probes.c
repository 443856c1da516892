/* Programs ask whether MPI is there, or whether it has MPI_Send_c, through weak symbols, dlsym and dlopen.
   They must get the answer that they would get alone. So an entry is hidden, by its version in the runtime's
   own symbol table, while no library defines its name. */

#include "format/hash.h"
#include "runtime/base/dynamic.h"

#include "runtime/mpi/weak.h"
#include "runtime/unwind/exports.h"

#define MOST_LIBRARIES 16
#define TRIGGER "__gmon_start__"

/* The loader lets a relocation, but not dlsym, find a hidden symbol of a library's first version. */
enum visibility {
    FOR_ALL = VER_NDX_GLOBAL,
    FOR_RELOCATIONS = HIDDEN_VERSION | 2,
    FOR_NONE = HIDDEN_VERSION | 3
};

struct libraries {
    const struct link_map *links[MOST_LIBRARIES];
    unsigned count;
    uint64_t hash;
};

static uint64_t known_hash;
static bool has_started;

/* Calls that no MPI_Init goes with need no entry. */
static void find_libraries(const struct link_map *own, struct libraries *found)
{
    for (const struct link_map *link = own->l_next; link && found->count < MOST_LIBRARIES;
         link = link->l_next)
        if (export_of(link, "MPI_Init") || export_of(link, "PMPI_Init")) {
            found->links[found->count++] = link;
            found->hash = hash_mix(hash_mix(found->hash, (uintptr_t)link), (uintptr_t)link->l_ld);
        }
}

static bool is_defined(const struct libraries *libraries, const char *name)
{
    for (unsigned i = 0; i < libraries->count; i++)
        if (export_of(libraries->links[i], name))
            return true;
    return false;
}

static void *on_loading(void);

/* A library that dlopen brings may be local, and then dlsym must not find its names. */
static void set_visibility(const struct link_map *own, const struct libraries *libraries, bool at_start)
{
    const ElfW(Sym) *symbols = dynamic_table(own, DT_SYMTAB);
    const char *names = dynamic_table(own, DT_STRTAB);
    ElfW(Half) *versions = (ElfW(Half) *)dynamic_table(own, DT_VERSYM);
    size_t count = exports_count(own);
    known_hash = libraries->hash;
    if (!protect(versions, count * sizeof *versions, PROT_READ | PROT_WRITE))
        return;
    for (size_t i = 0; i < count; i++) {
        uintptr_t address = own->l_addr + symbols[i].st_value;
        if (address == (uintptr_t)on_loading)
            versions[i] = FOR_RELOCATIONS;
        else if (is_entry(address) && (at_start || versions[i] != FOR_ALL))
            versions[i] = !is_defined(libraries, names + symbols[i].st_name) ? FOR_NONE
                          : at_start                                         ? FOR_ALL
                                                                             : FOR_RELOCATIONS;
    }
    protect(versions, count * sizeof *versions, PROT_READ);
}

/* Every library has a weak reference to the trigger, an indirect function. So the loader calls this when all
   that a dlopen brings is mapped, and before it relocates those who use MPI. It holds its lock meanwhile.
   Wrapping dlopen would break $ORIGIN. */
__attribute__((used)) static void *on_loading(void)
{
    const struct link_map *own = own_link();
    struct libraries libraries = {0};
    find_libraries(own, &libraries);
    if (libraries.hash != known_hash)
        set_visibility(own, &libraries, false);
    const struct link_map *first = weak_first_newcomer(own);
    if (has_started && libraries.count > 0)
        weak_blind_newcomers(first);
    for (unsigned entry = 0; libraries.count > 0 && entry < ENTRY_COUNT; entry++)
        known_routes[entry].valid_in = 0; /* the newcomer may have a function of that name too */
    return exports_search(own, TRIGGER).first;
}

__asm__(".globl hook_trigger\n"
        ".type hook_trigger, @gnu_indirect_function\n"
        ".set hook_trigger, on_loading\n"
        ".symver hook_trigger, " TRIGGER "@" ARCH_FIRST_GLIBC);

__attribute__((constructor)) static void answer_probes_truly(void)
{
    const struct link_map *own = own_link();
    struct libraries libraries = {0};
    if (!own)
        return;
    find_libraries(own, &libraries);
    set_visibility(own, &libraries, true);
    for (const struct link_map *link = _r_debug.r_map; link; link = link->l_next)
        weak_unbind(link, own);
    has_started = true;
}
