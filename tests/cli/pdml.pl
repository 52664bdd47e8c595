#!/usr/bin/perl
# Turns tshark's PDML into the lines of `decode --format tsv`. Wireshark's own fields for Ethernet,
# IP and UDP are read from the bytes that it marks.
use strict;
use warnings;

my %ours = qw(
    eth.dst eth.dst  eth.src eth.src  eth.type eth.type
    vlan.priority vlan.pcp  vlan.dei vlan.dei  vlan.id vlan.id  vlan.etype vlan.type
    ip.version ip.version  ip.dsfield.dscp ip.dscp  ip.dsfield.ecn ip.ecn  ip.len ip.length
    ip.id ip.id  ip.flags.rb ip.rsvd  ip.flags.df ip.df  ip.flags.mf ip.mf  ip.hdr_len ip.ihl
    ip.frag_offset ip.fragment_offset  ip.ttl ip.ttl  ip.proto ip.protocol
    ip.checksum ip.checksum  ip.src ip.src  ip.dst ip.dst
    ipv6.tclass.dscp ip.dscp  ipv6.tclass.ecn ip.ecn  ipv6.flow ip.flow_label
    ipv6.plen ip.length  ipv6.nxt ip.protocol  ipv6.hlim ip.ttl  ipv6.src ip.src  ipv6.dst ip.dst
    udp.srcport udp.sport  udp.dstport udp.dport  udp.length udp.length  udp.checksum udp.checksum
);
my $frame = 0;
while (<>) {
    $frame++ if /^<packet>/;
    print "$frame\terror\t$_" if /name="_ws\.lua\.error/;
    my ($name, $show, $bytes) = /<field name="([^"]+)".* show="([^"]*)"(?: value="(\w*)")?/ or next;
    my $hex;
    if ($name =~ s/^uetdrill\.//) {
        next if $name =~ /^(payload|operation|tss\.sealed|tss\.icv|crc_status|bad_crc|malformed)$/;
        $hex = $show =~ /^0x|:/ ? $show =~ s/^0x|://gr
             : sprintf '%x', $show < 0 ? $show & 0xffff : $show;
    } elsif ($ours{$name}) {
        $hex = $name eq 'ip.hdr_len' ? sprintf '%x', $show / 4
             : $name =~ /version/    ? $show
             :                         lc $bytes;
        $name = $ours{$name};
    } else {
        next;
    }
    print "$frame\t$name\t0x", $hex =~ s/^0+(?=.)//r, "\n";
}
