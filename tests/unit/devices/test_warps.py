"""Shuffles, votes, atomics and cooperative groups. A GPU must give the same as the host."""

from dataclasses import replace

import numpy as np
import pytest
from host_launching import launch, line_of, program_beside, program_of

from kernelproof.devices import open_device
from kernelproof.devices.errors import CannotRunOnHost
from kernelproof.devices.host import HostDevice, KernelFault, Schedule

PROGRAM = replace(program_beside(__file__, "warps.cu"), has_host_code=True)
FULL = 2**32 - 1


@pytest.fixture(params=["forward", "shuffled", "traced", pytest.param("cuda", marks=pytest.mark.gpu)])
def device(request):
    if request.param == "cuda":
        return open_device("cuda")
    host = HostDevice()
    host.find_races = request.param == "traced"
    host.schedule = Schedule("reversed" if host.find_races else request.param)
    return host


def rows(device, entry, threads, width, dtype, *args):
    return launch(device, PROGRAM, entry, np.zeros((threads, width), dtype), *args, block=threads).tolist()


def mask_of(votes):
    return sum(bool(vote) << place for place, vote in enumerate(votes))


def test_warp_aggregated_atomics(device):
    got = launch(device, PROGRAM, "aggregated", np.zeros(102, np.int32), block=100).tolist()
    assert got[:2] == [66, 34]
    assert (sorted(got[2:68]), sorted(got[68:])) == ([n for n in range(100) if n % 3], [*range(0, 100, 3)])


def test_active_lanes_are_those_that_reach_the_call(device):
    got = rows(device, "active", 48, 2, np.uint32, np.int32(40))
    assert got == [[FULL, FULL]] * 32 + [[0xFFFF, 0xFF]] * 8 + [[0, 0]] * 8


def test_matches(device):
    expected = [[FULL, 1, 0, 0, 1, 0, 15 << (n - n % 4), 2**32 - 28] for n in range(32)]
    assert rows(device, "matches", 32, 8, np.uint32) == expected


def test_shuffles_of_each_type(device):
    expected = [[n ^ 1, 5, n - (n % 8 > 0), min(n + 1, 31), 8, n | 15, n & ~8] for n in range(32)]
    assert rows(device, "typed_shuffles", 32, 7, np.float32) == expected


def test_atomics_of_each_type(device):
    got = launch(device, PROGRAM, "typed_atomics", np.zeros(7, np.float32), np.zeros(48, np.uint8), block=40)
    assert got.tolist() == [160, 240, 80, 80, 40, 40, 120]


@pytest.mark.parametrize(
    ("old", "value", "flushed"),
    [(1e-40, 1e-40, 0.0), (-2e-38, 1.5e-38, -0.0), (2e-38, 1e-38, 2e-38), (1.0, 2.0, 3.0)],
)
def test_a_float_atomic_flushes_subnormals_in_global_memory_only(device, old, value, flushed):
    got = launch(device, PROGRAM, "small_sums", np.array([old, value, 0, 0, 0, 0], np.float32))
    assert got[2:5].tobytes() == np.array([flushed, got[0] + got[1], flushed], np.float32).tobytes()


def test_address_spaces(device):
    assert rows(device, "spaces", 1, 3, np.uint32) == [[1, 2, 4]]


def test_a_thread_may_wait_for_another_of_its_block(device):
    assert launch(device, PROGRAM, "relay", np.zeros(5, np.int32), block=128).tolist() == [4, 3, 2, 1, 0]


def test_a_swap_that_is_not_retried_loses_updates(device):
    assert (
        launch(device, PROGRAM, "swap_once", np.zeros(33, np.uint32), block=32).tolist() == [1] + [FULL] * 32
    )


def test_shared_memory_up_to_the_limit(device):
    def fill(nbytes):
        words = np.int32(nbytes // 4)
        return launch(
            device, PROGRAM, "large_shared", np.zeros(256, np.int32), words, block=256, shared=nbytes
        )

    most = device.shared_limit - 1024
    assert fill(most).tolist() == [most // 4 - n for n in range(256)]
    with pytest.raises(RuntimeError, match=r"1024 bytes of static and \d+ of dynamic|INVALID_VALUE"):
        fill(most + 16)


def test_blocks_and_tiles(device):
    got = launch(device, PROGRAM, "tiles", np.zeros((2, 64, 12), np.int32), grid=2, block=(16, 2, 2))
    assert np.array_equal(got[0], got[1])
    for n, row in enumerate(got[0].tolist()):
        tile, warp = range(n - n % 8, n - n % 8 + 8), range(n - n % 32, n - n % 32 + 32)
        assert row == [
            *(2016 * (n == 0), (4 * n + 6) * (n % 4 == 0), 2008 + n // 32 * 100 + n % 32 // 8 * 10),
            *(tile[3], n - 2 * (n - 2 in tile), n + 3 * (n + 3 in tile)),
            *(mask_of(m % 3 == 0 for m in tile), (9 in tile) + 2 * (n < 16)),
            *(tile[-1], sum(warp), sum(tile[: n % 8 + 1]), sum(warp[: n % 32])),
        ]


def test_coalesced_groups(device):
    group = range(0, 32, 3)
    for n, row in enumerate(rows(device, "coalesced", 32, 8, np.int32)):
        rank, odd = n // 3, mask_of(m % 2 for m in group)
        inside = [1100 + rank, min(n + 3, 30), odd, sum(group), sum(group[:rank]), n % 2 * 3, rank // 4 * 12]
        assert row == [range(n, 32, 5)[-1], *(inside if n in group else [0] * 7)]


@pytest.mark.parametrize(
    ("entry", "symptom", "marker"),
    [("stray_lane", "divergent barrier", "// Lane 0"), ("misaligned_atomic", "misaligned access", "// Misa")],
)
def test_a_fault_in_our_headers_has_the_users_line(entry, symptom, marker):
    with pytest.raises(KernelFault, match=f"^{line_of(PROGRAM, marker)}: ") as raised:
        launch(HostDevice(), PROGRAM, entry, np.zeros(8, np.int32), block=32)
    assert raised.value.symptom == symptom


@pytest.mark.parametrize(
    "statement",
    ["this_grid().sync()", "sync(this_grid())", "tiled_partition<64>(this_thread_block()).sync()"],
)
def test_what_the_host_cannot_do_is_not_run(statement):
    lines = ["#include <cooperative_groups.h>", "using namespace cooperative_groups;"]
    program = program_of("\n".join([*lines, f'extern "C" __global__ void waits() {{ {statement}; }}']))
    with pytest.raises(CannotRunOnHost, match=r"test\.cu:3 "):
        HostDevice().function(replace(program, has_host_code=True), "waits")
