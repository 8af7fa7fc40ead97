#ifndef SGRAPH_CC_KERNELS_OPENBLAS_IMPORTS_H_
#define SGRAPH_CC_KERNELS_OPENBLAS_IMPORTS_H_

#include <string_view>

namespace sgraph::kernels::openblas {

// Makes the opened `library` call `substitute` wherever it would call the
// function `name` through the dynamic linker. Nothing else is affected, not
// even what dlsym finds. Throws Error if it is not built as the pinned OpenBLAS
// is.
void RedirectImport(void* library, std::string_view name, void* substitute);

}  // namespace sgraph::kernels::openblas

#endif  // SGRAPH_CC_KERNELS_OPENBLAS_IMPORTS_H_
