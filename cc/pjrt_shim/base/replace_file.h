#ifndef SGRAPH_CC_PJRT_SHIM_BASE_REPLACE_FILE_H_
#define SGRAPH_CC_PJRT_SHIM_BASE_REPLACE_FILE_H_

#include <cstddef>
#include <initializer_list>
#include <span>
#include <string>

namespace sgraph {

// Throws Error (kFile) if `path` is write-protected, or is no regular file.
void CheckWritable(const std::string& path);

// Writes `parts` one after another, unless CheckWritable throws. After an Error
// (kFile), a kill or a power cut, `path` holds either its old contents or all
// the new. A link stays a link, and a file keeps who may use it. If a new file
// could not have the same users, the old one is overwritten, and a kill leaves
// a whole draft beside it. python/sgraph/core/files.py does the same.
void ReplaceFile(const std::string& path,
                 std::initializer_list<std::span<const std::byte>> parts);

}  // namespace sgraph

#endif  // SGRAPH_CC_PJRT_SHIM_BASE_REPLACE_FILE_H_
