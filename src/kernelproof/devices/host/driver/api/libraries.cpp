// The few calls of cuBLAS and cuBLASLt that compute nothing. Programs make a handle as they start, needed or not.
#include "api.h"

#pragma GCC visibility push(default)
extern "C" {

int cublasCreate_v2(void** handle) {
    constexpr int invalid_value = 7;
    return give(handle, &cublasCreate_v2) ? invalid_value : 0;
}

int cublasDestroy_v2(void* handle) {
    constexpr int not_initialized = 1;
    return handle ? 0 : not_initialized;
}

int cublasSetStream_v2(void* handle, cudaStream_t) { return cublasDestroy_v2(handle); }
int cublasGetVersion_v2(void*, int* answer) { return give(answer, 10 * version); }
size_t cublasLtGetVersion() { return 10 * version; }
size_t cublasGetCudartVersion() { return version; }
const char* cublasGetStatusName(int status) { return status ? "CUBLAS_STATUS_NOT_SUPPORTED" : "CUBLAS_STATUS_SUCCESS"; }
const char* cublasGetStatusString(int status) { return status ? "the host device lacks cuBLAS" : "success"; }
}
#pragma GCC visibility pop

KP_ALIAS(cublasLtCreate, cublasCreate_v2)
KP_ALIAS(cublasLtDestroy, cublasDestroy_v2)
KP_ALIAS(cublasLtGetCudartVersion, cublasGetCudartVersion)
KP_ALIAS(cublasLtGetStatusName, cublasGetStatusName)
KP_ALIAS(cublasLtGetStatusString, cublasGetStatusString)
