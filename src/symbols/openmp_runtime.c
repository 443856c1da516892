#include "symbols/openmp_runtime.h"

#include <string.h>

/* A file without sections is searched whole. */
static struct cursor read_only_data(const struct binary *binary)
{
    size_t names = 0;
    size_t size = 0;
    const char *image = elf_rawfile(binary->elf, &size);
    if (elf_getshdrstrndx(binary->elf, &names) != 0 || names == SHN_UNDEF)
        return cursor_over(image, size);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->elf, section));) {
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(binary->elf, names, header.sh_name) : NULL;
        if (name && strcmp(name, ".rodata") == 0 && header.sh_offset <= size &&
            header.sh_size <= size - header.sh_offset)
            return cursor_over(image + header.sh_offset, header.sh_size);
    }
    return cursor_over(image, 0);
}

/* The text comes in two parts, or Lockstep would find it in its own binary. */
static bool holds_text(struct cursor data, char first, const char *rest)
{
    for (const uint8_t *at = data.at; data.end - at > 1;) {
        at = memmem(at + 1, (size_t)(data.end - at - 1), rest, strlen(rest));
        if (!at || at[-1] == (uint8_t)first)
            return at != NULL;
    }
    return false;
}

bool holds_openmp_runtime(const struct elf_symbols *symbols)
{
    bool has_locals = false;
    /* Internal functions, because tools that wrap a runtime define its public ones too. */
    ARRAY_EACH (symbol, symbols->symbols) {
        if (strcmp(symbol->name, "gomp_team_start") == 0 || strcmp(symbol->name, "__kmp_launch_thread") == 0)
            return true;
        has_locals |= symbol->local && symbol->sized;
    }
    if (has_locals)
        return false;
    struct cursor data = read_only_data(symbols->binary);
    return holds_text(data, '\n', "libgomp: ") || holds_text(data, '_', "_KMP_REGISTERED_LIB_");
}

bool is_openmp_runtime(const struct elf_symbols *symbols)
{
    const size_t most_others_for_each = 20;
    size_t globals = 0;
    size_t of_openmp = 0;
    unsigned essentials = 0;
    ARRAY_EACH (symbol, symbols->symbols) {
        if (symbol->local)
            continue;
        if (strcmp(symbol->name, "main") == 0)
            return false;
        globals++;
        of_openmp += strncmp(symbol->name, "omp_", 4) == 0;
        essentials |= (strcmp(symbol->name, "omp_get_thread_num") == 0) |
                      (strcmp(symbol->name, "omp_set_lock") == 0) << 1;
    }
    return essentials == 3 && globals <= of_openmp * most_others_for_each;
}
