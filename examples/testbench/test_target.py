"""The write target under cocotb. Run it with `python3 test_target.py [BUG]`.

It needs cocotb 2, the Verilator that cocotb asks for, and `pip install` of uetdrill.
"""

import os
import sys
import tempfile
from pathlib import Path

import cocotb
from cocotb.clock import Clock
from cocotb.simtime import get_sim_time
from cocotb.triggers import ClockCycles, RisingEdge

from uetdrill import PROFILE_REGION, Checker, End, Peer, Setup

HERE = Path(__file__).resolve().parent
LANES = 8


def now():
    return int(get_sim_time("ns"))


def kept(data, keep):
    """The bytes of one beat."""
    count = int(keep.value).bit_count()
    return int(data.value).to_bytes(LANES, "little")[:count]


async def drive(dut, peer, checker):
    while True:
        frame = peer.next(now())
        if not frame:
            await ClockCycles(dut.clk, 20)
            continue
        for start in range(0, len(frame), LANES):
            beat = frame[start : start + LANES]
            dut.rx_tvalid.value = 1
            dut.rx_tdata.value = int.from_bytes(beat, "little")
            dut.rx_tkeep.value = (1 << len(beat)) - 1
            dut.rx_tlast.value = start + LANES >= len(frame)
            await RisingEdge(dut.clk)
            while not dut.rx_tready.value:
                await RisingEdge(dut.clk)
        dut.rx_tvalid.value = 0
        checker.see(End.TESTER, now(), frame)


async def watch(dut, peer, checker):
    frame = b""
    while True:
        await RisingEdge(dut.clk)
        if dut.store_valid.value:
            data = kept(dut.store_data, dut.store_strobe)
            checker.store(PROFILE_REGION, int(dut.store_offset.value), data)
        if dut.completion_valid.value:
            checker.complete(
                now(),
                id=PROFILE_REGION,
                kind="remote_write",
                length=int(dut.completion_length.value),
                hd=True,
                header_data=int(dut.completion_header_data.value),
            )
        if dut.tx_tvalid.value:
            frame += kept(dut.tx_tdata, dut.tx_tkeep)
            if dut.tx_tlast.value:
                checker.see(End.DEVICE, now(), frame)
                peer.receive(now(), frame)
                frame = b""


@cocotb.test(timeout_time=1, timeout_unit="ms")
async def reordered_writes(dut):
    setup = Setup(HERE / "target.ini")
    checker = Checker(setup, stores=True, completions=True)
    peer = Peer(setup, End.TESTER, seed=1)
    peer.stimulate(messages=8, length="0..12000", hd=True, pdcs=2, reorder=6, duplicate=0.1)

    Clock(dut.clk, 1, "ns").start()
    dut.bug.value = int(os.environ.get("BUG", "0"))
    dut.rx_tvalid.value = 0
    dut.tx_tready.value = 1
    dut.reset.value = 1
    await ClockCycles(dut.clk, 4)
    dut.reset.value = 0
    tasks = [cocotb.start_soon(task(dut, peer, checker)) for task in (drive, watch)]
    while peer.pending:
        await ClockCycles(dut.clk, 100)
    await ClockCycles(dut.clk, 4000)
    for task in tasks:
        task.cancel()

    checker.settle(now())
    result = checker.finish()
    assert result.passed, result.report
    assert peer.failed == 0


def main():
    from cocotb_tools.check_results import get_results
    from cocotb_tools.runner import get_runner

    names = ["uet_pkg", "rud_receiver", "rud_replier", "rud_write_target"]
    runner = get_runner("verilator")
    with tempfile.TemporaryDirectory() as folder:
        sources = [HERE / f"{name}.sv" for name in names]
        runner.build(sources=sources, hdl_toplevel="rud_write_target", build_dir=folder)
        results = runner.test(
            test_module="test_target",
            hdl_toplevel="rud_write_target",
            extra_env={"BUG": sys.argv[1] if sys.argv[1:] else "0"},
        )
        tests, failed = get_results(results)
    return 1 if failed or not tests else 0


if __name__ == "__main__":
    sys.exit(main())
