#include "symbols/fortran_lines.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

#include "util/memory.h"

#define CONTINUATION_COLUMN 5

static bool is_of_name(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_';
}

/* Outside comments. */
static bool has_word(const char *line, const char *word)
{
    size_t length = strcspn(line, "!\n");
    bool is_old_comment = line[0] && strchr("cC*", line[0]) && !is_of_name(line[1]);
    for (size_t at = 0; !is_old_comment && at + strlen(word) <= length; at++)
        if (strncasecmp(line + at, word, strlen(word)) == 0 && (at == 0 || !is_of_name(line[at - 1])) &&
            !is_of_name(line[at + strlen(word)]))
            return true;
    return false;
}

static bool continues(const char *before, const char *line)
{
    size_t length = strcspn(before, "!\n");
    while (length > 0 && isspace((unsigned char)before[length - 1]))
        length--;
    return (length > 0 && before[length - 1] == '&') ||
           (strspn(line, " ") == CONTINUATION_COLUMN && !isalpha((unsigned char)line[CONTINUATION_COLUMN]));
}

typedef ARRAY(const char *) line_array;

/* 0 if the statement that ends on this line does not name it. */
static uint32_t line_that_names(const line_array *lines, uint32_t number, const char *routine)
{
    for (; number > 0 && number <= lines->count; number--) {
        if (has_word(lines->items[number - 1], routine))
            return number;
        if (number == 1 || !continues(lines->items[number - 2], lines->items[number - 1]))
            break;
    }
    return 0;
}

/* An optimiser moves code, so a call may lie before what precedes it, but that is less likely. */
static uint64_t distance(uint32_t from, uint32_t to)
{
    return from == 0 || to == 0 ? 0 : to > from ? to - from : 2 * (uint64_t)(from - to);
}

static uint32_t choose_line(const line_array *lines, const char *routine, struct claimed_call claim)
{
    uint32_t best = claim.line;
    uint64_t least = UINT64_MAX;
    uint32_t before = claim.line_before ? claim.line_before : claim.first_line;
    uint32_t after = claim.line_after > before ? claim.line_after
                     : claim.line > before     ? claim.line
                     : claim.line_after        ? 0
                                               : UINT32_MAX;
    for (uint32_t number = claim.first_line + 1; number > 0 && number <= lines->count; number++) {
        const char *line = lines->items[number - 1];
        if (number >= claim.line && has_word(line, "end") &&
            (has_word(line, "subroutine") || has_word(line, "function") || has_word(line, "program")))
            break;
        if (!has_word(line, routine))
            continue;
        if (number > before && number < after && claim.calls_since-- == 0)
            return number;
        uint64_t score = distance(before, number) + distance(number, claim.line_after);
        best = score < least ? number : best;
        least = score < least ? score : least;
    }
    return best;
}

uint32_t fortran_line_of_call(const char *source, const char *routine, struct claimed_call claim)
{
    line_array lines = {0};
    for (const char *line = source; *line; line += strcspn(line, "\n"), line += *line == '\n')
        ARRAY_PUSH(lines, line);
    uint32_t number = line_that_names(&lines, claim.line, routine);
    number = number ? number : choose_line(&lines, routine, claim);
    free(lines.items);
    return number;
}
