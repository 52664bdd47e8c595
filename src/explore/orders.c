/* The exhaustive sequences, each made from its number. */
#include "explore/sequence.h"

#include "base/array.h"

enum {
    MOST_PACKETS = 5,
    MODES = 2,
    SMALLEST_MTU = 1024
};
enum process_fault {
    DROP,
    DUPLICATE,
    MARK,
    TRIM,
    PROCESS_FAULT_KINDS
};

struct plan {
    unsigned packets, in_first; /* in all, and in the first message */
    bool rod;
    unsigned order[MOST_PACKETS];
    unsigned process_faults[MOST_PACKETS]
                           [PROCESS_FAULT_KINDS]; /* how often each befalls each packet */
};

/* None, one, or an unordered pair, which may be the same process fault twice. */
static uint64_t process_fault_sets(unsigned packets)
{
    uint64_t singles = (uint64_t)packets * PROCESS_FAULT_KINDS;
    return 1 + singles + singles * (singles + 1) / 2;
}

static uint64_t count_with(unsigned packets)
{
    uint64_t orders = 1;
    for (unsigned i = 2; i <= packets; i++)
        orders *= i;
    return process_fault_sets(packets) * orders * packets * MODES;
}

uint64_t uetd_orders_count(void)
{
    uint64_t count = 0;
    for (unsigned packets = 1; packets <= MOST_PACKETS; packets++)
        count += count_with(packets);
    return count;
}

static uint64_t take_digit(uint64_t *number, uint64_t base)
{
    uint64_t digit = *number % base;
    *number /= base;
    return digit;
}

static void plan_process_faults(struct plan *plan, uint64_t number)
{
    uint64_t singles = (uint64_t)plan->packets * PROCESS_FAULT_KINDS;
    if (!number--)
        return;
    if (number >= singles) {
        uint64_t other = 0;
        for (number -= singles; number > other; number -= ++other)
            continue;
        plan->process_faults[other / PROCESS_FAULT_KINDS][other % PROCESS_FAULT_KINDS]++;
    }
    plan->process_faults[number / PROCESS_FAULT_KINDS][number % PROCESS_FAULT_KINDS]++;
}

static struct plan make_plan(uint64_t number)
{
    struct plan plan = {.packets = 1, .order = {0, 1, 2, 3, 4}};
    for (; plan.packets < MOST_PACKETS && number >= count_with(plan.packets); plan.packets++)
        number -= count_with(plan.packets);
    plan.rod = take_digit(&number, MODES);
    plan.in_first = plan.packets - (unsigned)take_digit(&number, plan.packets);
    for (unsigned i = 0; i < plan.packets; i++) {
        unsigned other = i + (unsigned)take_digit(&number, plan.packets - i);
        unsigned chosen = plan.order[other];
        plan.order[other] = plan.order[i];
        plan.order[i] = chosen;
    }
    plan_process_faults(&plan, number);
    return plan;
}

static void write_send(struct uetd_sequence *sequence, const struct plan *plan, unsigned packet,
                       bool resent, const char *more)
{
    bool first = packet < plan->in_first;
    uetd_sequence_add(sequence, "send %c[%u] ar=1%s%s\n", first ? 'a' : 'b',
                      first ? packet : packet - plan->in_first, resent ? " retx=1" : "", more);
}

/* Sends one copy, which the packet's next process fault befalls; false if it does not arrive whole.
 */
static bool write_copy(struct uetd_sequence *sequence, struct plan *plan, unsigned packet,
                       bool resent)
{
    unsigned *left = plan->process_faults[packet];
    if (left[DROP]) {
        left[DROP]--;
        return false;
    }
    if (left[TRIM]) {
        left[TRIM]--;
        write_send(sequence, plan, packet, resent, " trim=40");
        return false;
    }
    write_send(sequence, plan, packet, resent, left[MARK] ? " ip.ecn=CE" : "");
    /* The network's duplicate comes first, then the source's. */
    for (bool by_source = resent; left[DUPLICATE]; left[DUPLICATE]--, by_source = true)
        write_send(sequence, plan, packet, by_source, "");
    return true;
}

static void write_packets(struct uetd_sequence *sequence, struct plan *plan)
{
    bool taken[MOST_PACKETS] = {false};
    unsigned expected = 0;
    for (unsigned i = 0; i < plan->packets; i++) {
        unsigned packet = plan->order[i];
        taken[packet] =
            write_copy(sequence, plan, packet, false) && (!plan->rod || packet == expected);
        expected += taken[packet];
    }
    for (unsigned packet = 0; packet < plan->packets; packet++)
        while (!taken[packet])
            taken[packet] = write_copy(sequence, plan, packet, true);
}

void uetd_orders_write(struct uetd_sequence *sequence, uint64_t number, struct uetd_random *random)
{
    struct plan plan = make_plan(number % uetd_orders_count());
    const unsigned sizes[] = {plan.in_first, plan.packets - plan.in_first};
    static const unsigned tails[] = {1, 2, 7, 64, 333, 512, 1023, 1024};
    bool trims = false;
    for (unsigned packet = 0; packet < plan.packets; packet++)
        trims |= plan.process_faults[packet][TRIM] > 0;
    uetd_sequence_start(sequence, random, SMALLEST_MTU);
    if (trims)
        uetd_sequence_add(sequence, "needs dscp trimmed\n");
    for (int i = 0; i < 2 && sizes[i]; i++)
        uetd_sequence_add(sequence, "message %c write length=%u*mtu+%u mode=%s dc=1\n", 'a' + i,
                          sizes[i] - 1, tails[uetd_random_below(random, UETD_COUNT(tails))],
                          plan.rod ? "rod" : "rud");
    write_packets(sequence, &plan);
    for (int i = 0; i < 2 && sizes[i]; i++)
        uetd_sequence_add(sequence, "expect complete %c for %s\nverify memory %c for SES-006\n",
                          'a' + i, plan.rod ? "PDS-190" : "SES-021", 'a' + i);
}
