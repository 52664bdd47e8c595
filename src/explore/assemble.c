#include "explore/assemble.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_KEPT = 8192 /* lines; those with a random number in them would pile up without end */
};

static struct uetd_wide key_of(const char *line, size_t length)
{
    uint64_t hash = 0;
    uint64_t word;
    size_t done = 0;
    for (; length - done >= sizeof word; done += sizeof word) {
        memcpy(&word, line + done, sizeof word);
        hash = uetd_mix(hash ^ word);
    }
    for (word = 0; done < length; done++)
        word = word << 8 | (uint8_t)line[done];
    return (struct uetd_wide){hash, word << 8 ^ length};
}

/* A statement's nodes follow it in memory, and most have left the cache since their last use. */
static void prefetch_nodes(const struct uetd_statement *statement, size_t letters)
{
    enum {
        BYTES_PER_LETTER = 24,
        CACHE_LINE = 64
    };
    for (size_t offset = 0; offset < letters * BYTES_PER_LETTER; offset += CACHE_LINE)
        __builtin_prefetch((const void *)((uintptr_t)statement + offset));
}

static const struct uetd_statement *statement_of(struct uetd_assembler *assembler, const char *line,
                                                 size_t length, struct uetd_error *error)
{
    struct uetd_wide key = key_of(line, length);
    struct uetd_statement *statement = uetd_table_get(&assembler->lines, key);
    if (statement) {
        prefetch_nodes(statement, length);
        return statement;
    }
    const char *alone = uetd_tree_string(assembler->stock, line, length, error);
    if (!alone || !uetd_tree_parse_more(assembler->stock, alone, &statement, error))
        return NULL;
    if (statement && uetd_table_put(&assembler->lines, key, statement))
        return statement;
    uetd_error_set(error, statement ? "out of memory" : "a line is empty");
    return NULL;
}

static bool restock(struct uetd_assembler *assembler, struct uetd_error *error)
{
    uetd_tree_free(assembler->stock);
    uetd_table_free(&assembler->lines);
    assembler->stock = uetd_tree_parse("sequence", "", error);
    return assembler->stock != NULL;
}

static bool read_lines(struct uetd_assembler *assembler, const char *line, struct uetd_error *error)
{
    assembler->statements.count = 0;
    for (const char *end; (end = strchr(line, '\n')); line = end + 1) {
        const struct uetd_statement *known =
            statement_of(assembler, line, (size_t)(end - line), error);
        if (!known)
            return false;
        struct uetd_statement *statement = UETD_PUSH(&assembler->statements);
        if (!statement)
            return UETD_FAIL_MEMORY(error);
        *statement = *known;
        statement->line = (unsigned)assembler->statements.count + 1;
    }
    for (size_t i = 1; i < assembler->statements.count; i++)
        assembler->statements.items[i - 1].next = &assembler->statements.items[i];
    return !*line || UETD_FAIL(error, "the sequence is too long");
}

const struct uetd_test *uetd_assemble(struct uetd_assembler *assembler,
                                      const struct uetd_sequence *sequence,
                                      struct uetd_error *error)
{
    if ((!assembler->stock || assembler->lines.count > MOST_KEPT) && !restock(assembler, error))
        return NULL;
    char *rest;
    uint64_t seed = strtoull(sequence->text + strlen("seed "), &rest, 10);
    if (!read_lines(assembler, rest + 1, error))
        return NULL;
    assembler->tree = (struct uetd_tree){
        .file = assembler->stock->file,
        .text = memcpy(assembler->text, sequence->text, sequence->length + 1),
        .dialect = assembler->stock->dialect,
        .statements = assembler->statements.count ? assembler->statements.items : NULL};
    assembler->test = (struct uetd_test){.id = assembler->tree.file,
                                         .title = "",
                                         .has_seed = true,
                                         .seed = seed,
                                         .tree = &assembler->tree};
    return &assembler->test;
}

void uetd_assembler_free(struct uetd_assembler *assembler)
{
    uetd_tree_free(assembler->stock);
    uetd_table_free(&assembler->lines);
    free(assembler->statements.items);
}
