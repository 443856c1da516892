#include "symbols/binary.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "symbols/debug_files.h"
#include "util/clock.h"
#include "util/files.h"
#include "util/text.h"

/* The vDSO has no file, but this process has the same one if it runs on the same kernel. */
static int open_own_vdso(struct stat *status, struct error *error)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    int file = header ? memfd_create("vdso", MFD_CLOEXEC) : -1;
    if (file >= 0 &&
        write(file, header, header->e_shoff + (size_t)header->e_shnum * header->e_shentsize) > 0 &&
        fstat(file, status) == 0)
        return file;
    error_set(error, "the vDSO cannot be read: %s", strerror(errno));
    if (file >= 0)
        close(file);
    return -1;
}

static bool is_the_file_that_ran(const struct module_record *record, int file, const struct stat *status)
{
    Elf *elf = elf_begin(file, ELF_C_READ, NULL);
    const void *build_id = NULL;
    ssize_t size = elf ? dwelf_elf_gnu_build_id(elf, &build_id) : -1;
    bool same = record->build_id_size > 0
                    ? size == record->build_id_size && memcmp(build_id, record->build_id, (size_t)size) == 0
                    : (record->flags & MODULE_VDSO) ||
                          ((uint64_t)status->st_size == record->file_size &&
                           (uint64_t)timespec_ns(status->st_mtim) == record->file_mtime_ns);
    elf_end(elf);
    return same;
}

static bool open_candidate(struct binary *binary, const struct module_record *record, const char *path,
                           struct error *error)
{
    struct stat status;
    int file = binary->is_vdso ? open_own_vdso(&status, error) : file_open_regular(path, &status, error);
    if (file < 0)
        return false;
    if (!is_the_file_that_ran(record, file, &status)) {
        close(file);
        return FAIL(error, "%s is not the file that ran (its %s differs)", path,
                    record->build_id_size ? "build id" : "size or time");
    }
    binary->mtime_ns = timespec_ns(status.st_mtim);
    binary->module = dwfl_report_elf(binary->session, binary->name, path, file, 0, true);
    if (!binary->module)
        close(file);
    return binary->module || FAIL(error, "%s: %s", path, dwfl_errmsg(-1));
}

static bool open_in_search_path(struct binary *binary, const struct module_record *record,
                                const char *directories)
{
    struct error ignored;
    while (directories && *directories) {
        size_t length = strcspn(directories, ":");
        AUTO_FREE char *path = format_text("%.*s/%s", (int)length, directories, binary->name);
        if (open_candidate(binary, record, path, &ignored))
            return true;
        directories += length + (directories[length] == ':');
    }
    return false;
}

static bool find_segment(const struct binary *binary, unsigned type, uint64_t address, GElf_Phdr *segment)
{
    for (int i = 0; gelf_getphdr(binary->elf, i, segment); i++)
        if (segment->p_type == type && (type != PT_LOAD || address - segment->p_vaddr < segment->p_filesz))
            return true;
    return false;
}

bool binary_segment(const struct binary *binary, uint64_t address, GElf_Phdr *segment)
{
    return find_segment(binary, PT_LOAD, address, segment);
}

struct cursor binary_bytes(const struct binary *binary, uint64_t address)
{
    GElf_Phdr segment;
    size_t size = 0;
    const char *image = elf_rawfile(binary->elf, &size);
    if (!image || !find_segment(binary, PT_LOAD, address, &segment) || segment.p_offset > size ||
        segment.p_filesz > size - segment.p_offset)
        return (struct cursor){.failed = true};
    uint64_t within = address - segment.p_vaddr;
    return cursor_over(image + segment.p_offset + within, segment.p_filesz - within);
}

static void find_unwind_table(struct binary *binary)
{
    GElf_Phdr index;
    GElf_Phdr holder;
    if (!find_segment(binary, PT_GNU_EH_FRAME, 0, &index) ||
        !find_segment(binary, PT_LOAD, index.p_vaddr, &holder))
        return;
    struct cursor bytes = binary_bytes(binary, holder.p_vaddr);
    if (bytes.failed)
        return;
    binary->unwind_table =
        (struct eh_frame_table){bytes.at + (index.p_vaddr - holder.p_vaddr), bytes.at, bytes.end};
    binary->unwind_table_shift = (uintptr_t)bytes.at - holder.p_vaddr;
}

struct cursor binary_bytes_between(const struct binary *binary, uint64_t start, uint64_t end)
{
    struct cursor code = binary_bytes(binary, start);
    if (end - start < (uint64_t)(code.end - code.at))
        code.end = code.at + (end - start);
    return code;
}

bool binary_unwind_entry(const struct binary *binary, uint64_t address, uint64_t *start, uint64_t *end)
{
    struct unwind_entry entry;
    if (!eh_frame_find(&binary->unwind_table, address + binary->unwind_table_shift, &entry))
        return false;
    *start = entry.start - binary->unwind_table_shift;
    *end = entry.end - binary->unwind_table_shift;
    return true;
}

struct binary *binary_open(const struct module_record *record, const char *path,
                           const struct symbol_options *options, struct error *error)
{
    /* libdw would ask the servers that this names for any debug file that it cannot find. */
    if (!options->use_network)
        unsetenv("DEBUGINFOD_URLS");
    struct binary *binary = allocate(1, sizeof *binary);
    binary->name = path_base_name(path);
    binary->is_vdso = record->flags & MODULE_VDSO;
    binary->debug_path = options->search_path ? format_text(DEFAULT_DEBUG_PATH ":%s", options->search_path)
                                              : copy_text(DEFAULT_DEBUG_PATH);
    bool looks_further = options->search_path || options->use_network;
    binary->callbacks = (Dwfl_Callbacks){.find_elf = dwfl_build_id_find_elf,
                                         .find_debuginfo = looks_further ? dwfl_standard_find_debuginfo
                                                                         : find_local_debug_file,
                                         .debuginfo_path = &binary->debug_path};
    binary->session = checked(dwfl_begin(&binary->callbacks));
    if (open_in_search_path(binary, record, options->search_path) ||
        open_candidate(binary, record, path, error)) {
        GElf_Addr bias;
        dwfl_report_end(binary->session, NULL, NULL);
        binary->elf = dwfl_module_getelf(binary->module, &bias);
        GElf_Ehdr header;
        if (binary->elf && gelf_getehdr(binary->elf, &header)) {
            binary->instructions =
                header.e_machine == EM_AARCH64 ? &aarch64_instructions : &x86_64_instructions;
            find_unwind_table(binary);
            return binary;
        }
        error_set(error, "%s: %s", path, dwfl_errmsg(-1));
    }
    binary_close(binary);
    return NULL;
}

/* libdw inflates every debug section that it knows, unless that has no contents. */
static void hide_variable_locations(Elf *elf)
{
    size_t names;
    GElf_Shdr header;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        bool is_compressed = gelf_getshdr(section, &header) && (header.sh_flags & SHF_COMPRESSED);
        const char *name = is_compressed ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (name && text_starts_with(name, ".debug_loc")) {
            header.sh_type = SHT_NOBITS;
            gelf_update_shdr(section, &header);
        }
    }
}

Dwarf *binary_dwarf(const struct binary *binary, Dwarf_Addr *bias)
{
    /* Only a symbol leads to the separate debug file before that is inflated. */
    Elf *holder = NULL;
    if (dwfl_module_getsym_info(binary->module, 1, &(GElf_Sym){0}, &(GElf_Addr){0}, NULL, &holder, NULL))
        hide_variable_locations(holder);
    return dwfl_module_getdwarf(binary->module, bias);
}

void binary_close(struct binary *binary)
{
    dwfl_end(binary->session);
    free(binary->debug_path);
    free(binary);
}
