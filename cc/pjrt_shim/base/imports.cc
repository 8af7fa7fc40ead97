#include "cc/pjrt_shim/base/imports.h"

#include <dlfcn.h>
#include <elf.h>
#include <link.h>

#include <atomic>
#include <span>

namespace sgraph {
namespace {

// The loader has made the addresses among these absolute.
Elf64_Xword DynamicEntry(const link_map& library, Elf64_Sxword tag) {
  for (const Elf64_Dyn* entry = library.l_ld; entry->d_tag != DT_NULL; ++entry)
    if (entry->d_tag == tag) return entry->d_un.d_val;
  return 0;
}

}  // namespace

bool ReplaceImport(const void* inside, std::string_view name,
                   void* replacement) {
  Dl_info info;
  link_map* library;
  if (!dladdr1(inside, &info, reinterpret_cast<void**>(&library),
               RTLD_DL_LINKMAP))
    return false;
  const auto entry = [&](Elf64_Sxword tag) {
    return DynamicEntry(*library, tag);
  };
  // Only a library that may be bound lazily keeps its table writable.
  if (entry(DT_FLAGS) & DF_BIND_NOW || entry(DT_FLAGS_1) & DF_1_NOW)
    return false;
  const auto* symbols = reinterpret_cast<const Elf64_Sym*>(entry(DT_SYMTAB));
  const auto* names = reinterpret_cast<const char*>(entry(DT_STRTAB));
  const std::span imports(reinterpret_cast<const Elf64_Rela*>(entry(DT_JMPREL)),
                          entry(DT_PLTRELSZ) / sizeof(Elf64_Rela));
  for (const Elf64_Rela& import : imports) {
    if (ELF64_R_TYPE(import.r_info) != R_X86_64_JUMP_SLOT ||
        names + symbols[ELF64_R_SYM(import.r_info)].st_name != name)
      continue;
    // The replacement's own library must now stay, even if its host closes it.
    if (dladdr(replacement, &info))
      dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
    std::atomic_ref(*reinterpret_cast<void**>(library->l_addr +
                                              import.r_offset)) = replacement;
    return true;
  }
  return false;
}

}  // namespace sgraph
