#ifndef SGRAPH_CC_PJRT_SHIM_BASE_CHECKSUM_H_
#define SGRAPH_CC_PJRT_SHIM_BASE_CHECKSUM_H_

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace sgraph {

// XXH3 at 128 bits. It finds damage, and is no defence against a forger.
class Checksum {
 public:
  static constexpr size_t kDigits = 32;

  Checksum();
  ~Checksum();

  Checksum& Add(std::span<const std::byte> bytes);
  Checksum& Add(std::string_view text) {
    return Add(std::as_bytes(std::span(text)));
  }

  // In hexadecimal, as xxh128sum prints it.
  std::string Digest() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace sgraph

#endif  // SGRAPH_CC_PJRT_SHIM_BASE_CHECKSUM_H_
