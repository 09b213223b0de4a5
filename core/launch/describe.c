#include "config.h"
#include "core/launch/describe.h"

#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Each may cost a look-up on a shared file system, by every rank. */
enum { MAX_WORDS = 64 };

#define SEPARATORS " \t\r\n|&;<>()'\""

typedef struct {
    char *text;
    size_t capacity;
    int words;
    bool ends_in_gap;
} Line;

/* A word without a dot or a slash may be a password that a file happens to be called. */
static bool names_file(const char *word, size_t length)
{
    char path[PATH_MAX];
    struct stat status;
    return snprintf(path, sizeof path, "%.*s", (int)length, word) < (int)sizeof path &&
           strpbrk(path, "./") && stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static void put_word(Line *line, const char *word, size_t length, bool is_kept)
{
    size_t used = strlen(line->text);
    if (is_kept || !line->ends_in_gap)
        snprintf(line->text + used, line->capacity - used, "%s%.*s", used ? " " : "",
                 is_kept ? (int)length : 3, is_kept ? word : "...");
    line->ends_in_gap = !is_kept;
    line->words++;
}

/* It may be a line for a shell, which starts with a program or with a variable's value. */
static void put_argument(Line *line, const char *argument)
{
    if (line->words < MAX_WORDS && names_file(argument, strlen(argument))) {
        put_word(line, argument, strlen(argument), true);
        return;
    }
    for (const char *word = argument; *(word += strspn(word, SEPARATORS));) {
        size_t length = strcspn(word, SEPARATORS);
        bool is_program = line->words == 0 && !memchr(word, '=', length);
        put_word(line, word, length,
                 is_program || (line->words < MAX_WORDS && names_file(word, length)));
        word += length;
    }
}

void cp_describe_command(char *const *command, char *text, size_t capacity)
{
    Line line = {.text = text, .capacity = capacity};
    for (*text = '\0'; *command; command++)
        put_argument(&line, *command);
}

void cp_describe_self(char *text, size_t capacity)
{
    Line line = {.text = text, .capacity = capacity};
    char words[PATH_MAX] = "";
    *text = '\0';
    int file = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return;
    ssize_t length = read(file, words, sizeof words - 1);
    close(file);
    for (const char *word = words; word - words < length; word += strlen(word) + 1)
        put_argument(&line, word);
}
