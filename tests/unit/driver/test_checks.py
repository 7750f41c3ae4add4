"""What `kernelproof run` finds in a program on the driver API, and what it says of what it cannot run."""

import shutil
import signal
import subprocess
import sys

import pytest
from command_line import kernelproof

ADD = "kernels.cu:8 (`if (i < count) values[i] += value;`): "
RIGHT = "[14, 13, 12, 11]\n"


def test_a_right_program_is_clean_even_when_sanitized(act):
    done = act("right", "--sanitize").expect(0)
    assert (done.stdout, done.stderr) == (RIGHT, "")


def test_a_fault_names_the_line_the_allocation_the_kernel_and_the_thread(act):
    assert act("overrun").expect(1).stderr.splitlines()[-1] == (
        f"kernelproof: FAILED with out-of-bounds read: {ADD}read of 4 bytes at offset 16 of a device "
        "allocation of 16 bytes; in the kernel add, block (0, 0, 0), thread (4, 0, 0)"
    )


@pytest.mark.parametrize(
    ("function", "start", "more"),
    [
        ("underrun", f"out-of-bounds read: {ADD}", "offset -4 of a device allocation"),
        ("pinned_overrun", f"out-of-bounds read: {ADD}", "offset 16 of a pinned allocation"),
        ("stream_ordered_overrun", f"out-of-bounds read: {ADD}", "offset 16 of a device allocation"),
        ("variable_overrun", f"out-of-bounds read: {ADD}", "offset 16 of the variable zeroes"),
        ("unloaded_variable", f"use after free: {ADD}", "the variable zeroes"),
        ("constant_written", f"memory fault: {ADD}write", "the constant table"),
        ("heap", f"host pointer: {ADD}", "in host memory"),
        ("stack", f"host pointer: {ADD}", "in host memory"),
        ("unregistered", f"host pointer: {ADD}", "in host memory"),
        ("freed", f"use after free: {ADD}", "of 16 bytes, freed"),
        ("freed_in_a_stream", f"use after free: {ADD}", "of 16 bytes, freed"),
        ("freed_with_its_context", f"use after free: {ADD}", "of 16 bytes, freed"),
        ("only_reserved", f"memory fault: {ADD}", "a reservation of 2097152 bytes, where nothing is mapped"),
        ("past_a_mapping", f"out-of-bounds read: {ADD}", "offset 2097152 of a mapping"),
        ("unmapped", f"use after free: {ADD}", "unmapped"),
        ("no_access", f"memory fault: {ADD}", "has not been given access"),
        ("read_only", f"memory fault: {ADD}write", "a read-only mapping"),
        ("replayed_kernel", f"use after free: {ADD}", "replayed by a graph"),
        ("replayed_copy", "use after free: a graph's copy", "freed"),
        ("dereference", "device pointer in host code", "a device allocation of 16 bytes"),
    ],
)
def test_a_bad_access_is_named_and_exits_1(act, function, start, more):
    last = act(function).expect(1).stderr.splitlines()[-1]
    assert last.startswith(f"kernelproof: FAILED with {start}")
    assert more in last


@pytest.mark.parametrize(
    "way", ["then_status_7", "then_no_cleanup", "then_killed", "then_reset", "in_a_thread", "in_a_child"]
)
def test_nothing_hides_a_fault(act, way):
    assert "FAILED with out-of-bounds read" in act(f"overrun_{way}").expect(1).stderr


def test_a_script_cannot_swallow_a_fault(run, programs, images):
    program = sys.executable, programs / "act.py", images, "overrun"
    assert "FAILED with" in run("sh", "-c", '"$@" 2>/dev/null; true', "sh", *program).expect(1).stderr


@pytest.mark.parametrize(
    ("way", "status"),
    [("status_7", 7), ("terminated", -signal.SIGTERM), ("a_crash_of_its_own", -signal.SIGSEGV)],
)
def test_a_programs_own_end_is_passed_on(programs, images, way, status):
    program = sys.executable, "-u", programs / "act.py", images, f"right_then_{way}"
    done = kernelproof(images, "run", "--", *program).expect(status)
    assert (done.stdout, done.stderr) == (RIGHT, "")


@pytest.mark.parametrize(
    ("function", "symptom"),
    [("race", "global memory race: kernels.cu:17"), ("overflow", "signed-integer-overflow")],
)
def test_sanitize_finds_more(act, function, symptom):
    act(function).expect(0)
    assert f"FAILED with sanitizer: {symptom}" in act(function, "--sanitize").expect(1).stderr


def test_source_is_read_as_nvrtc_read_it_and_the_maths_library_is_checked_too(act):
    done = act("preprocessing").expect(1)
    assert done.stdout == "[1, 2, 3, 4, 0, 1, 201402]\n"
    assert (
        "write of 4 bytes at offset 4 of a device allocation of 4 bytes; in the kernel through_libm"
        in done.stderr
    )


def test_each_load_of_a_module_starts_afresh_and_leaves_no_descriptor(act):
    assert act("reloading").expect(0).stdout == "2\n"


def test_every_kind_of_new_memory_is_poisoned(act):
    kinds = "plain", "pitched", "pinned", "managed", "stream-ordered", "virtual", "a graph's"
    assert act("new_memory").expect(0).stdout.splitlines() == [f"{kind}: [-1, -1, -1, -1]" for kind in kinds]


def test_a_call_that_cuda_refuses_is_explained_and_is_no_fault(act):
    done = act("refused_calls").expect(0)
    assert done.stdout.count("INVALID_VALUE") == 2
    assert "refused: a memset writes 17 bytes" in done.stderr
    assert "refused: a second free" in done.stderr


def test_a_synchronisation_inside_a_capture_leaves_no_graph_and_the_launch_is_explained(act):
    done = act("broken_capture").expect(0)
    codes = [line.rpartition(": ")[2] for line in done.stdout.splitlines()]
    assert codes == ["STREAM_CAPTURE_UNSUPPORTED", "STREAM_CAPTURE_INVALIDATED", "INVALID_VALUE", "[1 2 3 4]"]
    assert "broke the rules of its capture" in done.stderr


def test_a_call_that_is_not_supported_is_named_once_for_all_processes(act):
    done = act("unsupported_calls").expect(0)
    assert done.stdout.count("NOT_SUPPORTED") == 4
    assert done.stderr == "kernelproof: the host device does not support cuTexObjectCreate\n"


def test_cublas_starts_and_computes_nothing(act):
    done = act("cublas")
    assert done.stdout == "0 15\n"
    assert "does not support cuBLAS (cublasSgemm_v2)" in done.stderr
    assert "no kernel ran" in done.stderr


def test_kernels_that_the_host_lacks_are_not_run_and_the_others_of_their_module_are(act):
    done = act("unrunnable").expect(2)
    assert done.stdout.splitlines() == [
        "lane CUDA_ERROR_NOT_SUPPORTED [0]",
        "tensor_cores CUDA_ERROR_NOT_SUPPORTED [0]",
        "plain CUDA_SUCCESS [1]",
    ]
    assert "not run: unrunnable.cu:6 uses inline PTX" in done.stderr
    assert "not run: unrunnable.cu:10 uses tensor cores" in done.stderr


def test_an_image_that_was_compiled_elsewhere_is_not_run_with_the_remedy(run, programs, bindings, tmp_path):
    shutil.copytree(programs, tmp_path / "programs")
    with (tmp_path / "programs" / "kernels.cu").open("a") as source:
        source.write("__global__ void never_seen() {}\n")
    program = sys.executable, tmp_path / "programs" / "act.py", tmp_path
    subprocess.run([*program, "compile_kernels"], check=True)
    done = run(*program, "load_only").expect(2)
    assert done.stdout.endswith("NOT_SUPPORTED\n")
    assert "if the program keeps a compile cache, empty it" in done.stderr


def test_nvrtc_gives_the_same_images_as_ever_so_that_a_cache_serves_a_gpu_too(programs, images, tmp_path):
    subprocess.run([sys.executable, programs / "act.py", tmp_path, "compile_kernels"], check=True)
    for name in ("kernels.ptx", "kernels.cubin"):
        assert (images / name).read_bytes() == (tmp_path / name).read_bytes()


@pytest.mark.parametrize(
    ("package", "code"),
    [
        ("cupy", "import cupy\nfor _ in range(2):\n try: cupy.zeros(4)\n except Exception: print('failed')"),
        (
            "cuda.pathfinder",
            "import ctypes, cuda.pathfinder as finder\n"
            "runtime = ctypes.CDLL(finder.load_nvidia_dynamic_lib('cudart').abs_path)\n"
            "for _ in range(2): print('failed' if runtime.cudaFree(None) else 'worked')",
        ),
    ],
    ids=["CuPy", "libcudart"],
)
def test_nvidias_own_runtime_is_not_run_and_says_so(run, package, code):
    pytest.importorskip(package)
    done = run(sys.executable, "-c", code).expect(2)
    assert done.stdout == "failed\n" * 2
    assert len({line.partition("not run: ")[2] for line in done.stderr.splitlines()}) == 1
    assert "uses NVIDIA's own CUDA runtime" in done.stderr


def test_a_process_outside_the_run_does_not_find_the_stand_in(run):
    code = (
        "import ctypes\n"
        "try: driver = ctypes.CDLL('libcuda.so.1')\n"
        "except OSError: raise SystemExit\n"
        "driver.cuInit(0), driver.cuDeviceGetName(name := ctypes.create_string_buffer(99), 99, 0)\n"
        "print(name.value.decode())"
    )
    assert run(sys.executable, "-c", code).stdout == "kernelproof host device\n"
    outside = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert "kernelproof" not in outside.stdout
