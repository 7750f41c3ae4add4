from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from host_launching import launch, line_of, program_beside, program_of

from kernelproof.devices.host import HostDevice, KernelFault, Schedule

PROGRAM = program_beside(__file__, "blocks.cu")
ORDERS = ("forward", "reversed", "shuffled")


@pytest.fixture
def host():
    return HostDevice()


def check_mirror(device, first=0):
    values = np.arange(first, first + 5 * 64, dtype=np.int32).reshape(5, 64)
    got = launch(device, PROGRAM, "mirror", values, grid=5, block=64, shared=256)
    assert np.array_equal(got, 2 * values[:, ::-1] + 1000)


def check_shuffles(device):
    got = launch(device, PROGRAM, "shuffles", np.zeros((64, 6), np.uint32), block=64)
    for n, row in enumerate(got.tolist()):
        warp, lane = n - n % 32, n % 32
        ballot = sum(1 << other for other in range(32) if (warp + other) % 3 == 0)
        up, down = n - 2 * (lane >= 2), n + 5 * (lane % 16 < 11)
        assert row == [n - n % 8 + 3, up, down, n ^ 1, ballot, warp + 31 * (lane >= 16)]


def test_every_way_to_declare_shared_memory(device):
    check_mirror(device)


def test_shuffles(device):
    check_shuffles(device)


def test_block_votes(device):
    assert (
        launch(device, PROGRAM, "votes", np.zeros((1024, 3), np.int32), block=1024).tolist()
        == [[342, 1, 0]] * 1024
    )


def test_a_barrier_does_not_wait_for_threads_that_have_ended(device):
    assert (
        launch(device, PROGRAM, "early_exit", np.zeros(40, np.int32), block=128).tolist()
        == [*range(40)][::-1]
    )


@pytest.mark.parametrize("order", ORDERS)
def test_correct_kernels_do_not_depend_on_the_schedule(host, order):
    host.schedule = Schedule(order, seed=3)
    check_mirror(host)
    check_shuffles(host)


@pytest.mark.parametrize("order", ORDERS)
def test_a_thread_may_poll_a_volatile_of_its_block(host, order):
    host.schedule = Schedule(order, seed=3)
    assert launch(host, PROGRAM, "relay", np.zeros(1, np.int32), block=96).tolist() == [2]


def test_schedules_permute_blocks_and_threads(host):
    def arrivals(order, seed=0):
        host.schedule = Schedule(order, seed)
        return launch(host, PROGRAM, "arrival_order", np.zeros(121, np.int32), grid=12, block=10)[1:].tolist()

    assert arrivals("forward") == [*range(120)]
    assert arrivals("reversed") == [*range(120)][::-1]
    shuffled = [arrivals("shuffled", seed) for seed in range(8)]
    assert all(sorted(order) == [*range(120)] for order in shuffled)
    assert len({tuple(n // 10 for n in order) for order in shuffled}) > 1
    assert len({tuple(n % 10 for n in order) for order in shuffled}) > 1
    assert arrivals("shuffled", 5) == shuffled[5]


def test_shared_memory_is_poisoned_for_every_block(host):
    host.schedule = Schedule(shared_poison=0x3C)
    assert (
        launch(host, PROGRAM, "unset_shared", np.zeros(9, np.uint32), grid=3, shared=8) == 0x3C3C3C3C
    ).all()


def test_a_warp_barrier_does_not_hide_a_missing_block_barrier(host):
    host.schedule = Schedule("reversed")
    assert (
        launch(host, PROGRAM, "missing_barrier", np.zeros(64, np.int32), block=64).tolist()
        == [7] * 32 + [-1] * 32
    )


@pytest.mark.parametrize(
    ("fault", "symptom", "marker"),
    [
        (0, "divergent barrier", "if (fault == 0 && "),
        (1, "divergent barrier", "if (fault == 1)"),
        (2, "misaligned access", "// Misaligned."),
        (3, "memory fault", "if (fault == 3)"),
        (4, "division by zero", "if (fault == 4)"),
        (5, "assertion failed", "assert("),
        (6, "memory fault", "if (fault == 6)"),
        (7, "memory fault", "if (fault == 7)"),
        (8, "divergent barrier", "if (fault == 8)"),
    ],
)
def test_a_fault_is_an_error_that_leaves_the_device_usable(host, fault, symptom, marker):
    with pytest.raises(KernelFault, match=r"faulty of blocks\.cu, block \(0, 0, 0\)") as raised:
        launch(host, PROGRAM, "faulty", np.zeros(8, np.int32), np.int32(fault), block=8, shared=16)
    assert raised.value.symptom == symptom
    assert str(raised.value).startswith(f"{line_of(PROGRAM, marker)}:")
    check_mirror(host)


def test_the_least_integer_by_minus_one_wraps_as_on_a_gpu_and_by_zero_is_still_a_fault(host):
    def divided(divisor):
        pairs = (np.array([np.iinfo(kind).min, divisor] * 2, kind) for kind in (np.int64, np.int32))
        return launch(host, PROGRAM, "least_by", np.ones(4, np.int64), *pairs).tolist()

    assert divided(-1) == [-(2**63), 0, -(2**31), 0]
    with pytest.raises(KernelFault, match="division is by zero"):
        divided(0)


def test_threads_do_not_disturb_each_other(host):
    def work(first):
        with host.new_stream():
            for _ in range(20):
                check_mirror(host, first)
        return first

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(8))) == [*range(8)]


def test_fibers_for_other_processors(monkeypatch):
    monkeypatch.setenv("CXX", "c++ -DKP_PORTABLE_FIBERS")
    host = HostDevice()
    check_shuffles(host)
    with pytest.raises(KernelFault, match="not mapped"):
        launch(host, PROGRAM, "faulty", np.zeros(8, np.int32), np.int32(3))
    check_mirror(host)


def test_static_shared_memory_is_limited(host):
    program = program_of(
        'extern "C" __global__ void large(char* out) { __shared__ char a[30000], b[30000]; *out = *a + *b; }'
    )
    with pytest.raises(KernelFault, match="60000 bytes of static shared memory exceed 49152"):
        launch(host, program, "large", np.zeros(1, np.int8))
