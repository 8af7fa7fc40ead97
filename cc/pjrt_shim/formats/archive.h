#ifndef SGRAPH_CC_PJRT_SHIM_FORMATS_ARCHIVE_H_
#define SGRAPH_CC_PJRT_SHIM_FORMATS_ARCHIVE_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

// Reads the table of contents of a tar file, in the ustar or the GNU form.
namespace sgraph {

inline constexpr size_t kArchiveBlock = 512;
inline constexpr size_t kMaxArchiveMembers = 16384;

struct ArchiveMember {
  std::string name;
  uint64_t offset;  // A multiple of kArchiveBlock.
  uint64_t size;
};

// Fills `out` with the bytes from `offset` on, which lie within the file.
using ReadBytes =
    std::function<void(uint64_t offset, std::span<std::byte> out)>;

// The name in the first header; empty if there is no such header.
std::string FirstMemberName(uint64_t file_size, const ReadBytes& read);

// Reads headers only. Throws Error (kFormat) unless the members are plain files
// within the file, padded with zeros, and two blocks of zeros end it.
std::vector<ArchiveMember> ListArchive(uint64_t file_size,
                                       const ReadBytes& read);

}  // namespace sgraph

#endif  // SGRAPH_CC_PJRT_SHIM_FORMATS_ARCHIVE_H_
