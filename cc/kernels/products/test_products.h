#ifndef SGRAPH_CC_KERNELS_PRODUCTS_TEST_PRODUCTS_H_
#define SGRAPH_CC_KERNELS_PRODUCTS_TEST_PRODUCTS_H_

#include <cstdint>
#include <random>
#include <vector>

#include "cc/kernels/call.h"
#include "cc/kernels/test_support.h"

namespace sgraph::kernels {

struct ProductShape {
  int64_t batch, rows, depth, columns;
  // Bits 0, 1 and 2 store the left factor, the right one and the result by
  // columns.
  int layout = 0;
};

// A dense product. Its factors are small integers, so any order of a sum gives
// the same number.
template <typename T, typename Stored = T>
struct TestProduct {
  ProductShape shape;
  TestArray<T> left;
  TestArray<Stored> right;
  TestArray<T> result;
  std::vector<int64_t> axes, offsets = {0, 0}, stacked = {0, 0};

  TestProduct(DType dtype, DType stored, ProductShape s)
      : shape(s),
        left(dtype, {s.batch, s.rows * s.depth}),
        right(stored, {s.batch, s.depth * s.columns}),
        result(dtype, {s.batch, s.rows * s.columns}) {
    const int64_t m = s.rows, k = s.depth, n = s.columns;
    const bool a = s.layout & 1, b = s.layout & 2, c = s.layout & 4;
    axes = {k,       a ? m : 1, b ? 1 : n, 0,          //
            n,       0,         b ? k : 1, c ? m : 1,  //
            m,       a ? 1 : k, 0,         c ? 1 : n,  //
            s.batch, m * k,     k * n,     m * n};
    std::minstd_rand random(m + k + n);
    for (T& x : left.values) x = static_cast<T>(random() % 7 - 3.0);
    for (Stored& x : right.values) x = static_cast<Stored>(random() % 7 - 3.0);
    for (T& x : result.values) x = 12345;
  }

  Call AsCall(InstructionSet set = BestInstructionSet(), int threads = 1) {
    return {{left, right},
            {result},
            {{"axes", axes}, {"offsets", offsets}, {"stacked", stacked}},
            set,
            TestWorkers(threads)};
  }

  std::vector<T> Expected() const {
    std::vector<T> sums(result.values.size());
    const int64_t* stride = axes.data();
    for (int64_t b = 0; b < shape.batch; ++b) {
      for (int64_t i = 0; i < shape.rows; ++i) {
        for (int64_t j = 0; j < shape.columns; ++j) {
          const T* x = &left.values[b * stride[13] + i * stride[9]];
          const Stored* y = &right.values[b * stride[14] + j * stride[6]];
          T& sum = sums[b * stride[15] + i * stride[11] + j * stride[7]];
          for (int64_t k = 0; k < shape.depth; ++k)
            sum += x[k * stride[1]] * static_cast<T>(y[k * stride[2]]);
        }
      }
    }
    return sums;
  }
};

}  // namespace sgraph::kernels

#endif  // SGRAPH_CC_KERNELS_PRODUCTS_TEST_PRODUCTS_H_
