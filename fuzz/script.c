/* The parser of .uet and .faults files. */
#include "harness.h"
#include "os/text_file.h"
#include "script/deviation.h"
#include "script/test.h"

static void read_deviations(const char *text)
{
    struct uetd_error error;
    struct uetd_deviation deviation;
    struct uetd_tree *tree = uetd_tree_parse("input", text, &error);
    if (!tree)
        return;
    for (const struct uetd_statement *block = tree->statements; block; block = block->next)
        REQUIRE(uetd_deviation_read(tree, block, &deviation, &error) ||
                strstr(error.text, "input:"));
    uetd_tree_free(tree);
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t length)
{
    struct uetd_error error;
    char *text = uetd_text_file_clean("input", input, length, &error);
    struct uetd_test *test = text ? uetd_test_parse("input", "input", text, &error) : NULL;
    /* Every refusal names its place. */
    REQUIRE(test || strstr(error.text, "input"));
    if (text)
        read_deviations(text);
    uetd_test_free(test);
    free(text);
    return 0;
}
