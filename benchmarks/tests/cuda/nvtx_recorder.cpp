// An NVTX tool that is loaded through NVTX_INJECTION64_PATH, like Nsight Systems. It prints each
// call that it receives to standard error.
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#include <nvtx3/nvToolsExtCudaRt.h>

#include <cstdio>

namespace {

// The name serves as the domain's handle, so that a range shows which domain it was given.
nvtxDomainHandle_t create_domain(const char* name) {
  return reinterpret_cast<nvtxDomainHandle_t>(const_cast<char*>(name));
}

int push(nvtxDomainHandle_t domain, const nvtxEventAttributes_t* range) {
  return std::fprintf(stderr, "nvtx push [%s] %s\n", reinterpret_cast<const char*>(domain),
                      range->message.ascii);
}

int pop(nvtxDomainHandle_t domain) {
  return std::fprintf(stderr, "nvtx pop [%s]\n", reinterpret_cast<const char*>(domain));
}

int push_plain(const char* name) { return std::fprintf(stderr, "nvtx open %s\n", name); }

int pop_plain() { return std::fprintf(stderr, "nvtx close\n"); }

void name_thread(uint32_t id, const char* name) {
  std::fprintf(stderr, "nvtx thread [%u] %s\n", id, name);
}

void name_stream(cudaStream_t stream, const char* name) {
  std::fprintf(stderr, "nvtx stream [%p] %s\n", static_cast<void*>(stream), name);
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): NVTX looks for this name
extern "C" int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table) {
  const auto* const callbacks =
      static_cast<const NvtxExportTableCallbacks*>(get_table(NVTX_ETID_CALLBACKS));
  const auto attach = [&](NvtxCallbackModule module, unsigned id, auto* function) {
    NvtxFunctionTable table = nullptr;
    unsigned size = 0;
    if (callbacks->GetModuleFunctionTable(module, &table, &size) == 0 || id >= size) return false;
    *table[id] = reinterpret_cast<NvtxFunctionPointer>(function);
    return true;
  };
  return static_cast<int>(
      attach(NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_DomainCreateA, create_domain) &&
      attach(NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_DomainRangePushEx, push) &&
      attach(NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_DomainRangePop, pop) &&
      attach(NVTX_CB_MODULE_CORE, NVTX_CBID_CORE_RangePushA, push_plain) &&
      attach(NVTX_CB_MODULE_CORE, NVTX_CBID_CORE_RangePop, pop_plain) &&
      attach(NVTX_CB_MODULE_CORE, NVTX_CBID_CORE_NameOsThreadA, name_thread) &&
      attach(NVTX_CB_MODULE_CUDART, NVTX_CBID_CUDART_NameCudaStreamA, name_stream));
}
