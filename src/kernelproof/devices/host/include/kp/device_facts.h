// What the host device says of itself: an attribute, its number, its field of cudaDeviceProp, and its value.
// The limits are those of compute capability 9.0. Few multiprocessors make grid-stride loops go round.
#pragma once

#define KP_DEVICE_FACTS(X) \
    X(MaxThreadsPerBlock, 1, maxThreadsPerBlock, 1024) \
    X(MaxBlockDimX, 2, maxThreadsDim[0], 1024) \
    X(MaxBlockDimY, 3, maxThreadsDim[1], 1024) \
    X(MaxBlockDimZ, 4, maxThreadsDim[2], 64) \
    X(MaxGridDimX, 5, maxGridSize[0], 2147483647) \
    X(MaxGridDimY, 6, maxGridSize[1], 65535) \
    X(MaxGridDimZ, 7, maxGridSize[2], 65535) \
    X(MaxSharedMemoryPerBlock, 8, sharedMemPerBlock, 48 << 10) \
    X(TotalConstantMemory, 9, totalConstMem, 64 << 10) \
    X(WarpSize, 10, warpSize, 32) \
    X(MaxPitch, 11, memPitch, 2147483647) \
    X(MaxRegistersPerBlock, 12, regsPerBlock, 65536) \
    X(ClockRate, 13, clockRate, 1000000) \
    X(TextureAlignment, 14, textureAlignment, 512) \
    X(GpuOverlap, 15, deviceOverlap, 1) \
    X(MultiProcessorCount, 16, multiProcessorCount, 4) \
    X(KernelExecTimeout, 17, kernelExecTimeoutEnabled, 0) \
    X(Integrated, 18, integrated, 0) \
    X(CanMapHostMemory, 19, canMapHostMemory, 1) \
    X(ComputeMode, 20, computeMode, 0) \
    X(ConcurrentKernels, 31, concurrentKernels, 1) \
    X(EccEnabled, 32, ECCEnabled, 0) \
    X(PciBusId, 33, pciBusID, 0) \
    X(PciDeviceId, 34, pciDeviceID, 0) \
    X(TccDriver, 35, tccDriver, 0) \
    X(MemoryClockRate, 36, memoryClockRate, 1000000) \
    X(GlobalMemoryBusWidth, 37, memoryBusWidth, 64) \
    X(L2CacheSize, 38, l2CacheSize, 1 << 20) \
    X(MaxThreadsPerMultiProcessor, 39, maxThreadsPerMultiProcessor, 2048) \
    X(AsyncEngineCount, 40, asyncEngineCount, 1) \
    X(UnifiedAddressing, 41, unifiedAddressing, 1) \
    X(PciDomainId, 50, pciDomainID, 0) \
    X(TexturePitchAlignment, 51, texturePitchAlignment, 32) \
    X(ComputeCapabilityMajor, 75, major, 9) \
    X(ComputeCapabilityMinor, 76, minor, 0) \
    X(StreamPrioritiesSupported, 78, streamPrioritiesSupported, 1) \
    X(MaxSharedMemoryPerMultiprocessor, 81, sharedMemPerMultiprocessor, 228 << 10) \
    X(MaxRegistersPerMultiprocessor, 82, regsPerMultiprocessor, 65536) \
    X(ManagedMemory, 83, managedMemory, 1) \
    X(IsMultiGpuBoard, 84, isMultiGpuBoard, 0) \
    X(PageableMemoryAccess, 88, pageableMemoryAccess, 0) \
    X(ConcurrentManagedAccess, 89, concurrentManagedAccess, 1) \
    X(CanUseHostPointerForRegisteredMem, 91, canUseHostPointerForRegisteredMem, 1) \
    X(CooperativeLaunch, 95, cooperativeLaunch, 0) \
    X(MaxSharedMemoryPerBlockOptin, 97, sharedMemPerBlockOptin, 227 << 10) \
    X(HostRegisterSupported, 99, hostRegisterSupported, 1) \
    X(MaxBlocksPerMultiprocessor, 106, maxBlocksPerMultiProcessor, 32) \
    X(ReservedSharedMemoryPerBlock, 111, reservedSharedMemPerBlock, 1 << 10) \
    X(MemoryPoolsSupported, 115, memoryPoolsSupported, 1) \
    X(ClusterLaunch, 120, clusterLaunch, 0)

#define KP_ATTRIBUTE_NUMBER(name, number, field, value) cudaDevAttr##name = number,
enum cudaDeviceAttr { KP_DEVICE_FACTS(KP_ATTRIBUTE_NUMBER) };

struct cudaDeviceProp {
    char name[256];
    size_t totalGlobalMem, sharedMemPerBlock, memPitch, totalConstMem, textureAlignment, texturePitchAlignment;
    size_t sharedMemPerMultiprocessor, sharedMemPerBlockOptin, reservedSharedMemPerBlock;
    int major, minor, warpSize, maxThreadsPerBlock, maxThreadsDim[3], maxGridSize[3], regsPerBlock;
    int multiProcessorCount, maxThreadsPerMultiProcessor, maxBlocksPerMultiProcessor, regsPerMultiprocessor;
    int clockRate, memoryClockRate, memoryBusWidth, l2CacheSize, asyncEngineCount, computeMode;
    int pciBusID, pciDeviceID, pciDomainID, tccDriver, ECCEnabled, integrated, isMultiGpuBoard;
    int deviceOverlap, concurrentKernels, kernelExecTimeoutEnabled, streamPrioritiesSupported;
    int canMapHostMemory, unifiedAddressing, managedMemory, pageableMemoryAccess, concurrentManagedAccess;
    int canUseHostPointerForRegisteredMem, hostRegisterSupported, memoryPoolsSupported;
    int cooperativeLaunch, clusterLaunch;
};
