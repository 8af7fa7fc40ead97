#ifndef SGRAPH_CC_PJRT_SHIM_BASE_IMPORTS_H_
#define SGRAPH_CC_PJRT_SHIM_BASE_IMPORTS_H_

#include <string_view>

namespace sgraph {

// Makes the shared library that holds `inside` call `replacement` where it
// calls the function `name` of another library. No other library is affected.
// Returns false, and changes nothing, if its table of imports lacks that or is
// read-only.
bool ReplaceImport(const void* inside, std::string_view name,
                   void* replacement);

}  // namespace sgraph

#endif  // SGRAPH_CC_PJRT_SHIM_BASE_IMPORTS_H_
