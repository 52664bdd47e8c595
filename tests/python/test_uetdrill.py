"""The Python module, with the model in the place of a device."""

import copy
import json
import re
from pathlib import Path

import pytest

from uetdrill import PROFILE_REGION, Checker, End, Error, Peer, Setup, Status, _library

ROOT = Path(__file__).resolve().parents[2]
REGION = {"region.length": "1MiB", "region.key": 0x5EED}
IDLE = 0x0707070707070707


def frames(tester, device):
    """Runs the link until it is quiet, and gives each frame that passes."""
    now = 0
    while True:
        for end, sender, receiver in ((End.TESTER, tester, device), (End.DEVICE, device, tester)):
            if frame := sender.next(now):
                receiver.receive(now, frame)
                yield end, now, frame
        due = [peer.deadline for peer in (tester, device) if peer.deadline is not None]
        if not due:
            return
        now = min(due) + 100


def judge(behaviour="", **options):
    setup = Setup(settings=REGION)
    tester = Peer(setup)
    tester.stimulate(messages=30, length="0..10000", reorder=8, loss=0.05, duplicate=0.05)
    with Checker(setup, **options) as checker:
        for seen in frames(tester, Peer(setup, End.DEVICE, behaviour=behaviour)):
            checker.see(*seen)
        return checker.finish()


def test_it_declares_only_what_the_library_exports():
    exported = (ROOT / "lib" / "libuetdrill.sym").read_text().split()
    assert {"uetd_" + name for name in _library._FUNCTIONS} <= set(exported)


def test_a_worked_example_is_built_and_decoded():
    # The CRC of this ACK was worked out from the rules, without the encoder.
    datagram = "4500002c000040004011b6bd c0000201c0000202 c00112b900180000"
    pds = "380000000001000000020001 985904ee"
    setup = Setup()
    fields = {"sport": 0xC001, "type": "ACK", "cack_psn": 0x10000, "spdcid": 2, "dpdcid": 1}
    frame = setup.build({"udp.sport": fields.pop("sport"), **fields})
    assert frame[26:] == bytes.fromhex(datagram + pds)[12:]
    packet = setup.decode(frame)
    assert (packet.status, packet.crc_state) == ("decoded", "good")
    assert packet["pds.cack_psn"] == 0x10000
    assert packet.fields["ip.src"] == "192.0.2.1"
    assert str(packet).startswith("ACK")
    assert "SES" not in setup.decode(frame[:-10]).problem
    assert setup.decode(frame[:-10]).status in ("cut", "malformed")


@pytest.mark.parametrize("wire", [{}, {"wire.ipv6": True, "wire.native": True, "wire.vlan": 5}])
def test_what_is_decoded_builds_the_same_frame(wire):
    setup = Setup(settings={**REGION, **wire})
    tester = Peer(setup)
    tester.stimulate(messages=5, opcode="read", loss=0.1)
    tester.request(
        0, "start", id=1, opcode="fetching_atomic", length=16, match_bits=0x5EED,
        atomic_opcode=13, atomic_datatype=9, swap_value=(1 << 127) + 5,
    )  # fmt: skip
    seen = list(frames(tester, Peer(setup, End.DEVICE)))
    assert len(seen) > 20
    for end, _, frame in seen:
        packet = setup.decode(frame)
        assert setup.build(packet.fields, packet.payload, end).ljust(60, b"\0") == frame


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"pds.pns": 1}, "pds.psn"),
        ({"psn": 1 << 32}, "32 bits"),
        ({"psn": -1}, "psn=-1"),
        ({"cack_psn": 1}, "has no pds.cack_psn"),
        ({"dpdcid": 1, "syn": True}, "has no pds.dpdcid"),
        ({"psn": "1 ar=1"}, "white space"),
        ({"ip.src": "::1"}, "other IP version"),
    ],
)
def test_a_field_that_would_be_lost_is_an_error(fields, message):
    with pytest.raises(Error, match=re.escape(message)):
        Setup().build(fields)


def test_the_model_passes_and_leaves_its_results(tmp_path):
    result = judge("minimal-acks", out=tmp_path / "out")
    assert result.passed, result.report
    assert result.findings == result.unfinished == []
    assert result.exercised["PDS-064"].occasions > 0
    assert json.loads((tmp_path / "out" / "results.json").read_text())["messages"] == 30
    assert (tmp_path / "out" / "index.html").exists()
    assert (tmp_path / "out" / "frames.pcapng").stat().st_size > 30 * 1000


def test_a_fault_is_named(tmp_path):
    result = judge("cack-one-ahead", out=tmp_path)
    assert result.status is Status.FAILED
    assert not result
    assert (result.findings[0].rule, result.findings[0].fails) == ("PDS-064", True)
    assert (tmp_path / "findings.pcapng").exists()


@pytest.mark.parametrize(("claimed", "passes"), [(b"hello", True), (b"jello", False)])
def test_a_send_is_followed_from_its_buffer(claimed, passes):
    setup = Setup()
    tester, device = Peer(setup), Peer(setup, End.DEVICE)
    checker = Checker(setup, completions=True)
    tester.request(0, "post", id=1, length=100)
    device.request(0, "start", id=2, opcode="send", length=5, data=b"hello")
    checker.post(0, "start", id=2, opcode="send", length=5)
    checker.fill(2, 0, claimed)
    for end, now, frame in frames(tester, device):
        checker.see(end, now, frame)
    now += 10**9
    assert device.poll(now).id == 2
    checker.complete(now, id=2, length=5)
    checker.settle(now)
    assert checker.finish().passed == passes
    assert (tester.poll(now).kind, tester.poll(now)) == ("receive", None)
    assert tester.request(now, "read", id=1, length=5) == {"data": b"hello".hex()}


@pytest.mark.parametrize(("echoed", "broken"), [(0x00, []), (0x10, ["LLR-011"])])
def test_the_link_layer_is_judged_by_its_words(echoed, broken):
    link = {"link.rate": "100G", "link.allowance": "20ns", "link.llr_mode_local": "on"}
    checker = Checker(Setup(settings=link), link_words=True)
    init = int.from_bytes(bytes([0x5C, 3, 0, 0, 0x06, 0, 0, 0]), "little")
    echo = int.from_bytes(bytes([0x5C, 4, 0, 0, 0x06 | echoed, 0, 0, 0]), "little")
    for direction in ("rx", "tx"):
        checker.trace(f"0 {direction} ff {IDLE:016x} *20000")
    for clock in range(20000, 20100):
        checker.word(End.TESTER, 640 * clock, *((1, init) if clock == 20050 else (0xFF, IDLE)))
        checker.word(End.DEVICE, 640 * clock, *((1, echo) if clock == 20051 else (0xFF, IDLE)))
    result = checker.finish()
    assert result.exercised["LLR-011"].occasions == 1
    assert [finding.rule for finding in result.findings] == broken


def test_misuse_raises():
    setup = Setup(settings=REGION)
    frame = setup.build({"type": "ACK"}, sender=End.TESTER)
    checker = Checker(Setup(settings={"dut.ip": "192.0.2.2"}))
    with pytest.raises(Error, match="check the direction"):
        checker.see(End.DEVICE, 0, frame)
    with pytest.raises(Error, match="not from 0"):
        checker.see(End.TESTER, -1, frame)
    with pytest.raises(TypeError):
        checker.see(End.TESTER, 0, 60)
    with pytest.raises(Error, match="without SEES_STORES"):
        checker.store(PROFILE_REGION, 0, b"x")
    with pytest.raises(Error, match="an input was refused"):
        checker.finish()
    with pytest.raises(TypeError):
        copy.copy(setup)
    setup.close()
    with pytest.raises(Error, match="closed"):
        setup.decode(frame)
