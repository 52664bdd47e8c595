/* What `check` is measured against: a loop that only reads a capture through libpcap. */
#include <pcap/pcap.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    char problem[PCAP_ERRBUF_SIZE] = "usage: baseline CAPTURE";
    pcap_t *capture = argc == 2 ? pcap_open_offline(argv[1], problem) : NULL;
    if (!capture) {
        fprintf(stderr, "%s\n", problem);
        return 2;
    }
    struct pcap_pkthdr *header;
    const unsigned char *data;
    int status;
    while ((status = pcap_next_ex(capture, &header, &data)) == 1)
        continue;
    pcap_close(capture);
    return status == PCAP_ERROR_BREAK ? 0 : 2;
}
