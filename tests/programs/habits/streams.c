/* Uses every kind of stdio stream, and leaves one for exit to flush. */
#include <string.h>
#include <unistd.h>
#include <wchar.h>

#include "calls.h"

static char line[64];

static void files(void)
{
    static char block[20000];
    int number = 0;
    FILE *file = fopen("plain", "w+");
    CHECK(file);
    CHECK(fprintf(file, "%d %.1f %s %d %d %d %d\n", 1, 2.5, "three", 4, 5, 6, 7) == 20);
    RETURNS(fwrite(block, 100, 200, file), 200);
    RETURNS(fflush(file), 0);
    RETURNS(fseek(file, 0, SEEK_SET), 0);
    CHECK(fscanf(file, "%d ", &number) == 1 && number == 1);
    RETURNS(fgets(line, sizeof line, file), line);
    CHECK(strcmp(line, "2.5 three 4 5 6 7\n") == 0 && ungetc('u', file) == 'u' && getc(file) == 'u');
    RETURNS(fread(block, 3, 6666, file), 6666);
    RETURNS(fread(block, 3, 1, file), 0);
    CHECK(feof(file) && !ferror(file) && ftell(file) == 20020);

    int descriptor = fileno(file);
    CHECK(freopen("plain", "rm", file) == file && fileno(file) == descriptor); /* "m" maps the file. */
    CHECK(getc(file) == '1');
    FAILS(fputc('x', file), EBADF);
    RETURNS(fclose(file), 0);
    CHECK(!fopen("absent/file", "r") && errno == ENOENT);

    CHECK((file = fopen("/dev/full", "w")) && fputs("lost", file) >= 0);
    FAILS(fflush(file), ENOSPC);
    CHECK(ferror(file) && fputs("lost", file) >= 0);
    FAILS(fclose(file), ENOSPC);
}

static void wide_streams(void)
{
    wchar_t wide[16];
    FILE *file = fopen("wide", "w+,ccs=UTF-8");
    CHECK(file && fwide(file, 0) > 0 && fwprintf(file, L"\u00e9t\u00e9 %d\n", 42) == 7);
    rewind(file);
    CHECK(fgetws(wide, 16, file) && wcscmp(wide, L"\u00e9t\u00e9 42\n") == 0 && ftell(file) == 9);
    CHECK(fgetwc(file) == WEOF && fclose(file) == 0);

    CHECK((file = tmpfile()) && fwide(file, 0) == 0 && fputwc(L'w', file) == L'w' && fwide(file, 0) > 0);
    rewind(file);
    CHECK(fgetwc(file) == L'w' && fclose(file) == 0);
}

static void commands(void)
{
    FILE *command = popen("echo said; exit 3", "r");
    CHECK(command && fgets(line, sizeof line, command) && strcmp(line, "said\n") == 0);
    CHECK(pclose(command) == 3 << 8);
    CHECK((command = popen("read code; exit $code", "w")) && fputs("4\n", command) >= 0);
    CHECK(pclose(command) == 4 << 8);
}

/* These call stdio from inside stdio. */
static ssize_t read_inner(void *inner, char *bytes, size_t size)
{
    return (ssize_t)fread(bytes, 1, size, inner);
}

static ssize_t write_inner(void *inner, const char *bytes, size_t size)
{
    return fwrite(bytes, 1, size, inner) == size && fseek(inner, 0, SEEK_SET) == 0 ? (ssize_t)size : 0;
}

static int close_inner(void *inner)
{
    return fclose(inner);
}

static void streams_without_descriptors(void)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream =
        fopencookie(tmpfile(), "r+", (cookie_io_functions_t){read_inner, write_inner, NULL, close_inner});
    CHECK(stream);
    RETURNS(fwrite("cookie\n", 1, 7, stream), 7); /* Asking it for a descriptor would set errno. */
    CHECK(fflush(stream) == 0 && getline(&text, &size, stream) == 7 && strcmp(text, "cookie\n") == 0);
    RETURNS(fclose(stream), 0);
    free(text);

    CHECK((stream = open_memstream(&text, &size)) && fprintf(stream, "%5000d", 1) == 5000);
    CHECK(fclose(stream) == 0 && size == 5000 && (stream = fmemopen(text, size, "r")));
    RETURNS(fread(line, 1, sizeof line, stream), sizeof line);
    RETURNS(fclose(stream), 0);
    free(text);
}

int main(void)
{
    files();
    wide_streams();
    commands();
    streams_without_descriptors();
    int output = dup(1);
    CHECK(freopen("redirected", "w+", stdout) && fileno(stdout) == 1 && puts("hidden") >= 0);
    CHECK(fflush(NULL) == 0 && pread(1, line, sizeof line, 0) == 7 && dup2(output, 1) == 1);
    errno = ENOENT;
    CHECK(dprintf(1, "%m\n") == 26);
    printf("flushed at exit");
    hot_work(300000);
    return 0;
}
