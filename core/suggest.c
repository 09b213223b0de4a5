#include "config.h"
#include "core/suggest.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

enum { COMPARED_LENGTH = 64 };

static int letter(const char *word, int position)
{
    return tolower((unsigned char)word[position - 1]);
}

/* Counts insertions, deletions, replacements and swaps of neighbours. */
static int edit_distance(const char *a, const char *b)
{
    int rows = (int)strnlen(a, COMPARED_LENGTH), columns = (int)strnlen(b, COMPARED_LENGTH);
    int last_rows[3][COMPARED_LENGTH + 1] = {{0}};
    for (int i = 0; i <= rows; i++) {
        int *edits = last_rows[i % 3];
        const int *above = last_rows[(i + 2) % 3], *two_above = last_rows[(i + 1) % 3];
        for (int j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                edits[j] = i + j;
                continue;
            }
            int best = above[j - 1] + (letter(a, i) != letter(b, j));
            best = MIN(best, MIN(above[j], edits[j - 1]) + 1);
            if (i > 1 && j > 1 && letter(a, i) == letter(b, j - 1) &&
                letter(a, i - 1) == letter(b, j))
                best = MIN(best, two_above[j - 2] + 1);
            edits[j] = best;
        }
    }
    return last_rows[rows % 3][columns];
}

void cp_suggest_offer(CpSuggestion *suggestion, const char *name)
{
    int distance = edit_distance(suggestion->typed, name);
    if (!suggestion->nearest || distance < suggestion->distance) {
        suggestion->nearest = name;
        suggestion->distance = distance;
    }
}

const char *cp_suggest_among(const char *typed, const char *const *names)
{
    CpSuggestion suggestion = {.typed = typed};
    for (; *names; names++)
        cp_suggest_offer(&suggestion, *names);
    return suggestion.nearest;
}
