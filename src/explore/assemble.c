#include "explore/assemble.h"

#include "base/error.h"
#include "base/random.h"

#include <stdlib.h>
#include <string.h>

/* Takes the line at *text, and moves on to the next. */
static struct uetd_wide take_line(const char **text)
{
    size_t length = strcspn(*text, "\n");
    uint64_t hash = 0;
    for (size_t done = 0; done < length; done += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, *text + done, UETD_MIN(length - done, sizeof word));
        hash = uetd_mix(hash ^ word);
    }
    *text += length + ((*text)[length] == '\n');
    return (struct uetd_wide){length, hash};
}

static bool keep_lines(struct uetd_assembler *assembler, const struct uetd_tree *tree,
                       struct uetd_error *error)
{
    const char *text = tree->text;
    for (struct uetd_statement *statement = tree->statements; statement;
         statement = statement->next)
        if (!uetd_table_put(&assembler->lines, take_line(&text), statement))
            return UETD_FAIL_MEMORY(error);
    return true;
}

static const struct uetd_test *parse_and_keep(struct uetd_assembler *assembler, const char *name,
                                              const char *text, struct uetd_error *error)
{
    struct uetd_test **slot = UETD_PUSH(&assembler->parsed);
    if (!slot) {
        uetd_error_set(error, "out of memory");
        return NULL;
    }
    *slot = uetd_test_parse(name, name, text, error);
    if (!*slot || !keep_lines(assembler, (*slot)->tree, error))
        return NULL;
    assembler->test = **slot;
    assembler->tree = *(*slot)->tree;
    assembler->test.tree = &assembler->tree;
    return *slot;
}

const struct uetd_test *uetd_assemble(struct uetd_assembler *assembler, const char *name,
                                      const char *text, struct uetd_error *error)
{
    const char *rest = text;
    struct uetd_statement **link = &assembler->tree.statements;
    take_line(&rest);
    for (unsigned count = 0; *rest; count++) {
        const struct uetd_statement *known = uetd_table_get(&assembler->lines, take_line(&rest));
        if (!known || count == UETD_ASSEMBLED_LINES || rest - text >= UETD_ASSEMBLED_TEXT)
            return parse_and_keep(assembler, name, text, error);
        *link = &assembler->statements[count];
        **link = *known;
        (*link)->line = count + 2;
        link = &(*link)->next;
    }
    *link = NULL;
    assembler->tree.text = memcpy(assembler->text, text, (size_t)(rest - text) + 1);
    assembler->test.seed = strtoull(text + strlen("seed "), NULL, 10);
    return &assembler->test;
}

void uetd_assembler_free(struct uetd_assembler *assembler)
{
    for (size_t i = 0; i < assembler->parsed.count; i++)
        uetd_test_free(assembler->parsed.items[i]);
    free(assembler->parsed.items);
    uetd_table_free(&assembler->lines);
}
