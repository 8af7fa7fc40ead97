#include "cc/kernels/fusion/view.h"

#include <algorithm>
#include <cstring>

namespace sgraph::kernels {

View::View(const Array& array, int64_t offset, std::span<const int64_t> axes,
           int64_t count, InstructionSet set)
    : axes_(axes),
      width_(ElementSize(array.dtype)),
      repeat_(FindRepeat(width_, set)) {
  Expect(repeat_, "operands of at most 8 bytes an element");
  Expect(axes.size() % 2 == 0 && rank() >= 1 && rank() <= kMaxRank,
         "a size and a stride for each axis of a view");
  Expect(offset >= 0 && offset < array.size(), "a view within its operand");
  data_ = array.as<std::byte>() + offset * width_;
  available_ = array.size() - offset;
  int64_t elements = 1, room = available_ - 1;
  for (size_t axis = rank(); axis-- > 0;) {
    int64_t reach;
    Expect(size(axis) > 0 &&
               !__builtin_mul_overflow(elements, size(axis), &elements),
           "a view with the fusion's size");
    Expect(stride(axis) >= 0 && stride(axis) <= available_ &&
               !__builtin_mul_overflow(size(axis) - 1, stride(axis), &reach) &&
               (room -= reach) >= 0,
           "a view within its operand");
    if (reach > 0) period_ = elements;
  }
  Expect(elements == count, "a view with the fusion's size");
}

Source View::Read(int64_t start, int64_t count, bool may_be_uniform,
                  std::byte* buffer) const {
  const size_t last = rank() - 1;
  int64_t index[kMaxRank], at = 0;
  for (size_t axis = last; axis > 0; --axis) {
    index[axis] = start % size(axis);
    start /= size(axis);
  }
  index[0] = start;
  for (size_t axis = 0; axis <= last; ++axis) at += index[axis] * stride(axis);

  if (index[last] + count <= size(last)) {
    if (stride(last) == 1 && at + count + kGranule <= available_)
      return {data_ + at * width_};
    if (stride(last) == 0 && may_be_uniform) {
      repeat_(data_ + at * width_, 1, 0, kGranule, buffer);
      return {buffer, true};
    }
  }
  for (std::byte* out = buffer;;) {
    const std::byte* in = data_ + at * width_;
    size_t axis = last;
    int64_t steps = std::min(size(last) - index[last], count), done = steps;
    if (stride(last) == 1) {
      std::memcpy(out, in, steps * width_);
    } else if (stride(last) != 0) {
      repeat_(in, steps, stride(last), 1, out);
    } else if (steps < size(last) || last == 0) {
      repeat_(in, 1, 0, steps, out);
    } else {  // Several whole runs at once, since they may be short.
      --axis;
      steps = std::min(size(axis) - index[axis], count / size(last));
      done = steps * size(last);
      repeat_(in, steps, stride(axis), size(last), out);
    }
    if ((count -= done) == 0) return {buffer};
    out += done * width_;
    at += steps * stride(axis);
    for (index[axis] += steps; index[axis] == size(axis); ++index[--axis]) {
      at += stride(axis - 1) - size(axis) * stride(axis);
      index[axis] = 0;
    }
  }
}

}  // namespace sgraph::kernels
