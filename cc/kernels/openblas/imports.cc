#include "cc/kernels/openblas/imports.h"

#include <dlfcn.h>
#include <link.h>

#include <atomic>
#include <span>

#include "cc/pjrt_shim/base/error.h"

namespace sgraph::kernels::openblas {
namespace {

// Where `library` keeps the address of a function that it imports, or null.
void** ImportSlot(const link_map& library, std::string_view function) {
  auto entry = [&](Elf64_Sxword tag) -> Elf64_Xword {
    const Elf64_Dyn* found = library.l_ld;
    while (found->d_tag != DT_NULL && found->d_tag != tag) ++found;
    return found->d_un.d_val;
  };
  // Either flag would have made the slots read-only.
  if (entry(DT_FLAGS) & DF_BIND_NOW || entry(DT_FLAGS_1) & DF_1_NOW)
    return nullptr;
  const auto* symbols = reinterpret_cast<const Elf64_Sym*>(entry(DT_SYMTAB));
  const auto* names = reinterpret_cast<const char*>(entry(DT_STRTAB));
  const std::span imports(reinterpret_cast<const Elf64_Rela*>(entry(DT_JMPREL)),
                          entry(DT_PLTRELSZ) / sizeof(Elf64_Rela));
  for (const Elf64_Rela& each : imports) {
    if (names + symbols[ELF64_R_SYM(each.r_info)].st_name == function)
      return reinterpret_cast<void**>(library.l_addr + each.r_offset);
  }
  return nullptr;
}

}  // namespace

void RedirectImport(void* library, std::string_view name, void* substitute) {
  link_map* file = nullptr;
  dlinfo(library, RTLD_DI_LINKMAP, &file);
  void** slot = file ? ImportSlot(*file, name) : nullptr;
  if (!slot) {
    throw Error(ErrorCode::kPlugin,
                "expected the OpenBLAS that comes with SGraph, got another");
  }
  std::atomic_ref<void*>(*slot).store(substitute);
}

}  // namespace sgraph::kernels::openblas
