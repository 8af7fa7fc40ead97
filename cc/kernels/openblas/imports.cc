#include "cc/kernels/openblas/imports.h"

#include <dlfcn.h>
#include <link.h>

#include "cc/pjrt_shim/base/error.h"
#include "cc/pjrt_shim/base/imports.h"

namespace sgraph::kernels::openblas {

void RedirectImport(void* library, std::string_view name, void* substitute) {
  link_map* file = nullptr;
  dlinfo(library, RTLD_DI_LINKMAP, &file);
  if (!file || !ReplaceImport(file->l_ld, name, substitute)) {
    throw Error(ErrorCode::kPlugin,
                "expected the OpenBLAS that comes with SGraph, got another");
  }
}

}  // namespace sgraph::kernels::openblas
