#ifndef SGRAPH_CC_KERNELS_OPENBLAS_LOADER_H_
#define SGRAPH_CC_KERNELS_OPENBLAS_LOADER_H_

#include <string>

// Opens the library of the scipy-openblas32 wheel.
namespace sgraph::kernels::openblas {

// For a host that knows where it is, as Python does. Otherwise it must lie
// beside this library or program, or among the runfiles.
void SetPath(std::string path);

// The handle of the library, which the first call opens. It has no threads, and
// shares no state or symbol with any OpenBLAS that the process had before.
// Throws Error if it cannot be opened, or std::bad_alloc; a later call tries
// again.
void* Library();

}  // namespace sgraph::kernels::openblas

#endif  // SGRAPH_CC_KERNELS_OPENBLAS_LOADER_H_
