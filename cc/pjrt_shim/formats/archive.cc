#include "cc/pjrt_shim/formats/archive.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "cc/pjrt_shim/base/error.h"

namespace sgraph {
namespace {

class Block {
 public:
  Block(const ReadBytes& read, uint64_t offset, size_t size = kArchiveBlock) {
    read(offset, std::as_writable_bytes(std::span(bytes_).first(size)));
  }

  bool IsZero() const {
    return std::ranges::all_of(bytes_, [](char byte) { return byte == 0; });
  }
  bool IsTar() const { return Field(257, 5) == "ustar"; }
  bool IsPlainFile() const { return Field(156, 1) == "0"; }
  std::string Name() const {
    return std::string(Field(0, 100).substr(0, Field(0, 100).find('\0')));
  }
  std::optional<uint64_t> Size() const { return Number(Field(124, 12)); }

  // The sum of the bytes, with spaces in place of the sum itself.
  bool SumIsRight() const {
    uint64_t sum = 8 * ' ';
    for (std::string_view part : {Field(0, 148), Field(156, 356)}) {
      for (unsigned char byte : part) sum += byte;
    }
    return Number(Field(148, 8)) == sum;
  }

 private:
  std::string_view Field(size_t offset, size_t size) const {
    return {bytes_.data() + offset, size};
  }

  // In octal or, from 8 GiB on, a byte of 0x80 and then base 256.
  static std::optional<uint64_t> Number(std::string_view field) {
    uint64_t value = 0;
    if (field.front() == '\x80') {
      for (unsigned char byte : field.substr(1)) {
        if (value >> 54) return std::nullopt;
        value = value << 8 | byte;
      }
      return value;
    }
    for (char digit : field.substr(0, field.find('\0'))) {
      if (digit < '0' || digit > '7') return std::nullopt;
      value = value << 3 | (digit - '0');
    }
    return value;
  }

  std::array<char, kArchiveBlock> bytes_{};
};

[[noreturn]] void Refuse(const std::string& problem) {
  throw Error(ErrorCode::kFormat, problem);
}

}  // namespace

std::string FirstMemberName(uint64_t file_size, const ReadBytes& read) {
  Block header(read, 0, std::min<uint64_t>(file_size, kArchiveBlock));
  return header.IsTar() ? header.Name() : "";
}

std::vector<ArchiveMember> ListArchive(uint64_t file_size,
                                       const ReadBytes& read) {
  auto require = [&](uint64_t end) {
    if (end <= file_size) return;
    Refuse("it is truncated: expected at least " + std::to_string(end) +
           " bytes, got " + std::to_string(file_size));
  };
  std::vector<ArchiveMember> members;
  for (uint64_t offset = 0;;) {
    require(offset + 2 * kArchiveBlock);
    const Block header(read, offset);
    if (header.IsZero()) {
      if (file_size == offset + 2 * kArchiveBlock &&
          Block(read, offset + kArchiveBlock).IsZero())
        return members;
      Refuse("it is damaged: there are bytes after its end");
    }
    const std::optional<uint64_t> size = header.Size();
    if (!header.IsTar() || !header.SumIsRight() || !header.IsPlainFile() ||
        !size) {
      Refuse("it is damaged: the header at byte " + std::to_string(offset) +
             " is not valid");
    }
    if (members.size() == kMaxArchiveMembers) {
      Refuse("expected at most " + std::to_string(kMaxArchiveMembers) +
             " members in it, got more");
    }
    members.push_back({header.Name(), offset + kArchiveBlock, *size});
    const uint64_t end = offset + kArchiveBlock + *size;
    const size_t padding = -end % kArchiveBlock;
    require(offset = end + padding);
    if (!Block(read, end, padding).IsZero()) {
      Refuse("it is damaged: the padding at byte " + std::to_string(end) +
             " is not zero");
    }
  }
}

}  // namespace sgraph
