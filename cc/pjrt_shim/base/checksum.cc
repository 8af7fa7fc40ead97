#include "cc/pjrt_shim/base/checksum.h"

#include <cinttypes>
#include <cstdio>

#define XXH_INLINE_ALL
#include "xxhash.h"

namespace sgraph {

struct Checksum::State {
  XXH3_state_t hash;
};

Checksum::Checksum() : state_(std::make_unique<State>()) {
  XXH3_128bits_reset(&state_->hash);
}

Checksum::~Checksum() = default;

Checksum& Checksum::Add(std::span<const std::byte> bytes) {
  XXH3_128bits_update(&state_->hash, bytes.data(), bytes.size());
  return *this;
}

std::string Checksum::Digest() const {
  XXH128_hash_t hash = XXH3_128bits_digest(&state_->hash);
  char text[kDigits + 1];
  std::snprintf(text, sizeof text, "%016" PRIx64 "%016" PRIx64, hash.high64,
                hash.low64);
  return text;
}

}  // namespace sgraph
