#include "script/scanner.h"

#include "base/text.h"
#include "base/units.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

/* How tightly each binary sign binds. */
static const unsigned strengths[UETD_SIGN_COUNT] = {1, 2, 3, 3, 3, 3,  3,  3,  4, 5, 6,
                                                    7, 8, 8, 9, 9, 10, 10, 10, 0, 0};

static unsigned column(const struct uetd_scanner *scanner)
{
    return (unsigned)(scanner->next - scanner->line_start) + 1;
}

bool uetd_scan_fail(struct uetd_scanner *scanner, const char *format, ...)
{
    UETD_FORMAT(scanner->error->text, sizeof scanner->error->text, format);
    return UETD_FAIL_PREFIX(scanner->error, "%s:%u:%u: ", scanner->tree->file, scanner->line,
                            column(scanner));
}

static void start_line(struct uetd_scanner *scanner, const char *start)
{
    scanner->next = scanner->line_start = start;
    scanner->line++;
}

bool uetd_scan_at_end(struct uetd_scanner *scanner)
{
    for (;;) {
        while (*scanner->next == ' ' || *scanner->next == '\t' || *scanner->next == '\r')
            scanner->next++;
        if (*scanner->next != '\\')
            return !*scanner->next || *scanner->next == '\n' || *scanner->next == '#';
        const char *after = scanner->next + 1 + strspn(scanner->next + 1, " \t\r");
        if (*after != '\n')
            return false;
        start_line(scanner, after + 1);
    }
}

bool uetd_scan_next_line(struct uetd_scanner *scanner)
{
    while (uetd_scan_at_end(scanner)) {
        scanner->next += strcspn(scanner->next, "\n");
        if (!*scanner->next)
            return false;
        start_line(scanner, scanner->next + 1);
    }
    return true;
}

/* Names and numbers may hold dots, but ".." is a sign. */
static size_t token_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_' ||
           (text[length] == '.' && text[length + 1] != '.'))
        length++;
    return length;
}

bool uetd_scan_keyword(struct uetd_scanner *scanner, const char *word)
{
    if (uetd_scan_at_end(scanner) || uetd_text_fold(*scanner->next) != *word)
        return false;
    size_t length = strlen(word);
    if (token_length(scanner->next) != length || strncasecmp(scanner->next, word, length) != 0)
        return false;
    scanner->next += length;
    return true;
}

static struct uetd_node *new_node(struct uetd_scanner *scanner, enum uetd_node_kind kind)
{
    struct uetd_node *node = uetd_tree_allocate(scanner->tree, sizeof *node, scanner->error);
    if (node)
        *node = (struct uetd_node){.kind = kind,
                                   .file = scanner->tree->file,
                                   .line = scanner->line,
                                   .column = column(scanner)};
    return node;
}

static struct uetd_node *take_text(struct uetd_scanner *scanner, enum uetd_node_kind kind,
                                   size_t length)
{
    struct uetd_node *node = new_node(scanner, kind);
    if (!node ||
        !(node->name = uetd_tree_string(scanner->tree, scanner->next, length, scanner->error)))
        return NULL;
    scanner->next += length;
    return node;
}

static struct uetd_node *expected(struct uetd_scanner *scanner, const char *what)
{
    if (uetd_scan_at_end(scanner))
        uetd_scan_fail(scanner, "expected %s before the end of the line", what);
    else
        uetd_scan_fail(scanner, "expected %s at '%.*s'", what,
                       (int)UETD_MIN(strcspn(scanner->next, " \t\n"), 40U), scanner->next);
    return NULL;
}

struct uetd_node *uetd_scan_word(struct uetd_scanner *scanner)
{
    if (uetd_scan_at_end(scanner))
        return expected(scanner, "a word");
    return take_text(scanner, UETD_NODE_STRING, strcspn(scanner->next, " \t\r\n"));
}

/* Profiles say job_id, and the field table says JobID. A script may say either. */
static void respell_job_id(char *name)
{
    char *last = strrchr(name, '.');
    if (last && strncasecmp(name, "profile.", strlen("profile.")) == 0)
        return;
    last = last ? last + 1 : name;
    if (uetd_text_same(last, "job_id"))
        memcpy(last, "JobID", sizeof "JobID");
}

struct uetd_node *uetd_scan_name(struct uetd_scanner *scanner)
{
    if (uetd_scan_at_end(scanner) ||
        !(isalpha((unsigned char)*scanner->next) || *scanner->next == '_'))
        return expected(scanner, "a name");
    struct uetd_node *node = take_text(scanner, UETD_NODE_NAME, token_length(scanner->next));
    if (node)
        respell_job_id((char *)node->name);
    return node;
}

static bool take_sign(struct uetd_scanner *scanner, char sign)
{
    if (uetd_scan_at_end(scanner) || *scanner->next != sign)
        return false;
    scanner->next++;
    return true;
}

static struct uetd_node *read_number(struct uetd_scanner *scanner)
{
    struct uetd_node *node = take_text(scanner, UETD_NODE_NUMBER, token_length(scanner->next));
    uint64_t value;
    if (!node)
        return NULL;
    struct uetd_error ignored;
    if (!uetd_parse_number(node->name, &value, scanner->error) &&
        !uetd_parse_time(node->name, &value, &ignored)) {
        uetd_node_blame(node, scanner->error);
        return NULL;
    }
    node->number = (int64_t)value;
    return node;
}

static struct uetd_node *read_string(struct uetd_scanner *scanner)
{
    size_t length = strcspn(scanner->next + 1, "\"\n");
    if (scanner->next[1 + length] != '"') {
        uetd_scan_fail(scanner, "this string has no closing quote");
        return NULL;
    }
    scanner->next++;
    struct uetd_node *node = take_text(scanner, UETD_NODE_STRING, length);
    scanner->next++;
    return node;
}

static struct uetd_node *read_call(struct uetd_scanner *scanner, struct uetd_node *call)
{
    struct uetd_node **slot = &call->left;
    call->kind = UETD_NODE_CALL;
    do {
        if (!(*slot = uetd_scan_expression(scanner)))
            return NULL;
        slot = &(*slot)->next;
    } while (take_sign(scanner, ','));
    return take_sign(scanner, ')') ? call : expected(scanner, "')'");
}

static struct uetd_node *read_reference(struct uetd_scanner *scanner)
{
    struct uetd_node *node = uetd_scan_name(scanner);
    if (!node || (*scanner->next != '(' && *scanner->next != '['))
        return node;
    if (*scanner->next++ == '(')
        return read_call(scanner, node);
    if (!(node->left = uetd_scan_expression(scanner)))
        return NULL;
    if (!take_sign(scanner, ']'))
        return expected(scanner, "']'");
    if (scanner->next[0] != '.' || scanner->next[1] == '.')
        return node;
    scanner->next++;
    const struct uetd_node *member = uetd_scan_name(scanner);
    if (!member)
        return NULL;
    node->member = member->name;
    return node;
}

static struct uetd_node *read_binary(struct uetd_scanner *scanner, unsigned weakest);

static struct uetd_node *read_term(struct uetd_scanner *scanner)
{
    enum {
        STRONGEST = 11
    };
    char first = uetd_scan_at_end(scanner) ? '\0' : *scanner->next;
    if (isdigit((unsigned char)first))
        return read_number(scanner);
    if (isalpha((unsigned char)first) || first == '_')
        return read_reference(scanner);
    if (first == '"')
        return read_string(scanner);
    if (take_sign(scanner, '(')) {
        struct uetd_node *inner = uetd_scan_expression(scanner);
        return !inner || take_sign(scanner, ')') ? inner : expected(scanner, "')'");
    }
    if (first != '-' && first != '!' && first != '~')
        return expected(scanner, "a value");
    struct uetd_node *node = new_node(scanner, UETD_NODE_UNARY);
    scanner->next++;
    if (!node || !(node->left = read_binary(scanner, STRONGEST)))
        return NULL;
    node->operation = first == '-'   ? UETD_SIGN_MINUS
                      : first == '!' ? UETD_SIGN_NOT
                                     : UETD_SIGN_COMPLEMENT;
    return node;
}

/* The longest binary sign that comes next; returns its length, or 0. */
static size_t peek_sign(struct uetd_scanner *scanner, enum uetd_operator *found)
{
    size_t longest = 0;
    if (uetd_scan_at_end(scanner) || isalnum((unsigned char)*scanner->next))
        return 0;
    for (enum uetd_operator sign = 0; sign < UETD_SIGN_COUNT; sign++) {
        if (*scanner->next != *uetd_operator_signs[sign])
            continue;
        size_t length = strlen(uetd_operator_signs[sign]);
        if (strengths[sign] && length > longest &&
            strncmp(scanner->next, uetd_operator_signs[sign], length) == 0) {
            longest = length;
            *found = sign;
        }
    }
    return longest + (strncmp(scanner->next, "==", 2) == 0);
}

static struct uetd_node *read_binary(struct uetd_scanner *scanner, unsigned weakest)
{
    unsigned depth = scanner->depth;
    struct uetd_node *left = ++scanner->depth <= UETD_TERM_LIMIT ? read_term(scanner) : NULL;
    enum uetd_operator sign = UETD_SIGN_OR;
    size_t length;
    while (left && (length = peek_sign(scanner, &sign)) && strengths[sign] >= weakest) {
        struct uetd_node *node = new_node(scanner, UETD_NODE_BINARY);
        scanner->next += length;
        scanner->depth++; /* the tree grows deeper to the left, too */
        if (!node || !(node->right = read_binary(scanner, strengths[sign] + 1)))
            return NULL;
        node->operation = sign;
        node->left = left;
        node->line = left->line;
        node->column = left->column;
        left = node;
    }
    if (depth >= UETD_TERM_LIMIT)
        uetd_scan_fail(scanner, "this expression has more than %d terms", UETD_TERM_LIMIT);
    scanner->depth = depth;
    return left;
}

struct uetd_node *uetd_scan_expression(struct uetd_scanner *scanner)
{
    return read_binary(scanner, 1);
}
