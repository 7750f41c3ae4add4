import numpy as np
from observing import allocate, create_stream, cu, filled, ok, on_device, on_host, read, show, start

HOST, DEVICE, UNIFIED = cu.CU_MEMORYTYPE_HOST, cu.CU_MEMORYTYPE_DEVICE, cu.CU_MEMORYTYPE_UNIFIED


def _bytes(pointer, count):
    return bytes(read(pointer, count, np.uint8)).hex(" ", 4)


def _between(copy, to, source, **fields):
    for side, (kind, address) in (("dst", to), ("src", source)):
        filled(copy, **{f"{side}MemoryType": kind, side + ("Host" if kind == HOST else "Device"): address})
    return filled(copy, **fields)


def linear():
    primary, stream = start(), create_stream()
    array, back = np.arange(1, 5, dtype=np.int32), np.zeros(4, np.int32)
    first, second, pinned = on_device([0] * 4), on_device([0] * 4), ok(cu.cuMemAllocHost(16))
    show(cu.cuMemcpyHtoD(first, array.ctypes.data, 16))
    show(cu.cuMemcpyDtoD(second + 4, first, 12))
    show(read(second))
    show(cu.cuMemcpy(second, first + 8, 8))
    show(cu.cuMemcpy(back.ctypes.data, second, 16))
    show(back.tolist())
    show(cu.cuMemcpy(back.ctypes.data, array.ctypes.data, 16))
    show(back.tolist())
    show(cu.cuMemcpyHtoDAsync(second, array.ctypes.data + 4, 12, stream))
    array[:] = 9  # A copy from pageable memory has taken its bytes when it returns.
    show(cu.cuMemcpyDtoDAsync(first, second, 8, stream))
    show(cu.cuMemcpyAsync(second + 12, first, 4, stream))
    show(cu.cuMemcpyDtoHAsync(pinned, second, 16, stream))
    ok(cu.cuStreamSynchronize(stream))
    show(on_host(pinned))
    show(cu.cuMemcpyPeer(first, primary, second, primary, 16))
    show(cu.cuMemcpyPeerAsync(second, primary, first + 8, primary, 8, stream))
    show(read(second))
    show(cu.cuMemcpyDtoD(first, pinned, 16))
    show(read(first))


def refused():
    start()
    array, values, freed = np.zeros(1024, np.int32), on_device([1, 2, 3, 4]), allocate(4 << 20)
    host, pinned = array.ctypes.data, ok(cu.cuMemAllocHost(16))
    ok(cu.cuMemFree(freed))
    show(cu.cuMemcpyHtoD(values, host, 0))
    show(cu.cuMemcpyHtoD(0, 0, 0))
    show(cu.cuMemcpyHtoD(0, host, 16))
    show(cu.cuMemcpyHtoD(values, 0, 16))
    show(cu.cuMemcpyHtoD(values, host, 17))
    show(cu.cuMemcpyHtoD(values + 4, host, 16))
    show(cu.cuMemcpyHtoDAsync(values, host, 17, 0))
    show(cu.cuMemcpyDtoH(host, values, 17))
    show(cu.cuMemcpyDtoH(pinned + 4, values, 16))
    show(cu.cuMemcpyDtoH(host, freed, 16))
    show(cu.cuMemcpyHtoD(freed, host, 16))
    show(cu.cuMemcpyHtoD(host, host + 64, 16))
    show(cu.cuMemcpyDtoH(host, host + 64, 16))
    show(cu.cuMemcpyDtoD(values, host, 16))
    show(cu.cuMemcpyDtoD(values, values + 8, 16))
    show(cu.cuMemsetD8(values, 0, 17))
    show(cu.cuMemsetD32(values, 0, 5))
    show(cu.cuMemsetD8(host, 0, 16))
    show(cu.cuMemsetD8(freed, 0, 16))
    show(cu.cuMemsetD8(0, 0, 16))
    show(cu.cuMemsetD8(0, 0, 0))
    show(cu.cuMemsetD16(values + 1, 0, 1))
    show(cu.cuMemsetD32(values + 2, 0, 1))
    show(read(values))


def a_device_pointer_given_as_the_hosts():
    start()
    first, second = on_device([1, 2, 3, 4]), on_device([0] * 4)
    show(cu.cuMemcpyHtoD(second, first, 8))
    show(cu.cuMemcpyDtoH(second + 8, first, 8))
    show(read(second))


def memsets():
    start()
    stream, values = create_stream(), on_device([0] * 8)
    show(cu.cuMemsetD8(values + 1, 0xAB, 3))
    show(cu.cuMemsetD16(values + 6, 0x1234, 2))
    show(cu.cuMemsetD32(values + 12, 0xDEADBEEF, 1))
    show(cu.cuMemsetD8Async(values + 17, 0x01, 2, stream))
    show(cu.cuMemsetD16Async(values + 20, 0x0203, 1, stream))
    show(cu.cuMemsetD32Async(values + 24, 0x04050607, 2, stream))
    show(_bytes(values, 32))
    for bits in (8, 16, 32):
        rows, value = on_device([0] * 9), 0x11223344 % (1 << bits)
        at_once, in_stream = (getattr(cu, f"cuMemsetD2D{bits}{suffix}") for suffix in ("", "Async"))
        show(at_once(rows, 12, value, 2, 2), bits)
        show(in_stream(rows + 8, 12, 1, 1, 3, stream), bits)
        show(_bytes(rows, 36), bits)
        show(at_once(rows, 12, value, 2, 4), bits)
        show(at_once(rows, 4, value, 5, 2), bits)
        show(at_once(rows, 9, value, 1, 2), bits)
        show(at_once(rows, 12, value, 0, 2), bits)
    pinned = ok(cu.cuMemAllocHost(16))
    show(cu.cuMemsetD32(pinned, 6, 4))
    ok(cu.cuCtxSynchronize())
    show(on_host(pinned))


def rows():
    start()
    array, back = np.arange(32, dtype=np.uint8), np.zeros(8, np.uint8)
    first, second = on_device([0] * 8), on_device([0] * 8)

    def copy(to=(DEVICE, first), source=(HOST, array.ctypes.data), **changes):
        fields = {"srcPitch": 8, "dstPitch": 8, "WidthInBytes": 3, "Height": 2} | changes
        return _between(cu.CUDA_MEMCPY2D(), to, source, **fields)

    show(cu.cuMemcpy2D(copy(srcXInBytes=1, srcY=2, dstXInBytes=4, dstY=1)))
    show(_bytes(first, 32))
    show(cu.cuMemcpy2DUnaligned(copy((DEVICE, second), (DEVICE, first + 12), dstPitch=5)))
    show(_bytes(second, 12))
    show(cu.cuMemcpy2DAsync(copy((HOST, back.ctypes.data), (UNIFIED, second), srcPitch=5, dstPitch=4), 0))
    ok(cu.cuCtxSynchronize())
    show(back.tolist())
    show(cu.cuMemcpy2D(copy(Height=0)))
    show(cu.cuMemcpy2D(copy(WidthInBytes=0)))
    show(cu.cuMemcpy2D(copy(WidthInBytes=9)))
    show(cu.cuMemcpy2D(copy(WidthInBytes=9, Height=1)))
    show(cu.cuMemcpy2D(copy(srcPitch=0, dstPitch=0, Height=1)))
    show(cu.cuMemcpy2D(copy(dstXInBytes=6)))
    show(cu.cuMemcpy2D(copy(dstY=3)))
    show(cu.cuMemcpy2D(copy((DEVICE, back.ctypes.data))))
    show(cu.cuMemcpy2D(cu.CUDA_MEMCPY2D()))
    show(cu.cuMemcpy2D(filled(cu.CUDA_MEMCPY2D(), WidthInBytes=1, Height=1)))


def boxes():
    start()
    array, back, values = np.arange(64, dtype=np.uint8), np.zeros(8, np.uint8), on_device([0] * 9)

    def copy(to=(DEVICE, values), source=(HOST, array.ctypes.data), **changes):
        fields = {"srcPitch": 4, "srcHeight": 4, "dstPitch": 4, "dstHeight": 3}
        extent = {"WidthInBytes": 2, "Height": 2, "Depth": 2}
        return _between(cu.CUDA_MEMCPY3D(), to, source, **fields | extent | changes)

    show(cu.cuMemcpy3D(copy(srcXInBytes=1, srcY=1, srcZ=1, dstXInBytes=2, dstZ=1)))
    show(_bytes(values, 36))
    down = copy((HOST, back.ctypes.data), (DEVICE, values + 14), srcHeight=3, dstPitch=2, dstHeight=2)
    show(cu.cuMemcpy3DAsync(down, 0))
    ok(cu.cuCtxSynchronize())
    show(back.tolist())
    show(cu.cuMemcpy3D(copy(Depth=0)))
    show(cu.cuMemcpy3D(copy(Depth=4)))
    show(cu.cuMemcpy3D(copy(Height=4)))
    show(cu.cuMemcpy3D(copy(WidthInBytes=5)))
    show(cu.cuMemcpy3D(copy(Depth=1, srcHeight=0, dstHeight=0)))
