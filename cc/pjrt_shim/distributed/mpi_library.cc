#include "cc/pjrt_shim/distributed/mpi_library.h"

#include <dlfcn.h>

#include "cc/pjrt_shim/base/error.h"
#include "cc/pjrt_shim/pjrt/plugin.h"

namespace sgraph::distributed {

MpiLibrary MpiLibrary::Load(const std::string& path) {
  auto refuse = [&](const std::string& reason) {
    throw Error(ErrorCode::kPlugin,
                "expected MPICH 4 or later at '" + path + "', but " + reason +
                    ". Install it with `pip install mpich`.");
  };
  if (IsUnsafeToOpen(path)) refuse("it is not a whole shared library");
  void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!handle) refuse(std::string("it cannot be loaded: ") + dlerror());
  // These have the same functions, but would take our handles for pointers.
  if (dlsym(handle, "ompi_mpi_comm_world")) refuse("it is Open MPI");
  if (auto* version = reinterpret_cast<int (*)(int*, int*)>(
          dlsym(handle, "MPI_Abi_get_version"))) {
    int major = -1, minor = -1;
    version(&major, &minor);
    if (major > 0) refuse("it has MPI 5's standard ABI, unlike libmpi.so.12");
  }

  MpiLibrary library;
#define SGRAPH_FIND(Name)                                                    \
  library.Name =                                                             \
      reinterpret_cast<decltype(library.Name)>(dlsym(handle, "MPI_" #Name)); \
  if (!library.Name) refuse("it has no MPI_" #Name);
  SGRAPH_MPI_FUNCTIONS(SGRAPH_FIND)
#undef SGRAPH_FIND
  return library;
}

void MpiLibrary::Check(int code, const char* function) const {
  if (code == MPI_SUCCESS) return;
  char text[MPI_MAX_ERROR_STRING];
  int length = 0;
  Error_string(code, text, &length);
  throw Error(ErrorCode::kBackend,
              std::string(function) + " failed: " + std::string(text, length));
}

}  // namespace sgraph::distributed
