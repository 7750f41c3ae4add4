"""The steps of using virtual memory."""

from observing import MIB, cu, filled, ok

PAGE = 2 * MIB
DEVICE = {"location__type": cu.CU_MEM_LOCATION_TYPE_DEVICE, "location__id": 0}


def properties(**changes):
    return filled(cu.CUmemAllocationProp(), type=cu.CU_MEM_ALLOCATION_TYPE_PINNED, **DEVICE | changes)


def create(size=PAGE):
    return ok(cu.cuMemCreate(size, properties(), 0))


def reserve(size):
    return int(ok(cu.cuMemAddressReserve(size, 0, 0, 0)))


def allow(address, size, access="READWRITE"):
    flags = getattr(cu, f"CU_MEM_ACCESS_FLAGS_PROT_{access}")
    return cu.cuMemSetAccess(address, size, [filled(cu.CUmemAccessDesc(), flags=flags, **DEVICE)], 1)


def access_at(address):
    location = filled(cu.CUmemLocation(), type=cu.CU_MEM_LOCATION_TYPE_DEVICE, id=0)
    return cu.cuMemGetAccess(location, address)


def map_and_allow(address, handle, size=PAGE):
    ok(cu.cuMemMap(address, size, 0, handle, 0))
    ok(allow(address, size))


def mapped():
    address = reserve(PAGE)
    map_and_allow(address, create())
    return address
