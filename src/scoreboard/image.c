#include "scoreboard/image.h"

#include "base/array.h"
#include "device/verbs.h"

#include <stdlib.h>
#include <string.h>

struct image_page {
    uint64_t offset;
    bool *unknown; /* a flag for each byte; NULL while all are known */
    uint8_t bytes[UETD_IMAGE_PAGE];
};

static struct uetd_wide page_key(uint64_t offset)
{
    return (struct uetd_wide){0, offset / UETD_IMAGE_PAGE};
}

/* How much of a span lies in the page of its first byte. */
static size_t within_page(uint64_t offset, uint64_t length)
{
    return (size_t)UETD_MIN(length, UETD_IMAGE_PAGE - offset % UETD_IMAGE_PAGE);
}

static struct image_page *writable_page(struct uetd_image *image, uint64_t offset, bool needs_bytes)
{
    struct image_page *page = uetd_table_get(&image->pages, page_key(offset));
    if (page)
        return page;
    page = uetd_table_obtain(&image->pages, page_key(offset), sizeof *page);
    if (!page)
        return NULL;
    page->offset = offset - offset % UETD_IMAGE_PAGE;
    if (needs_bytes)
        uetd_pattern_fill(image->pattern, page->offset, page->bytes, sizeof page->bytes);
    return page;
}

bool uetd_image_write(struct uetd_image *image, uint64_t offset, const uint8_t *bytes,
                      uint64_t length)
{
    for (uint64_t done = 0; done < length;) {
        size_t size = within_page(offset + done, length - done);
        size_t start = (offset + done) % UETD_IMAGE_PAGE;
        struct image_page *page = writable_page(image, offset + done, size < UETD_IMAGE_PAGE);
        if (!page)
            return false;
        if (bytes)
            memcpy(page->bytes + start, bytes + done, size);
        else if (!page->unknown)
            page->unknown = calloc(UETD_IMAGE_PAGE, sizeof *page->unknown);
        if (!bytes && !page->unknown)
            return false;
        if (page->unknown)
            memset(page->unknown + start, bytes == NULL, size);
        done += size;
    }
    return true;
}

/* Reads a span within one page. Returns its flags of unknown bytes, or NULL if it has none. */
static const bool *read_part(const struct uetd_image *image, uint64_t offset, uint8_t *bytes,
                             size_t size)
{
    const struct image_page *page = uetd_table_get(&image->pages, page_key(offset));
    size_t start = offset % UETD_IMAGE_PAGE;
    if (!page) {
        uetd_pattern_fill(image->pattern, offset, bytes, size);
        return NULL;
    }
    memcpy(bytes, page->bytes + start, size);
    if (!page->unknown || !memchr(page->unknown + start, true, size))
        return NULL;
    return page->unknown + start;
}

bool uetd_image_read(const struct uetd_image *image, uint64_t offset, uint8_t *bytes, size_t length)
{
    bool known = true;
    for (size_t done = 0; done < length;) {
        size_t size = within_page(offset + done, length - done);
        if (read_part(image, offset + done, bytes + done, size))
            known = false;
        done += size;
    }
    return known;
}

void uetd_bytes_compare(const uint8_t *expected, uint64_t offset, const uint8_t *seen,
                        size_t length, struct uetd_wrong_bytes *difference)
{
    if (!length || memcmp(expected, seen, length) == 0)
        return;
    for (size_t i = 0; i < length; i++) {
        if (expected[i] == seen[i])
            continue;
        if (!difference->count || offset + i < difference->offset)
            *difference =
                (struct uetd_wrong_bytes){difference->count, offset + i, expected[i], seen[i]};
        difference->count++;
    }
}

void uetd_image_compare(const struct uetd_image *image, uint64_t offset, const uint8_t *seen,
                        size_t length, struct uetd_wrong_bytes *difference)
{
    uint8_t expected[UETD_IMAGE_PAGE];
    for (size_t done = 0; done < length;) {
        size_t size = within_page(offset + done, length - done);
        const bool *unknown = read_part(image, offset + done, expected, size);
        for (size_t i = 0; unknown && i < size; i++)
            if (unknown[i])
                expected[i] = seen[done + i];
        uetd_bytes_compare(expected, offset + done, seen + done, size, difference);
        done += size;
    }
}

bool uetd_image_next_page(const struct uetd_image *image, size_t *position, uint64_t *offset)
{
    const struct image_page *page = uetd_table_next(&image->pages, position);
    if (!page)
        return false;
    *offset = page->offset;
    return true;
}

void uetd_image_free(struct uetd_image *image)
{
    struct image_page *page;
    for (size_t i = 0; (page = uetd_table_next(&image->pages, &i));) {
        free(page->unknown);
        free(page);
    }
    uetd_table_free(&image->pages);
}
