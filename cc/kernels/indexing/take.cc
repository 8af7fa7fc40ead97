#include "cc/kernels/indexing/take.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>

#include "cc/kernels/workers.h"
#include "cc/pjrt_shim/base/tensor_type.h"

namespace sgraph::kernels {
namespace {

constexpr int64_t kTaskBytes = 1 << 16;

// kBytes is `bytes` where that is common, and else 0.
template <int kBytes>
void Copy(const std::byte* from, std::span<const int32_t> indices, int32_t last,
          int64_t bytes, std::byte* to) {
  if (kBytes) bytes = kBytes;
  for (const int32_t index : indices) {
    std::memcpy(to, from + std::clamp(index, 0, last) * bytes, bytes);
    to += bytes;
  }
}

}  // namespace

void Take(const Call& call) {
  const Array &x = call.operand(0), &indices = call.operand(1),
              &result = call.result(0);
  Expect(x.rank() == 3 && x.shape[1] > 0 && x.shape[1] <= INT32_MAX &&
             indices.dtype == DType::kI32,
         "three axes, the second of 1 to 2^31 - 1 elements, and i32 indices");
  const int64_t outer = x.shape[0], length = x.shape[1], count = indices.size();
  const int64_t shape[] = {outer, count, x.shape[2]};
  Expect(result.dtype == x.dtype && std::ranges::equal(result.shape, shape),
         "a result with a place for each index");
  if (result.size() == 0) return;

  const int64_t bytes = x.shape[2] * ElementSize(x.dtype), all = outer * count;
  const auto copy = bytes == 1   ? Copy<1>
                    : bytes == 2 ? Copy<2>
                    : bytes == 4 ? Copy<4>
                    : bytes == 8 ? Copy<8>
                                 : Copy<0>;
  const int64_t step = CeilDiv(kTaskBytes, bytes);
  call.workers.ForEach(CeilDiv(all, step), [&](int64_t task, int) {
    for (int64_t at = task * step, end = std::min(all, at + step); at < end;) {
      const int64_t first = at % count,
                    some = std::min(count - first, end - at);
      copy(x.as<std::byte>() + at / count * length * bytes,
           std::span(indices.as<int32_t>() + first, some), length - 1, bytes,
           result.as<std::byte>() + at * bytes);
      at += some;
    }
  });
}

}  // namespace sgraph::kernels
